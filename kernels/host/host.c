#include "host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 64, LONGEST_PATH = 4096 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static char folder[LONGEST_PATH];

static void fail(const char* subject, const char* cause) {
    fprintf(stderr, "error: %s: %s\n", subject, cause);
    exit(1);
}

static void check(cl_int status, const char* work) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "error: %s: OpenCL error %d\n", work, status);
        exit(1);
    }
}

static char* allocate(size_t size) {
    char* memory = calloc(size, 1);
    if (memory == NULL) {
        fail("allocating", strerror(errno));
    }
    return memory;
}

static FILE* open_file(const char* prefix, const char* name, const char* mode) {
    char path[2 * LONGEST_PATH];
    snprintf(path, sizeof path, "%s%s", prefix, name);
    FILE* file = fopen(path, mode);
    if (file == NULL) {
        fail(path, strerror(errno));
    }
    return file;
}

static size_t size_of(cl_mem buffer) {
    size_t size = 0;
    check(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL), "asking for a size");
    return size;
}

void open_device(const char* name, const char* program) {
    const char* slash = strrchr(program, '/');
    snprintf(folder, sizeof folder, "%.*s", slash != NULL ? (int)(slash + 1 - program) : 0, program);
    name = getenv("PIPELINE_DEVICE") != NULL ? getenv("PIPELINE_DEVICE") : name;
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MOST, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < MOST && device == NULL; ++p) {
        cl_device_id devices[MOST];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
        for (cl_uint d = 0; d < count && d < MOST && device == NULL; ++d) {
            char own[1024] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof own, own, NULL);
            device = strstr(own, name) != NULL ? devices[d] : NULL;
        }
    }
    if (device == NULL) {
        fail(name, "there is no such device; set PIPELINE_DEVICE to a part of another's name");
    }
    cl_int status = CL_SUCCESS;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "opening the device");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "opening the device");
}

cl_mem new_buffer(size_t size) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    check(status, "making a buffer");
    return buffer;
}

cl_mem cleared(cl_mem buffer) {
    check(clEnqueueFillBuffer(queue, buffer, "", 1, 0, size_of(buffer), 0, NULL, NULL), "clearing a buffer");
    return buffer;
}

cl_mem copy_of(cl_mem buffer) {
    cl_mem copy = new_buffer(size_of(buffer));
    check(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, size_of(buffer), 0, NULL, NULL), "copying a buffer");
    return copy;
}

void* map(cl_mem buffer) {
    cl_int status = CL_SUCCESS;
    void* contents = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        size_of(buffer), 0, NULL, NULL, &status);
    check(status, "mapping a buffer");
    return contents;
}

void unmap(cl_mem buffer, void* contents) {
    check(clEnqueueUnmapMemObject(queue, buffer, contents, 0, NULL, NULL), "unmapping a buffer");
}

/// Returns null where the file ends too soon.
static cl_mem buffer_from(FILE* file, size_t size) {
    cl_mem buffer = new_buffer(size);
    void* contents = map(buffer);
    const size_t count = fread(contents, 1, size, file);
    unmap(buffer, contents);
    return count == size ? buffer : NULL;
}

cl_mem constants(long offset, size_t size) {
    FILE* file = open_file(folder, "constants.bin", "rb");
    cl_mem buffer = fseek(file, offset, SEEK_SET) == 0 ? buffer_from(file, size) : NULL;
    if (buffer == NULL) {
        fail("constants.bin", "it is cut short");
    }
    fclose(file);
    return buffer;
}

cl_mem read_buffer(const char* path, size_t size) {
    FILE* file = open_file("", path, "rb");
    cl_mem buffer = buffer_from(file, size);
    if (buffer == NULL || fgetc(file) != EOF) {
        fprintf(stderr, "error: %s: it must have exactly %zu bytes\n", path, size);
        exit(1);
    }
    fclose(file);
    return buffer;
}

void write_buffer(cl_mem buffer, size_t size, const char* path) {
    void* contents = map(buffer);
    FILE* file = open_file("", path, "wb");
    if (fwrite(contents, 1, size, file) != size || fclose(file) != 0) {
        fail(path, strerror(errno));
    }
    unmap(buffer, contents);
    check(clFinish(queue), "finishing");
}

cl_mem image_of(cl_mem buffer, struct Pixels pixels) {
    const size_t own = pixels.channels * pixels.element_size;
    const size_t wide = 4 * pixels.element_size;
    char* contents = map(buffer);
    char* all = allocate(pixels.width * pixels.height * wide);
    for (size_t i = 0; i < pixels.width * pixels.height; ++i) {
        memcpy(all + i * wide + 3 * pixels.element_size, &pixels.opaque, pixels.element_size);
        memcpy(all + i * wide, contents + i * own, own);
    }
    unmap(buffer, contents);
    const cl_image_format format = {CL_RGBA, pixels.type};
    const cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = pixels.width, .image_height = pixels.height};
    cl_int status = CL_SUCCESS;
    cl_mem image =
        clCreateImage(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format, &desc, all, &status);
    check(status, "making an image");
    free(all);
    return image;
}

void copy_image(cl_mem image, cl_mem buffer, struct Pixels pixels) {
    const size_t own = pixels.channels * pixels.element_size;
    const size_t wide = 4 * pixels.element_size;
    char* all = allocate(pixels.width * pixels.height * wide);
    check(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[]){0, 0, 0},
                             (size_t[]){pixels.width, pixels.height, 1}, 0, 0, all, 0, NULL, NULL),
          "reading an image");
    char* contents = map(buffer);
    for (size_t i = 0; i < pixels.width * pixels.height; ++i) {
        memcpy(contents + i * own, all + i * wide, own);
    }
    unmap(buffer, contents);
    free(all);
}

cl_sampler new_sampler(cl_bool is_normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    cl_int status = CL_SUCCESS;
    cl_sampler sampler = clCreateSampler(context, is_normalized, addressing, filter, &status);
    check(status, "making a sampler");
    return sampler;
}

/// A file that ends in .ptx is NVIDIA's assembly, which has instructions that its OpenCL compiler lacks.
static cl_program build(const char* name, const char* options) {
    FILE* file = open_file(folder, name, "rb");
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char* text = allocate(size + 1);
    size = fread(text, 1, size, file);
    fclose(file);
    cl_int status = CL_SUCCESS;
    cl_program program = strcmp(strrchr(name, '.'), ".ptx") == 0
                             ? clCreateProgramWithBinary(context, 1, &device, &size,
                                                         (const unsigned char**)&text, NULL, &status)
                             : clCreateProgramWithSource(context, 1, (const char**)&text, &size, &status);
    check(status, name);
    free(text);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char* log = allocate(size + 1);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        fail(name, log);
    }
    return program;
}

void launch(struct Launch call) {
    cl_program program = build(call.file, call.options);
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, call.kernel, &status);
    check(status, call.kernel);
    for (cl_uint i = 0; call.arguments[i].size > 0; ++i) {
        check(clSetKernelArg(kernel, i, call.arguments[i].size, call.arguments[i].value), call.kernel);
    }
    check(clEnqueueNDRangeKernel(queue, kernel, call.dimensions, NULL, call.global,
                                 call.local[0] > 0 ? call.local : NULL, 0, NULL, NULL),
          call.kernel);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}
