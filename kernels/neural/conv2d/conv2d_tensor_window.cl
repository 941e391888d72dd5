// Direct convolution on mma.sync for layers with few channels, and strides and dilations of 1. A work-group
// copies its window of the input, halo included, to local memory once, and reads every tap from there. The
// weights are few enough to stay in the L1 cache.
//
//     ┌──────── WINDOW_WIDTH ─────────┐
//     │  ┌──── 16 ────┬────────────┐  │
//     │  │    warp    │    warp    │  │ ROW_TILES rows of output pixels
//     │  ├────────────┼────────────┤  │
//     │  │    warp    │    warp    │  │
//     │  └────────────┴────────────┘  │
//     └ halo ─────────────────────────┘
//
// The input's channels are innermost and a multiple of 8. A piece is 8 of them, and a step multiplies two.

#define GROUP (32 * WARPS_ACROSS * WARPS_DOWN)
#define PIECES (INPUTS / 8)
#define ALL_PIECES (HEIGHT * WIDTH * PIECES)
#define STEPS ((ALL_PIECES + 1) / 2)
#define WINDOW_WIDTH (16 * WARPS_ACROSS + WIDTH - 1)
#define WINDOW_HEIGHT (ROW_TILES * WARPS_DOWN + HEIGHT - 1)
// With an odd number of pieces to a pixel, the same piece of eight pixels lies in different banks.
#define PIXEL_BYTES (16 * (PIECES | 1))

INLINE uint place_in_window(uint y, uint x, uint piece) {
    return (y * WINDOW_WIDTH + x) * PIXEL_BYTES + 16 * piece;
}

// The offset of a piece from a pixel's first tap. Pieces are numbered in the order of the weights.
INLINE uint place_of_taps(uint piece) {
    return place_in_window(piece / PIECES / WIDTH, piece / PIECES % WIDTH, piece % PIECES);
}

INLINE void copy_window(uint window, uint item, const __global IN* in, Tile source, int n, int top,
                        int left) {
    const __global IN* corner = in + index_in(source, n, 0, top, left);
#pragma unroll
    for (uint first = 0; first < WINDOW_HEIGHT * WINDOW_WIDTH * PIECES; first += GROUP) {
        const uint piece = (first + item) % PIECES;
        const uint x = (first + item) / PIECES % WINDOW_WIDTH;
        const uint y = (first + item) / PIECES / WINDOW_WIDTH;
        if (y < WINDOW_HEIGHT) {
            start_copy(window + place_in_window(y, x, piece),
                       corner + (y * (uint)source.stride.h + x * (uint)source.stride.w + 8 * piece), 16,
                       top + y - source.origin.h < source.size.h && left + x < source.whole.w);
        }
    }
}

// `pixel` is the address of this work-item's pixel in the warp's first row.
INLINE void load_pixels(uint4* pixels, uint pixel, int step) {
    const bool has_second = 2 * step + 1 < ALL_PIECES;
    const uint second = has_second ? place_of_taps(2 * step + 1) - place_of_taps(2 * step) : 0;
    pixel += get_local_id(0) % 32 < 16 ? 0 : second;
#pragma unroll
    for (int i = 0; i < ROW_TILES; ++i) {
        pixels[i] = load_matrix(pixel + place_of_taps(2 * step) + place_in_window(i, 0, 0));
        // An odd last piece is paired with zeros, since a padding weight of 0 times infinity is NaN.
        pixels[i].hi = has_second ? pixels[i].hi : (uint2)0;
    }
}

// Consecutive groups take the same window for different channels, so the window comes from the L2 cache.
__kernel __attribute__((reqd_work_group_size(32 * WARPS_ACROSS, WARPS_DOWN, 1))) void conv2d_tensor_window(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uint4* restrict weights, const __global float4* restrict bias,
    Convolution conv EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    __local uint4 window[WINDOW_HEIGHT * WINDOW_WIDTH * PIXEL_BYTES / 16];
    const uint item = get_local_id(1) * 32 * WARPS_ACROSS + get_local_id(0);
    const int block = (uint)get_group_id(0) % BLOCKS_PER_GROUP;
    const int n = target.origin.n + get_group_id(2);
    const int top = target.origin.h + get_group_id(1) * WARPS_DOWN * ROW_TILES;
    const int left = (uint)get_group_id(0) / BLOCKS_PER_GROUP * WARPS_ACROSS * 16;
    const int lane = get_local_id(0) % 32;

    copy_window(local_address(window), item, in, source, n, top - conv.top, left - conv.left);
    weights += block * STEPS * TILE_PAIRS * 32 + lane;
    float8 biases[RUNS];
    load_biases(biases, bias, block * BLOCK);
    close_batch_of_copies();
    AWAIT_ALL_BATCHES_BUT(0);
    barrier(CLK_LOCAL_MEM_FENCE);

    const int row = get_local_id(1) * ROW_TILES;
    const int column = get_local_id(0) / 32 * 16;
    const uint pixel = local_address(window) + place_in_window(row, column + lane % 16, 0);
    float4 sums[ROW_TILES][COLUMN_TILES] = {{(float4)0.0f}};
    uint4 pixel_operands[2][ROW_TILES];
    uint4 weight_operands[2][TILE_PAIRS];
    // The next operands arrive while these are multiplied.
#pragma unroll
    for (int step = 0; step <= STEPS; ++step) {
        if (step < STEPS) {
            load_pixels(pixel_operands[step % 2], pixel, step);
#pragma unroll
            for (int i = 0; i < TILE_PAIRS; ++i) {
                weight_operands[step % 2][i] = weights[(step * TILE_PAIRS + i) * 32];
            }
        }
        keep_order();
        if (step > 0) {
            multiply_tiles(sums, pixel_operands[(step - 1) % 2], weight_operands[(step - 1) % 2]);
        }
    }

#pragma unroll
    for (int i = 0; i < 2 * ROW_TILES; ++i) {
        const int y = top + row + i / 2;
        const int x = left + column + lane / 4 + i % 2 * 8;
        if (y < target.origin.h + target.size.h && x < target.size.w) {
            store_pixel(sums[i / 2], i % 2 == 1, out, index_in(target, n, 0, y, x), block * BLOCK, target,
                        biases, conv CONTEXT);
        }
    }
    SUBMIT_TALLIES;
}
