// Implicit GEMM for GPUs without tensor cores, tiled through local memory and blocked in registers. Each
// work-item gathers the taps of one pixel, and then sums eight pixels by eight output channels.
//
//                        ┌──── BLOCK ────┐
//                        │    weights    │
//           ┌─ taps ─┐   ├───┬───────────┤
//     GROUP │ pixels │   │8×8│           │
//           │        │   ├───┘           │
//           └────────┘   └───────────────┘
//
// GROUP    The work-items in a group, which is also the number of pixels in its tile.
// VECTORS  1 where eight input channels can be read as one aligned vector.

#define DEPTH 16

// The pixel's taps from `first` on, in the weights' order. Those in the padding or past the last are 0.
INLINE float8 gather_taps(const __global IN* in, Tile source, Pixel corner, int first_input, int first,
                          Convolution conv) {
    float taps[8];
#pragma unroll
    for (int i = 0; i < (VECTORS ? 1 : 8); ++i) {
        const int place = (first + i) / INPUTS;
        const int y = corner.y + place / WIDTH * conv.dilation_y;
        const int x = corner.x + place % WIDTH * conv.dilation_x;
        const bool is_inside = place < HEIGHT * WIDTH && (uint)y < source.whole.h && (uint)x < source.whole.w;
        const __global IN* from = in + index_in(source, corner.n, first_input + (first + i) % INPUTS, y, x);
        if (VECTORS) {
            return is_inside ? TO_FLOAT8(IN)(LOAD_ALIGNED8(IN)(from)) : (float8)0.0f;
        }
        taps[i] = is_inside ? TO_FLOAT(IN)(*from) : 0.0f;
    }
    return vload8(0, taps);
}

#define TAPS (HEIGHT * WIDTH * INPUTS)
#define WEIGHTS_EACH (DEPTH * BLOCK / 4 / GROUP)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void conv2d_gemm(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global float4* restrict weights, const __global float8* restrict bias, Convolution conv,
    Pixels pixels EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    __local float4 tile_taps[DEPTH][GROUP / 4];
    __local float4 tile_weights[DEPTH * BLOCK / 4];
    __local index_t places[GROUP];
    const int item = get_local_id(0);
    const Block block = block_at(get_global_id(2), conv);
    weights += (index_t)get_global_id(2) * TAPS * (BLOCK / 4);

    const Pixel pixel = pixel_at(min((int)get_global_id(0), pixels.count - 1), pixels, target);
    const Pixel corner = {pixel.n, pixel.y * conv.stride_y - conv.top, pixel.x * conv.stride_x - conv.left};
    places[item] = get_global_id(0) < pixels.count
                       ? index_in(target, pixel.n, block.first_output, pixel.y, pixel.x)
                       : -1;

    // Its pixels are two fours, half a tile apart, so that a warp's reads fall into different banks.
    const int across = item / (GROUP / 8);
    const int down = item % (GROUP / 8);
    float8 sums[8] = {(float8)0.0f};
    for (int first = 0; first < TAPS + DEPTH; first += DEPTH) {
        // These arrive while the taps before them are summed.
        float taps[DEPTH];
        float4 next_weights[WEIGHTS_EACH];
        vstore8(gather_taps(in, source, corner, block.first_input, first, conv), 0, taps);
        vstore8(gather_taps(in, source, corner, block.first_input, first + 8, conv), 1, taps);
#pragma unroll
        for (int i = 0; i < WEIGHTS_EACH; ++i) {
            const int index = first * (BLOCK / 4) + i * GROUP + item;
            next_weights[i] = index < TAPS * (BLOCK / 4) ? weights[index] : (float4)0.0f;
        }
        if (first > 0) {
#pragma unroll
            for (int k = 0; k < DEPTH; ++k) {
                float values[8];
                vstore8((float8)(tile_taps[k][down], tile_taps[k][down + GROUP / 8]), 0, values);
                const float8 row = (float8)(tile_weights[k * BLOCK / 4 + 2 * across],
                                            tile_weights[k * BLOCK / 4 + 2 * across + 1]);
#pragma unroll
                for (int i = 0; i < 8; ++i) {
                    sums[i] = MAD((float8)values[i], row, sums[i]);
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) {
            ((__local float*)tile_taps[k])[item] = taps[k];
        }
#pragma unroll
        for (int i = 0; i < WEIGHTS_EACH; ++i) {
            tile_weights[i * GROUP + item] = next_weights[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < 8; ++i) {
        const index_t place = places[down * 4 + i % 4 + i / 4 * (GROUP / 2)];
        if (place >= 0) {
            const VECTOR(OUT) result = finish(sums[i], bias[get_global_id(2) * (BLOCK / 8) + across], conv);
            const index_t own = place + across * 8 * (index_t)target.stride.c;
            const int left = block.outputs - across * 8;
            store_channels(EPILOGUE(result, own, block.first_output + across * 8, left), out + own, target,
                           left);
        }
    }
    SUBMIT_TALLIES;
}
