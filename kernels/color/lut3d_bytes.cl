// Helpers of the kernels for interleaved bytes. This file follows lut3d.cl.

// The 3-D table follows the header of the empty 1-D one.
INLINE const __global Table* cube_of(const __global float* data) {
    return (const __global Table*)entries_of((const __global Table*)data);
}

// One pixel, as per_pixel.cl would make it.
INLINE void convert_exactly(const __global uchar* in, __global uchar* out, const __global Table* cube) {
    float8 colors[3];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        colors[c] = in[c] * (1.0f / 255);
    }
    interpolate(cube, colors);
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) {
        out[c] = c < 3 ? u8_from_float(colors[min(c, 2)].s0 * 255) : in[c];
    }
}
