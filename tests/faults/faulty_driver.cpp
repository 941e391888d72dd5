// Loaded before the OpenCL library, this turns any device into a faulty one. TL_FAULT says how:
//
//   spoil KERNEL    one element of that kernel's output is wrong
//   build KERNEL    its program does not build
//   launch KERNEL   it cannot be launched
//   allocate        no buffer can be had
//   lose            the device no longer answers
//   thread          a thread runs from before `main`, as OpenBLAS starts them
#define CL_TARGET_OPENCL_VERSION 120

#include <array>
#include <cstdlib>
#include <string>
#include <thread>

#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#define TL_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

/// A kernel's second argument is its output.
thread_local cl_mem lastOutput = nullptr;

std::string fault() {
    const char* text = std::getenv("TL_FAULT");
    return text ? text : "";
}

[[gnu::constructor]] void startEarlyThread() {
    if (fault() == "thread") {
        std::thread([] {
            while (pause() != 0) {
            }
        }).detach();
    }
}

std::string nameOf(cl_kernel kernel) {
    std::array<char, 128> name{};
    TL_REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    return name.data();
}

void spoil(cl_command_queue queue, cl_mem buffer) {
    cl_uchar byte = 0;
    TL_REAL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 1, 1, &byte, 0, nullptr, nullptr);
    byte ^= 0x20U;
    TL_REAL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 1, 1, &byte, 0, nullptr, nullptr);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index == 1 && size == sizeof(void*) && value != nullptr) {
        lastOutput = *static_cast<const cl_mem*>(value);
    }
    return TL_REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* items, const size_t* group,
                              cl_uint waitCount, const cl_event* waits, cl_event* event) {
    if (fault() == "launch " + nameOf(kernel)) {
        return CL_OUT_OF_RESOURCES;
    }
    const cl_int status = TL_REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group,
                                                          waitCount, waits, event);
    if (fault() == "spoil " + nameOf(kernel)) {
        spoil(queue, lastOutput);
    }
    return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
    const std::string wanted = fault();
    if (wanted.starts_with("build ") &&
        std::string(*texts).find("void " + wanted.substr(6) + "(") != std::string::npos) {
        const char* broken = "#error the compiler is broken\n";
        return TL_REAL(clCreateProgramWithSource)(context, 1, &broken, nullptr, status);
    }
    return TL_REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    if (fault() == "allocate") {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    return TL_REAL(clCreateBuffer)(context, flags, size, host, status);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    const cl_int status = TL_REAL(clWaitForEvents)(count, events);
    return fault() == "lose" ? CL_DEVICE_NOT_AVAILABLE : status;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
