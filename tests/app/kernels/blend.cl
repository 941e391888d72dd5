// In the style of Arm Compute Library: macros for types and arguments, strides in bytes, and includes.
#include <planes.h>

typedef float2 Shares;

#if defined(DATA_TYPE)
__kernel void blend(PLANE(first), PLANE(second), PLANE(dst), Shares shares) {
    *HERE(dst) = shares.x * *HERE(first) + shares.y * *HERE(second);
}

__kernel void negate(PLANE(src), PLANE(dst)) {
    *HERE(dst) = -*HERE(src);
}
#endif
