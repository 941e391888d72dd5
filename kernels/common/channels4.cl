// For kernels that take up to four of a pixel's CHANNELS at once, as the low half of a vector.

#define FOR_EACH_FOUR(c) for (int c = 0; c < CHANNELS; c += 4)

INLINE VECTOR(IN) load_four(const __global IN* pixel, int first, Tile tile) {
    const index_t stride = CHANNELS_INNERMOST ? 1 : tile.stride.c;
    VECTOR(IN) lanes = 0;
    pixel += first * stride;
    lanes.s0 = pixel[0];
    lanes.s1 = first + 1 < CHANNELS ? pixel[stride] : 0;
    lanes.s2 = first + 2 < CHANNELS ? pixel[2 * stride] : 0;
    lanes.s3 = first + 3 < CHANNELS ? pixel[3 * stride] : 0;
    return lanes;
}

INLINE void store_four(VECTOR(OUT) value, __global OUT* pixel, int first, Tile tile) {
    const OUT lanes[4] = {value.s0, value.s1, value.s2, value.s3};
#pragma unroll
    for (int c = 0; c < 4; ++c) {
        if (first + c < CHANNELS) {
            pixel[(first + c) * (CHANNELS_INNERMOST ? 1 : (index_t)tile.stride.c)] = lanes[c];
        }
    }
}
