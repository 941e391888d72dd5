// One filter for each channel, with the channels innermost. A work-item sums BLOCK channels of a pixel: one
// vector on a GPU, and on a CPU enough to share the addresses. To the host, the weights are those of one
// group with one input.

#define VECTORS (BLOCK / 8)

// `image` is at the first of `channels` channels, in the tile's first row.
INLINE void sum_taps(float8 sums[VECTORS], const __global IN* image, Tile source, int out_y, int out_x,
                     const __global float8* taps, int channels, Convolution conv) {
    for (int ky = 0; ky < conv.height; ++ky) {
        const int y = out_y * conv.stride_y - conv.top + ky * conv.dilation_y;
        for (int kx = 0; kx < conv.width; ++kx, taps += VECTORS) {
            const int x = out_x * conv.stride_x - conv.left + kx * conv.dilation_x;
            if ((uint)y >= source.whole.h || (uint)x >= source.whole.w) {
                continue;
            }
            const __global IN* from = image + index_in(source, source.origin.n, 0, y, x);
#pragma unroll
            for (int v = 0; v < VECTORS; ++v) {
                if (8 * v < channels) {
                    const VECTOR(IN) values = OUTPUT_MULTIPLE == 8
                                                  ? LOAD_ALIGNED8(IN)(from + 8 * v)
                                                  : load_lanes(from + 8 * v, channels - 8 * v);
                    sums[v] = add_tap(sums[v], TO_FLOAT8(IN)(values), taps[v]);
                }
            }
        }
    }
}

__kernel void conv2d_depthwise(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                               Tile target, const __global float8* restrict weights,
                               const __global float8* restrict bias, Convolution conv EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    // The work-items step through a row's blocks together, carrying into the column, so that no step divides.
    const int column_step = (int)get_global_size(0) / BLOCKS_PER_GROUP;
    const int index_step = (int)get_global_size(0) % BLOCKS_PER_GROUP;
    int column = (int)get_global_id(0) / BLOCKS_PER_GROUP;
    int index = (int)get_global_id(0) % BLOCKS_PER_GROUP;
    while (column < target.size.w) {
        const int first = index * BLOCK;
        // A whole block needs no test for each vector.
        const bool is_whole = (VECTORS == 1 && OUTPUT_MULTIPLE == 8) || first + BLOCK <= OUTPUTS;
        const __global IN* image = in + index_in(source, row.n, first, source.origin.h, 0);
        const __global float8* taps = weights + index * conv.height * conv.width * VECTORS;
        float8 sums[VECTORS] = {(float8)0.0f};
        if (is_whole) {
            sum_taps(sums, image, source, row.y, column, taps, BLOCK, conv);
        } else {
            sum_taps(sums, image, source, row.y, column, taps, OUTPUTS - first, conv);
        }
#pragma unroll
        for (int v = 0; v < VECTORS; ++v) {
            const int channel = first + 8 * v;
            const index_t place = index_in(target, row.n, channel, row.y, column);
            const int left = is_whole ? 8 : min(8, OUTPUTS - channel);
            const VECTOR(OUT) result = finish(sums[v], bias[index * VECTORS + v], conv);
            store_channels(EPILOGUE(result, place, channel, left), out + place, target, left);
        }
        const bool carries = index + index_step >= BLOCKS_PER_GROUP;
        column += column_step + carries;
        index += index_step - (carries ? BLOCKS_PER_GROUP : 0);
    }
    SUBMIT_TALLIES;
}
