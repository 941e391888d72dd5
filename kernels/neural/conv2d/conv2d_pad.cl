// Makes the padded f32 copy that conv2d_panels.cl reads, with its channels innermost.

// `target` is the padded copy, in its own coordinates.
__kernel void conv2d_pad(const __global IN* restrict in, __global float* restrict out, Tile source,
                         Tile target, int top, int left_pad) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int channels = target.size.c;
    const int y = row.y - top;
    const int left = min(left_pad, target.size.w);
    const int width = y >= 0 && y < source.whole.h ? min(source.whole.w, target.size.w - left) : 0;
    out += index_in(target, row.n, 0, row.y, 0);
    for (index_t i = 0; i < (index_t)left * channels; ++i) {
        out[i] = 0.0f;
    }
    for (index_t i = (index_t)(left + width) * channels; i < (index_t)target.size.w * channels; ++i) {
        out[i] = 0.0f;
    }
    in += index_in(source, row.n, 0, y, 0);
    out += (index_t)left * channels;
    int x = 0;
    if (source.stride.w == channels && source.stride.c <= 1) {
        for (; x + 8 <= width; x += 8) {
            for (int i = 0; i < channels; ++i) {
                vstore8(TO_FLOAT8(IN)(vload8(i, in + (index_t)x * channels)), i, out + (index_t)x * channels);
            }
        }
    }
    for (; x < width; ++x) {
        for (int c = 0; c < channels; ++c) {
            out[(index_t)x * channels + c] =
                TO_FLOAT(IN)(in[x * (index_t)source.stride.w + c * (index_t)source.stride.c]);
        }
    }
}
