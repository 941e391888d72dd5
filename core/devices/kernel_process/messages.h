#pragma once

#include <array>

#include "core/tensor/tensor_desc.h"

// What a KernelHost and its child process send each other.
// The child answers twice: once the kernel is built, and once it has run. Each answer starts with an error
// text.
namespace tl::opencl {

struct Geometry {
    std::array<std::int64_t, 3> items;
    std::array<int, 2> group;
    TensorDesc output;
};

struct KernelTimes {
    double kernelMs = 0;
    double compileMs = 0;
    std::int64_t unwritten = 0;
};

}  // namespace tl::opencl
