// How the wgmma kernels store their results. A warpgroup's sums have a row for each of 64 output channels and
// a column for each of PRODUCT_WIDTH pixels. The kernel says where in the output each pixel's place is, or
// gives -1 for a pixel to skip.

// Eight neighbouring work-items move a line, so `items` of them move items / 8 lines in a pass. Those eight
// share the address arithmetic too: each does it for one pass in eight, and tells the others.
INLINE uint line_in_pass(uint item, uint items, uint pass) {
    return item / 8 + pass * (items / 8);
}

// A warpgroup transposes its results in turns of this many pixels, in two buffers that it uses alternately.
#define TURNED_PIXELS 32
#define TURNING_BYTES (2 * TURNED_PIXELS * LINE_BYTES)
#define TURNS ((PRODUCT_WIDTH + TURNED_PIXELS - 1) / TURNED_PIXELS)

#if CHANNELS_INNERMOST
#define PLACES ((PRODUCT_WIDTH + WARPGROUP - 1) / WARPGROUP)

// The pixel whose place in the output this work-item keeps as its number `i`.
INLINE uint pixel_of_place(uint item, int i) {
    return line_in_pass(item, WARPGROUP, 8 * i + item % 8);
}

// Pixels leave as whole lines, 16 in a pass.
INLINE void store_turned(const __local uchar* turned, int turn, const int* places, __global OUT* out,
                         int first_channel, Tile target CONTEXT_PARAMETERS) {
    const uint item = get_local_id(0);
    const int channel = first_channel + item % 8 * 8;
    const int count = OUTPUTS % 8 == 0 ? 8 : min(8, OUTPUTS - channel);
#pragma unroll
    for (int pass = 2 * turn; pass < 2 * turn + 2; ++pass) {
        const uint4 piece = *(const __local uint4*)(turned + place_in_lines(item / 8, item % 8 * 16) +
                                                    pass % 2 * 16 * LINE_BYTES);
        const int place = share_among_eight(places[pass / 8], pass % 8);
        if (16 * pass < PRODUCT_WIDTH && place >= 0 && (OUTPUTS % BLOCK == 0 || channel < OUTPUTS)) {
            store_channels(EPILOGUE(as_ushort8(piece), place + channel, channel, count),
                           out + channel + place, target, count);
        }
    }
}
#else
#define PLACES TURNS

INLINE uint pixel_of_place(uint item, int i) {
    return i * TURNED_PIXELS + item % 32;
}

// A warp stores neighbouring pixels of one channel after another.
INLINE void store_turned(const __local uchar* turned, int turn, const int* places, __global OUT* out,
                         int first_channel, Tile target) {
    const uint item = get_local_id(0);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        const int within = item / 32 * 16 + 8 * i;
        const int channel = first_channel + within;
        const uint4 piece = *(const __local uint4*)(turned + place_in_lines(item % 32, 2 * within));
        if (pixel_of_place(item, turn) < PRODUCT_WIDTH && places[turn] >= 0) {
            scatter(as_ushort8(piece), out + (places[turn] + channel * (int)target.stride.c), target.stride.c,
                    OUTPUTS % BLOCK == 0 ? 8 : OUTPUTS - channel);
        }
    }
}
#endif

// Finishes the sums, transposes them in local memory to a line for each pixel, and stores those.
INLINE void store_results(const float* sums, float2 biases, __local uchar* turning, const int* places,
                          __global OUT* out, int first_channel, Tile target,
                          Convolution conv CONTEXT_PARAMETERS) {
    const uint item = get_local_id(0);
    const uint own = place_in_lines(item % 32 / 16 * 8 + item % 8, item / 32 * 32 + item / 8 % 2 * 16);
    // Another warp may still be reading the last tile's results.
    warpgroup_barrier(get_local_id(1));
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
        __local uchar* turned = turning + turn % 2 * TURNED_PIXELS * LINE_BYTES;
#pragma unroll
        for (int pixel = 0; pixel < TURNED_PIXELS; pixel += 16) {
            const int first_sum = (turn * TURNED_PIXELS + pixel) / 2;
            if (first_sum < SUMS) {
                store_transposed_matrix(
                    local_address(turned) + pixel * LINE_BYTES + own,
                    as_uint4(finish(vload8(0, sums + first_sum), biases.s00110011, conv)));
            }
        }
        warpgroup_barrier(get_local_id(1));
        store_turned(turned, turn, places, out, first_channel, target CONTEXT);
    }
}

// The biases of this work-item's two rows of sums. `bias` is at the warpgroup's first channel.
INLINE float2 own_biases(const __global float* bias) {
    const uint row = get_local_id(0) / 32 * 16 + get_local_id(0) % 32 / 4;
    return (float2)(bias[row], bias[row + 8]);
}
