// One filter for each channel, with the channels innermost. A work-item sums eight channels of a pixel as one
// vector. To the host and to block_at, the weights are those of one group with one input.

__kernel void conv2d_depthwise(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                               Tile target, const __global float8* restrict weights,
                               const __global float8* restrict bias, Convolution conv) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    for (int i = get_global_id(0); i < target.size.w * BLOCKS_PER_GROUP; i += get_global_size(0)) {
        const int column = i / BLOCKS_PER_GROUP;
        const int index = i % BLOCKS_PER_GROUP;
        const Block block = block_at(index);
        float8 sum = 0.0f;
        for (int ky = 0; ky < conv.height; ++ky) {
            const int y = row.y * conv.stride_y - conv.top + ky * conv.dilation_y;
            for (int kx = 0; kx < conv.width; ++kx) {
                const int x = column * conv.stride_x - conv.left + kx * conv.dilation_x;
                if ((uint)y < source.whole.h && (uint)x < source.whole.w) {
                    const __global IN* from = in + index_in(source, row.n, block.first_output, y, x);
                    const VECTOR(IN) values =
                        OUTPUTS % 8 == 0 ? LOAD_ALIGNED8(IN)(from) : load_lanes(from, block.outputs);
                    sum = add_tap(sum, TO_FLOAT8(IN)(values),
                                  weights[(index * conv.height + ky) * conv.width + kx]);
                }
            }
        }
        store_channels(finish(sum, bias[index], conv),
                       out + index_in(target, row.n, block.first_output, row.y, column), target,
                       block.outputs);
    }
}
