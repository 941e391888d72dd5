// Image (dy * block_x + dx) * N + n of the batch holds the pixels of image n at (dy, dx) in each block.
// ELEMENT is an unsigned type of the element's size.

typedef struct {
    int block_y, block_x;
    // Padding added to the space, or cropped from it.
    int top, left;
    uint fill;
} Blocks;

INLINE void copy_pixel(const __global ELEMENT* from, Tile source, __global ELEMENT* to, Tile target) {
    for (int c = 0; c < CHANNELS; ++c) {
        to[c * (index_t)target.stride.c] = from[c * (index_t)source.stride.c];
    }
}

#ifdef TO_BATCH

__kernel void space_to_batch(const __global ELEMENT* restrict in, __global ELEMENT* restrict out, Tile source,
                             Tile target, Blocks blocks) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int phase = row.n / source.whole.n;
    const int n = row.n % source.whole.n;
    const int y = row.y * blocks.block_y + phase / blocks.block_x - blocks.top;
    const int first_x = phase % blocks.block_x - blocks.left;

    FOR_EACH_COLUMN(column, target) {
        const int x = column * blocks.block_x + first_x;
        __global ELEMENT* pixel = out + index_in(target, row.n, 0, row.y, column);
        if (y >= 0 && y < source.whole.h && x >= 0 && x < source.whole.w) {
            copy_pixel(in + index_in(source, n, 0, y, x), source, pixel, target);
        } else {
            for (int c = 0; c < CHANNELS; ++c) {
                pixel[c * (index_t)target.stride.c] = blocks.fill;
            }
        }
    }
}

#else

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

#endif
