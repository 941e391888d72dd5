// What a KernelHost and its child process send each other. Each answer starts with an error text.
//
//   Request::Build, a program                                  an empty text, the signature and the build's
//   time Request::Run, a call, and a tensor for each that is read   an empty text, RunFigures, what was
//   printed and the output
#pragma once

#include "core/devices/kernel_process/channel.h"
#include "core/ops/users_kernel.h"

namespace tl::opencl {

enum class Request : std::uint8_t { Build, Run, RunOnce };

/// A tensor that an image takes has its channels innermost.
struct BufferShape {
    DType dtype = DType::U8;
    Dims size;

    std::size_t byteCount() const { return size.product() * sizeOf(dtype); }
};

struct RunFigures {
    double kernelMs = 0;
    /// What a driver still compiles at the first launch.
    double compileMs = 0;
    /// Elements that the kernel never wrote. They are 0 in the output.
    std::int64_t unwritten = 0;
};

void sendProgram(const Channel& channel, const KernelProgram& program);
KernelProgram receiveProgram(const Channel& channel);
void sendSignature(const Channel& channel, const KernelSignature& signature);
KernelSignature receiveSignature(const Channel& channel);
void sendCall(const Channel& channel, const KernelCall& call);
KernelCall receiveCall(const Channel& channel);

}  // namespace tl::opencl
