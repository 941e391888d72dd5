// Any layout. A work-item sums eight output channels, as one vector, for PIXELS neighbouring pixels.

__kernel void conv2d_direct(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                            Tile target, const __global float8* restrict weights,
                            const __global float8* restrict bias, Convolution conv) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const Block block = block_at(get_global_id(2), conv);
    weights += (index_t)get_global_id(2) * conv.height * conv.width * INPUTS;

    for (int first = get_global_id(0) * PIXELS; first < target.size.w; first += get_global_size(0) * PIXELS) {
        float8 sums[PIXELS] = {(float8)0.0f};
        for (int ky = 0; ky < conv.height; ++ky) {
            const int y = row.y * conv.stride_y - conv.top + ky * conv.dilation_y;
            if (y < 0 || y >= source.whole.h) {
                continue;
            }
            const __global IN* line = in + index_in(source, row.n, block.first_input, y, 0);
            for (int kx = 0; kx < conv.width; ++kx) {
                const int first_x = first * conv.stride_x - conv.left + kx * conv.dilation_x;
                const __global float8* taps = weights + (ky * conv.width + kx) * INPUTS;
                for (int i = 0; i < INPUTS; ++i) {
#pragma unroll
                    for (int pixel = 0; pixel < PIXELS; ++pixel) {
                        const int x = first_x + pixel * conv.stride_x;
                        if (x >= 0 && x < source.whole.w) {
                            const IN value =
                                line[x * (index_t)source.stride.w + i * (index_t)source.stride.c];
                            sums[pixel] = add_tap(sums[pixel], TO_FLOAT8(IN)((VECTOR(IN))value), taps[i]);
                        }
                    }
                }
            }
        }
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; ++pixel) {
            if (first + pixel < target.size.w) {
                store_channels(finish(sums[pixel], bias[get_global_id(2)], conv),
                               out + index_in(target, row.n, block.first_output, row.y, first + pixel),
                               target, block.outputs);
            }
        }
    }
}
