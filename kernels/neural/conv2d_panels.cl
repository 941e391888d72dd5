// For CPUs. Unless the input is one already, a first pass makes a padded f32 copy with its channels
// innermost, so that the second has no edges and no conversions. That one keeps PIXELS pixels of BLOCK output
// channels in registers.

// `target` is the padded copy, in its own coordinates.
__kernel void conv2d_pad(const __global IN* restrict in, __global float* restrict out, Tile source,
                         Tile target, Convolution conv) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int channels = target.size.c;
    const int y = row.y - conv.top;
    const int left = min(conv.left, target.size.w);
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

#define VECTORS (BLOCK / 8)

INLINE void sum_panel(float8 sums[PIXELS][VECTORS], const __global float* in, const index_t* corners,
                      Tile source, const __global float8* weights, Convolution conv) {
    // Without dilation or groups, a row of the kernel is one run of the input.
    const bool is_one_run = conv.dilation_x == 1 && source.size.c == INPUTS;
    const int runs = is_one_run ? 1 : conv.width;
    const long length = is_one_run ? conv.width * INPUTS : INPUTS;
    for (int ky = 0; ky < conv.height; ++ky) {
        for (int kx = 0; kx < runs; ++kx) {
            const __global float* tap =
                in + ky * conv.dilation_y * source.stride.h + kx * conv.dilation_x * source.stride.w;
#pragma unroll 2
            for (long i = 0; i < length; ++i, weights += VECTORS) {
#pragma unroll
                for (int pixel = 0; pixel < PIXELS; ++pixel) {
                    const float8 value = tap[corners[pixel] + i];
#pragma unroll
                    for (int v = 0; v < VECTORS; ++v) {
                        sums[pixel][v] = MAD(value, weights[v], sums[pixel][v]);
                    }
                }
            }
        }
    }
}

// A work-item takes CHUNK pixels, whose input stays in the cache while `blocks_each` blocks of weights go by.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void conv2d_panels(
    const __global float* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global float8* restrict weights, const __global float8* restrict bias, Convolution conv,
    int blocks, int blocks_each) {
    const index_t first = (index_t)get_global_id(0) * CHUNK;
    const int count = min((index_t)CHUNK, (index_t)target.size.n * target.size.h * target.size.w - first);
    index_t corners[CHUNK];
    index_t places[CHUNK];
    int n = first / target.size.w / target.size.h;
    int y = first / target.size.w % target.size.h;
    int x = first % target.size.w;
    for (int i = 0; i < CHUNK; ++i) {
        corners[i] = i < count ? n * source.stride.n + y * conv.stride_y * source.stride.h +
                                     x * conv.stride_x * source.stride.w
                               : 0;
        places[i] = n * target.stride.n + y * target.stride.h + x * target.stride.w;
        if (++x == target.size.w) {
            x = 0;
            y = y + 1 < target.size.h ? y + 1 : 0;
            n += y == 0;
        }
    }

    const int first_block = get_global_id(1) * blocks_each;
    for (int index = first_block; index < min(blocks, first_block + blocks_each); ++index) {
        const Block block = block_at(index, conv);
        const __global float8* taps = weights + (size_t)index * conv.height * conv.width * INPUTS * VECTORS;
        for (int start = 0; start < count; start += PIXELS) {
            float8 sums[PIXELS][VECTORS] = {{(float8)0.0f}};
            sum_panel(sums, in + block.first_input, corners + start, source, taps, conv);
#pragma unroll
            for (int i = 0; i < PIXELS * VECTORS; ++i) {
                const int pixel = start + i / VECTORS;
                const int v = i % VECTORS;
                if (pixel < count) {
                    store_channels(finish(sums[i / VECTORS][v], bias[index * VECTORS + v], conv),
                                   out + places[pixel] + (block.first_output + 8 * v) * target.stride.c,
                                   target, block.outputs - 8 * v);
                }
            }
        }
    }
}
