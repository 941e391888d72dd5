// Takes interleaved bytes through a tetrahedral 3-D table on a CPU, with the arithmetic of lut3d.cl. Done
// eight pixels at a time, that is one long chain of waits. So a block of pixels goes through two short
// passes, whose rounds the processor overlaps: one finds the corners, and one sums their entries.
//
// CHANNELS  3, or 4 with alpha
// PIXELS    those of a work-item: a multiple of BLOCK
//
// The entries lie from 0 to 1, and there is no 1-D table.

#define BLOCK 128

typedef struct {
    // In bytes from the first entry.
    uint offsets[4][BLOCK];
    float weights[4][BLOCK];
} Corners;

INLINE void load_eight(uchar8* inputs, const __global uchar* in) {
#pragma unroll
    for (int i = 0; i < CHANNELS; ++i) {
        inputs[i] = u8_load_aligned8(in + 8 * i);
    }
}

INLINE void find_block(Corners* block, const __global uchar* in, const __global Table* cube) {
    for (int vector = 0; vector < BLOCK / 8; ++vector, in += 8 * CHANNELS) {
        keep_streaming(in, 1);
        uchar8 inputs[CHANNELS];
        load_eight(inputs, in);
        float8 colors[3];
#pragma unroll
        for (int c = 0; c < 3; ++c) {
            colors[c] = pick_channel(inputs, CHANNELS, c) * (1.0f / 255);
        }
        Place places[3];
        find_places(places, cube, colors);
        int8 corners[4];
        float8 weights[4];
        find_corners(corners, weights, places, cube->size, 1.0f);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            vstore8(as_uint8(corners[i]) * (uint)sizeof(float4), vector, block->offsets[i]);
            vstore8(weights[i], vector, block->weights[i]);
        }
    }
}

INLINE float4 sum_at(const Corners* block, int pixel, const __global uchar* entries) {
    float4 sum = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        sum = MAD(*(const __global float4*)(entries + block->offsets[i][pixel]),
                  (float4)block->weights[i][pixel], sum);
    }
    return sum;
}

INLINE void sum_block(const Corners* block, const __global uchar* in, __global uchar* out,
                      const __global Table* cube) {
    const __global uchar* entries = (const __global uchar*)entries_of(cube);
    for (int first = 0; first < BLOCK; first += 8, in += 8 * CHANNELS, out += 8 * CHANNELS) {
        // Each has two pixels of four bytes.
        uchar8 pairs[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            pairs[i] = u8_from_float8(
                (float8)(sum_at(block, first + 2 * i, entries), sum_at(block, first + 2 * i + 1, entries)) *
                255.0f);
        }
#pragma unroll
        for (int i = 0; i < CHANNELS; ++i) {
            const int8 places = 8 * i + LANES;
            const uchar8 colors = pick8(pairs, 4, places / CHANNELS * 4 + places % CHANNELS);
            // An entry's fourth value is 0, which leaves room for alpha.
            const uchar8 alphas = CHANNELS == 4
                                      ? u8_load_aligned8(in + 8 * i) & (uchar8)(0, 0, 0, 255, 0, 0, 0, 255)
                                      : (uchar8)0;
            u8_store_aligned8(colors | alphas, out + 8 * i);
        }
    }
}

__kernel void lut3d_passes(const __global uchar* restrict in, __global uchar* restrict out,
                           const __global float4* restrict data, long pixels) {
    const __global Table* cube = cube_of((const __global float*)data);
    index_t first = (index_t)get_global_id(0) * PIXELS;
    const index_t end = min(first + PIXELS, (index_t)pixels);
    for (; first + BLOCK <= end; first += BLOCK) {
        Corners block;
        find_block(&block, in + first * CHANNELS, cube);
        sum_block(&block, in + first * CHANNELS, out + first * CHANNELS, cube);
    }
    for (; first < end; ++first) {
        convert_exactly(in + first * CHANNELS, out + first * CHANNELS, cube);
    }
}
