// In the style of OpenCV's kernels: byte pointers, each with a step and an offset.
#include "weights.h"

/// @brief Luma in fixed point.
/// @param bias is added to each result
__kernel void luma(__global const uchar* src, int src_step, int src_offset, __global uchar* dst, int dst_step,
                   int rows, int cols, short bias) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x < cols && y < rows) {
        __global const uchar* pixel = src + mad24(y, src_step, mad24(x, 3, src_offset));
        const int sum = RED * pixel[0] + GREEN * pixel[1] + BLUE * pixel[2];
        *(__global short*)(dst + mad24(y, dst_step, 2 * x)) = (sum >> SHIFT) + bias;
    }
}
