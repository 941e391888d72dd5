// Stores the lanes of up to four channels, from channel `first` on, as `count` neighbouring pixels. The
// output has CHANNELS channels, of the input's type.
INLINE void store_pixels(const float8* values, int first, __global OUT* pixel, Tile target, int count) {
    VECTOR(OUT) channels[4];
#pragma unroll
    for (int c = 0; c < min(CHANNELS, 4); ++c) {
        channels[c] = FROM_FLOAT8(OUT)(values[c]);
    }
    const bool is_whole_run = LANE_COUNT == 8 && count >= 8;
    if (is_whole_run && CHANNELS <= 4 && CHANNELS_INNERMOST && target.stride.w == CHANNELS) {
        const bool is_aligned = (size_t)pixel % (8 * BYTES(OUT)) == 0;
#pragma unroll
        for (int i = 0; i < min(CHANNELS, 4); ++i) {
            const int8 places = 8 * i + LANES;
            const VECTOR(OUT) eight =
                pick8(channels, min(CHANNELS, 4), places % CHANNELS * 8 + places / CHANNELS);
            is_aligned ? STORE_ALIGNED8(OUT)(eight, pixel + 8 * i) : store_unaligned(eight, pixel + 8 * i);
        }
        return;
    }
#pragma unroll
    for (int c = 0; c < min(CHANNELS, 4); ++c) {
        __global OUT* to = pixel + (first + c) * (index_t)target.stride.c;
        if (first + c < CHANNELS && is_whole_run && target.stride.w == 1) {
            store_unaligned(channels[c], to);
        } else if (first + c < CHANNELS) {
            OUT lanes[8];
            vstore8(channels[c], 0, lanes);
#pragma unroll
            for (int lane = 0; lane < LANE_COUNT; ++lane) {
                if (lane < count) {
                    to[lane * (index_t)target.stride.w] = lanes[lane];
                }
            }
        }
    }
}
