#pragma once

namespace tl::opencl {

/// The child process of a KernelHost. It answers on the standard input, which is the socket, until that
/// closes.
void serveKernels(int deviceIndex);

}  // namespace tl::opencl
