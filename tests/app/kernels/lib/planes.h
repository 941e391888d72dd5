#ifndef PLANES_H
#define PLANES_H

/*
#include "missing.h"
*/
#ifdef NEVER
#include "missing.h"
#endif

#define PLANE(name) __global uchar *name##_ptr, uint name##_stride_x, uint name##_stride_y, uint name##_offset
#define HERE(name)                                                                           \
    ((__global DATA_TYPE*)(name##_ptr + name##_offset + get_global_id(0) * name##_stride_x + \
                           get_global_id(1) * name##_stride_y))

#endif
