// A transposed convolution, gathered by phase. Output pixels that lie a stride apart meet the same taps, on
// neighbouring input pixels. A work-item sums PIXELS of them, with eight output channels as one vector.
//
//     input     0     1     2     3
//     output    0  1  2  3  4  5  6  7      at a stride of 2
//     phase 0   ×     ×     ×     ×

__kernel void conv2d_transposed(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                                Tile target, const __global float8* restrict weights,
                                const __global float8* restrict bias, Convolution conv) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const Block block = block_at(get_global_id(2), conv);
    weights += (size_t)get_global_id(2) * conv.height * conv.width * INPUTS;
    const int phases = min(conv.stride_x, target.size.w);
    const int span = conv.stride_x * PIXELS;

    for (int run = get_global_id(0); run / phases * span < target.size.w; run += get_global_size(0)) {
        const int first = run / phases * span + run % phases;
        float8 sums[PIXELS] = {(float8)0.0f};
        for (int tap = 0; tap < conv.height * conv.width; ++tap) {
            const int down = row.y + conv.top - tap / conv.width * conv.dilation_y;
            const int across = first + conv.left - tap % conv.width * conv.dilation_x;
            const int y = down / conv.stride_y;
            if (down % conv.stride_y != 0 || across % conv.stride_x != 0 || y < 0 || y >= source.whole.h) {
                continue;
            }
            const __global IN* line = in + index_in(source, row.n, block.first_input, y, 0);
            const int first_x = across / conv.stride_x;
            for (int i = 0; i < INPUTS; ++i, line += source.stride.c) {
#pragma unroll
                for (int pixel = 0; pixel < PIXELS; ++pixel) {
                    const int x = first_x + pixel;
                    if (x >= 0 && x < source.whole.w) {
                        const float8 value = TO_FLOAT8(IN)((VECTOR(IN))line[x * (index_t)source.stride.w]);
                        sums[pixel] = MAD(value, weights[tap * INPUTS + i], sums[pixel]);
                    }
                }
            }
        }
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; ++pixel) {
            const int x = first + pixel * conv.stride_x;
            if (x < target.size.w) {
                store_channels(finish(sums[pixel], bias[get_global_id(2)], conv),
                               out + index_in(target, row.n, block.first_output, row.y, x), target,
                               block.outputs);
            }
        }
    }
}
