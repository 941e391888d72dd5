// What the mma.sync kernels share. A warp sums 16 × ROW_TILES pixels by 8 × COLUMN_TILES output channels.
//
// The host stores the weights in the order of multiply_add's operands, with two tiles in a uint4. It also
// permutes the output channels so that a work-item ends with runs of RUN neighbouring ones, which it can
// store as vectors without exchanging any with other work-items.

#define TILE_PAIRS ((COLUMN_TILES + 1) / 2)
#define RUN (COLUMN_TILES % 4 == 0 ? 8 : COLUMN_TILES % 2 == 0 ? 4 : 2)
#define RUNS (2 * COLUMN_TILES / RUN)

INLINE void multiply_tiles(float4 sums[ROW_TILES][COLUMN_TILES], const uint4* pixels, const uint4* weights) {
#pragma unroll
    for (int column = 0; column < COLUMN_TILES; ++column) {
        const uint2 b = column % 2 == 0 ? weights[column / 2].lo : weights[column / 2].hi;
#pragma unroll
        for (int row = 0; row < ROW_TILES; ++row) {
            sums[row][column] = multiply_add(pixels[row], b, sums[row][column]);
        }
    }
}

// Among the warp's channels, the first of this work-item's run number `run`.
INLINE int start_of_run(int run) {
    return (4 * run + get_local_id(0) % 4) * RUN;
}

// The biases are loaded ahead of the stores, or each pixel's store would wait for its own load.
INLINE void load_biases(float8 biases[RUNS], const __global float4* bias, int first_channel) {
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
        const uint channel = first_channel + start_of_run(run);
        biases[run] = RUN == 2 ? ((const __global float2*)bias)[channel / 2].s01010101
                               : (float8)(bias[channel / 4], bias[channel / 4 + RUN / 8]);
    }
}

// Finishes one run of one pixel. A work-item holds two pixels of a tile, an upper and a lower one.
INLINE VECTOR(OUT) finish_run(const float4 sums[COLUMN_TILES], bool is_lower, int run, const float8* biases,
                              Convolution conv) {
    float values[8] = {0.0f};
#pragma unroll
    for (int i = 0; i < RUN / 2; ++i) {
        const float4 tile = sums[run * RUN / 2 + i];
        vstore2(is_lower ? tile.hi : tile.lo, i, values);
    }
    return finish(vload8(0, values), biases[run], conv);
}

// Stores this work-item's runs of one pixel.
INLINE void store_pixel(const float4 sums[COLUMN_TILES], bool is_lower, __global OUT* out, int place,
                        int first_channel, Tile target, const float8* biases,
                        Convolution conv CONTEXT_PARAMETERS) {
#pragma unroll
    for (int run = 0; run < RUNS; ++run) {
        const int channel = first_channel + start_of_run(run);
        if (OUTPUTS % BLOCK == 0 || channel < OUTPUTS) {
            const VECTOR(OUT) result = finish_run(sums, is_lower, run, biases, conv);
            const int own = place + channel * (CHANNELS_INNERMOST ? 1 : (int)target.stride.c);
            const int count = OUTPUTS % RUN == 0 ? RUN : min(RUN, OUTPUTS - channel);
            store_channels(EPILOGUE(result, own, channel, count), out + own, target, count);
        }
    }
}
