#pragma once

// OpenCL 1.2 is what every driver offers.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#include <CL/opencl.hpp>

#include "core/base/errors.h"

namespace tl::opencl {

/// Such as "CL_OUT_OF_RESOURCES".
std::string errorName(int code);

/// Returns what `work` does, with the driver's errors turned into DeviceError.
template <class Work>
auto guarded(const Work& work) {
    try {
        return work();
    } catch (const cl::Error& error) {
        throw DeviceError(std::string(error.what()) + " failed with " + errorName(error.err()));
    }
}

}  // namespace tl::opencl
