// The few OpenCL calls that an exported chain needs. Each ends the program with a message where it fails.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>

/// Opens the first device whose name contains $PIPELINE_DEVICE, or else `name`. The kernels and constants are
/// looked for beside `program`.
void open_device(const char* name, const char* program);

cl_mem new_buffer(size_t size);
cl_mem cleared(cl_mem buffer);
cl_mem copy_of(cl_mem buffer);
/// A buffer with those bytes of constants.bin.
cl_mem constants(long offset, size_t size);
/// The file must have exactly that size.
cl_mem read_buffer(const char* path, size_t size);
void write_buffer(cl_mem buffer, size_t size, const char* path);

/// The buffer's contents, until `unmap`.
void* map(cl_mem buffer);
void unmap(cl_mem buffer, void* contents);

/// How a buffer's pixels become an RGBA image. `opaque` is the bits of the alpha that they may lack.
struct Pixels {
    size_t width, height, channels, element_size;
    cl_channel_type type;
    uint32_t opaque;
};
cl_mem image_of(cl_mem buffer, struct Pixels pixels);
void copy_image(cl_mem image, cl_mem buffer, struct Pixels pixels);
cl_sampler new_sampler(cl_bool is_normalized, cl_addressing_mode addressing, cl_filter_mode filter);

struct Argument {
    size_t size;
    const void* value;
};
#define BUFFER(buffer)               \
    {                                \
        sizeof(cl_mem), (cl_mem[]) { \
            buffer                   \
        }                            \
    }
#define SAMPLER(sampler)                     \
    {                                        \
        sizeof(cl_sampler), (cl_sampler[]) { \
            sampler                          \
        }                                    \
    }
#define LOCAL(size) {size, NULL}
/// A scalar, vector or struct of that many bytes, as little-endian words.
#define VALUE(size, ...)     \
    {                        \
        size, (uint32_t[]) { \
            __VA_ARGS__      \
        }                    \
    }

struct Launch {
    const char* file;
    const char* options;
    const char* kernel;
    cl_uint dimensions;
    size_t global[3];
    /// Zeros leave it to the driver.
    size_t local[3];
    /// One of size 0 ends them.
    const struct Argument* arguments;
};
#define ARGUMENTS(...)    \
    (struct Argument[]) { \
        __VA_ARGS__, {    \
            0, NULL       \
        }                 \
    }

void launch(struct Launch call);
