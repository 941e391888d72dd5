// Image (dy * block_x + dx) * N + n of the batch holds the pixels of image n at (dy, dx) in each block.
// ELEMENT is an unsigned type of the element's size.

typedef struct {
    int block_y, block_x;
    // Padding added to the space, or cropped from it.
    int top, left;
    uint fill;
} Blocks;

typedef struct {
    ELEMENT channels[CHANNELS];
} Pixel;

INLINE void copy_pixel(const __global ELEMENT* from, Tile source, __global ELEMENT* to, Tile target) {
    if (CHANNELS_INNERMOST && CHANNELS <= 16) {
        *(__global Pixel*)to = *(const __global Pixel*)from;
        return;
    }
    for (int c = 0; c < CHANNELS; ++c) {
        to[c * (index_t)target.stride.c] = from[c * (index_t)source.stride.c];
    }
}

__kernel void space_to_batch(const __global ELEMENT* restrict in, __global ELEMENT* restrict out, Tile source,
                             Tile target, Blocks blocks) {
    // Rows of one height run together, since they share their source.
    const Row row = {target.origin.n + (uint)get_global_id(1) % target.size.n,
                     target.origin.h + (uint)get_global_id(1) / target.size.n};
    if (row.y >= target.origin.h + target.size.h) {
        return;
    }
    const int phase = row.n / source.whole.n;
    const int n = row.n % source.whole.n;
    const int y = row.y * blocks.block_y + phase / blocks.block_x - blocks.top;
    const int first_x = phase % blocks.block_x - blocks.left;

    const bool is_row_inside = y >= 0 && y < source.whole.h;
    const int inner_first = max(0, blocks.block_x - 1 - first_x) / blocks.block_x;
    const int inner_end =
        is_row_inside ? min(target.size.w, (source.whole.w - first_x + blocks.block_x - 1) / blocks.block_x)
                      : 0;
    in += index_in(source, n, 0, y, first_x);
    out += index_in(target, row.n, 0, row.y, 0);

    long column = get_global_id(0);
    const long stride = get_global_size(0);
    while (column < target.size.w) {
        if (column >= inner_first && column < inner_end) {
#pragma unroll 4
            for (; column < inner_end; column += stride) {
                copy_pixel(in + column * blocks.block_x * source.stride.w, source,
                           out + column * target.stride.w, target);
            }
        } else {
            for (int c = 0; c < CHANNELS; ++c) {
                out[column * target.stride.w + c * target.stride.c] = blocks.fill;
            }
            column += stride;
        }
    }
}

__kernel void batch_to_space(const __global ELEMENT* restrict in, __global ELEMENT* restrict out, Tile source,
                             Tile target, Blocks blocks) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const uint y = row.y + blocks.top;
    FOR_EACH_COLUMN(column, target) {
        const uint x = column + blocks.left;
        const int phase = y % blocks.block_y * blocks.block_x + x % blocks.block_x;
        const int image = phase * target.whole.n + row.n;
        copy_pixel(in + index_in(source, image, 0, y / blocks.block_y, x / blocks.block_x), source,
                   out + index_in(target, row.n, 0, row.y, column), target);
    }
}
