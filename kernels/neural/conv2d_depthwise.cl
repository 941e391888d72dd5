// One filter for each channel, with the channels innermost. A work-item sums eight channels of a pixel as one
// vector. To the host, the weights are those of one group with one input.

__kernel void conv2d_depthwise(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                               Tile target, const __global float8* restrict weights,
                               const __global float8* restrict bias, Convolution conv) {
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
        const Block block = {0, index * 8, OUTPUT_MULTIPLE == 8 ? 8 : min(8, OUTPUTS - index * 8)};
        float8 sum = 0.0f;
        for (int ky = 0; ky < conv.height; ++ky) {
            const int y = row.y * conv.stride_y - conv.top + ky * conv.dilation_y;
            for (int kx = 0; kx < conv.width; ++kx) {
                const int x = column * conv.stride_x - conv.left + kx * conv.dilation_x;
                if ((uint)y < source.whole.h && (uint)x < source.whole.w) {
                    const __global IN* from = in + index_in(source, row.n, block.first_output, y, x);
                    const VECTOR(IN) values =
                        OUTPUT_MULTIPLE == 8 ? LOAD_ALIGNED8(IN)(from) : load_lanes(from, block.outputs);
                    sum = add_tap(sum, TO_FLOAT8(IN)(values),
                                  weights[(index * conv.height + ky) * conv.width + kx]);
                }
            }
        }
        store_channels(finish(sum, bias[index], conv),
                       out + index_in(target, row.n, block.first_output, row.y, column), target,
                       block.outputs);
        const bool carries = index + index_step >= BLOCKS_PER_GROUP;
        column += column_step + carries;
        index += index_step - (carries ? BLOCKS_PER_GROUP : 0);
    }
}
