#pragma once

#include "core/devices/opencl/driver/api.h"
#include "core/ops/users_kernel.h"

namespace tl::opencl {

struct BuiltKernel {
    KernelProgram program;
    cl::Kernel kernel;
    KernelSignature signature;

    /// Throws DeviceError, which has each error with its file and line, and cl::Error.
    static BuiltKernel of(const cl::Context& context, const cl::Device& device, const KernelProgram& program);
};

}  // namespace tl::opencl
