// Layouts with the batch innermost, such as yxfb. A work-item sums eight images, as one vector, for eight
// output channels of one pixel: each load then feeds 64 multiply-adds, and all lanes share their weights.

INLINE VECTOR(IN) load_images(const __global IN* from, int count) {
    if (count >= 8) {
        return vload8(0, from);
    }
    const int8 lanes = min(LANES, count - 1);
    return GATHER8(IN, from, lanes);
}

__kernel void conv2d_batch(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                           Tile target, const __global float* restrict weights,
                           const __global float* restrict bias, Convolution conv) {
    const int vectors = (target.size.n + 7) / 8;
    const int column = get_global_id(0) / vectors;
    const int row = target.origin.h + get_global_id(1);
    if (column >= target.size.w || get_global_id(1) >= target.size.h) {
        return;
    }
    const int n = target.origin.n + get_global_id(0) % vectors * 8;
    const int images = target.origin.n + target.size.n - n;
    const Block block = block_at(get_global_id(2));
    weights += (index_t)get_global_id(2) * conv.height * conv.width * INPUTS * 8;

    float8 sums[8] = {(float8)0.0f};
    for (int ky = 0; ky < conv.height; ++ky) {
        const int y = row * conv.stride_y - conv.top + ky * conv.dilation_y;
        for (int kx = 0; kx < conv.width; ++kx) {
            const int x = column * conv.stride_x - conv.left + kx * conv.dilation_x;
            if (y < 0 || y >= source.whole.h || x < 0 || x >= source.whole.w) {
                continue;
            }
            const __global IN* pixel = in + index_in(source, n, block.first_input, y, x);
            const __global float* taps = weights + (ky * conv.width + kx) * INPUTS * 8;
            for (int i = 0; i < INPUTS; ++i) {
                const float8 values =
                    TO_FLOAT8(IN)(load_images(pixel + i * (index_t)source.stride.c, images));
#pragma unroll
                for (int o = 0; o < min(8, OUTPUTS); ++o) {
                    sums[o] = add_tap(sums[o], values, taps[i * 8 + o]);
                }
            }
        }
    }
#pragma unroll
    for (int o = 0; o < 8; ++o) {
        if (o < block.outputs) {
            scatter(finish(sums[o], bias[get_global_id(2) * 8 + o], conv),
                    out + index_in(target, n, block.first_output + o, row, column), 1, images);
        }
    }
}
