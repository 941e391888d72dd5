// Loaded before the OpenCL library, this turns any device into a faulty one. TL_FAULT says how, with
// commas between several ways:
//
//   spoil KERNEL    one element of that kernel's output is wrong
//   build KERNEL    its program does not build
//   launch KERNEL   it cannot be launched
//   allocate        no buffer can be had
//   lose            the device no longer answers
//   small           its groups hold 64 work-items, and 16 KiB of local memory
//   crowded         it claims larger groups than the 64 work-items that its kernels can have
//   gpu             it is an integrated GPU
//   unknown         its driver has a version that we have never run
//   old             it has only OpenCL C 1.1
//   flush           it takes subnormal floats for 0, and claims no fma
//   timeless        its events all have the same times
//   thread          a thread runs from before `main`, as OpenBLAS starts them
#define CL_TARGET_OPENCL_VERSION 120

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#define TL_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

/// A kernel's second argument is its output.
thread_local cl_mem lastOutput = nullptr;

constexpr std::size_t kSmallGroup = 64;
constexpr cl_ulong kSmallLocalMemory = 16 << 10;

std::string faults() {
    const char* text = std::getenv("TL_FAULT");
    return "," + std::string(text ? text : "") + ",";
}

bool has(const std::string& fault) {
    return faults().find("," + fault + ",") != std::string::npos;
}

/// Answers a query with these bytes.
cl_int answer(const void* bytes, std::size_t size, void* value, std::size_t* sizeReturned) {
    if (value != nullptr) {
        std::memcpy(value, bytes, size);
    }
    if (sizeReturned != nullptr) {
        *sizeReturned = size;
    }
    return CL_SUCCESS;
}

[[gnu::constructor]] void startEarlyThread() {
    if (has("thread")) {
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
    if ((has("small") || has("crowded")) && group[0] * group[1] > kSmallGroup) {
        std::abort();
    }
    if (has("launch " + nameOf(kernel))) {
        return CL_OUT_OF_RESOURCES;
    }
    const cl_int status = TL_REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group,
                                                          waitCount, waits, event);
    if (has("spoil " + nameOf(kernel))) {
        spoil(queue, lastOutput);
    }
    return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
    const std::string all = faults();
    const std::size_t start = all.find(",build ") + 7;
    if (all.find(",build ") != std::string::npos &&
        std::string(*texts).find("void " + all.substr(start, all.find(',', start) - start) + "(") !=
            std::string::npos) {
        const char* broken = "#error the compiler is broken\n";
        return TL_REAL(clCreateProgramWithSource)(context, 1, &broken, nullptr, status);
    }
    return TL_REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    if (has("allocate")) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    return TL_REAL(clCreateBuffer)(context, flags, size, host, status);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* sizeReturned) {
    const auto number = [&](auto given) { return answer(&given, sizeof given, value, sizeReturned); };
    const auto text = [&](const char* given) {
        return answer(given, std::strlen(given) + 1, value, sizeReturned);
    };
    if (has("small") && (name == CL_DEVICE_MAX_WORK_GROUP_SIZE || name == CL_DEVICE_LOCAL_MEM_SIZE)) {
        return name == CL_DEVICE_LOCAL_MEM_SIZE ? number(kSmallLocalMemory) : number(kSmallGroup);
    }
    if (has("gpu") && name == CL_DEVICE_TYPE) {
        return number(cl_device_type{CL_DEVICE_TYPE_GPU});
    }
    if (has("unknown") && name == CL_DRIVER_VERSION) {
        return text("0.0");
    }
    if (has("old") && name == CL_DEVICE_OPENCL_C_VERSION) {
        return text("OpenCL C 1.1 ");
    }
    if (has("flush") && name == CL_DEVICE_SINGLE_FP_CONFIG) {
        return number(cl_device_fp_config{CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST});
    }
    return TL_REAL(clGetDeviceInfo)(device, name, size, value, sizeReturned);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t size, void* value, size_t* sizeReturned) {
    return (has("small") || has("crowded")) && name == CL_KERNEL_WORK_GROUP_SIZE
               ? answer(&kSmallGroup, sizeof kSmallGroup, value, sizeReturned)
               : TL_REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, sizeReturned);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
    const std::string all = std::string(options) + (has("flush") ? " -cl-denorms-are-zero" : "");
    return TL_REAL(clBuildProgram)(program, count, devices, all.c_str(), notify, data);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value,
                               size_t* sizeReturned) {
    const cl_ulong invented = name;
    return has("timeless") ? answer(&invented, sizeof invented, value, sizeReturned)
                           : TL_REAL(clGetEventProfilingInfo)(event, name, size, value, sizeReturned);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    const cl_int status = TL_REAL(clWaitForEvents)(count, events);
    return has("lose") ? CL_DEVICE_NOT_AVAILABLE : status;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
