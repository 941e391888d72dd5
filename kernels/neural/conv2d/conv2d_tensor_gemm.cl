// Implicit GEMM on mma.sync, as a multi-stage pipeline. A work-group sums PIXELS pixels by BLOCK output
// channels. It streams their operands through a ring of STAGES tiles in local memory, TILE_DEPTH taps at a
// time, and its warps multiply the tiles that have arrived while later ones are being copied.
//
//                                ┌───────── BLOCK ─────────┐
//                     TILE_DEPTH │         weights         │
//            ┌─ TILE_DEPTH ─┐    ├────────────┬────────────┤
//     PIXELS │   pixels'    │    │    warp    │    warp    │ 16 × ROW_TILES
//            │    taps      │    ├────────────┼────────────┤
//            │              │    │    warp    │    warp    │
//            └──────────────┘    └────────────┴────────────┘
//                                8 × COLUMN_TILES
//
// PITCH      The channels of an input pixel, which are innermost: a multiple of 4, with zeros past INPUTS.
// PLANAR     1 for a 1×1 convolution on planar input (such as NCHW) whose planes are 16-byte aligned.
// PIXEL_RUN  8 or 4 for planar output in which that many pixels make an aligned vector, and otherwise 0.

#define TILE_DEPTH 64
#define GROUP (32 * WARPS_ACROSS * WARPS_DOWN)
#define PIXELS (16 * ROW_TILES * WARPS_DOWN)
#define DEPTH_TILES ((HEIGHT * WIDTH * PITCH + TILE_DEPTH - 1) / TILE_DEPTH)

// A tile has a swizzled line for each pixel, and after those a line's worth of weights for each channel.
#define STAGE_BYTES (LINE_BYTES * (PIXELS + BLOCK))
#define COPY_BYTES (PITCH % 8 == 0 ? 16 : 8)
#define COPIES_IN_LINE (LINE_BYTES / COPY_BYTES)
#define LINES_APART (GROUP / COPIES_IN_LINE)
#define LINES_EACH (PIXELS / LINES_APART)

// Where a pixel's first tap is, and a bit for each row and each column of taps that is inside the image.
typedef struct {
    int offset;
    uint inside;
} Corner;

#define TAP_BITS(ky, kx) (1U << (ky) | 0x10000U << (kx))

INLINE Corner corner_of(Pixel pixel, Tile source, Convolution conv) {
    const int top = pixel.y * conv.stride_y - conv.top;
    const int left = pixel.x * conv.stride_x - conv.left;
    Corner corner = {index_in(source, pixel.n, 0, top, left), 0};
#pragma unroll
    for (int ky = 0; ky < HEIGHT; ++ky) {
        corner.inside |= (uint)(top + ky * conv.dilation_y) < source.whole.h ? 1U << ky : 0;
    }
#pragma unroll
    for (int kx = 0; kx < WIDTH; ++kx) {
        corner.inside |= (uint)(left + kx * conv.dilation_x) < source.whole.w ? 0x10000U << kx : 0;
    }
    return corner;
}

#if PLANAR
// A planar tile has a line of pixels for each channel. Its pieces are swizzled to avoid bank conflicts.
INLINE uint place_of_piece(uint eight, uint channel) {
    return channel * 2 * PIXELS + (eight ^ (PIXELS % 64 == 0 ? channel % 8 : channel / 2 % 4)) * 16;
}

// The pixel of this work-item's copy number `i`.
INLINE uint copied_pixel(uint item, int i) {
    return (item + i * GROUP) % (PIXELS / 8) * 8;
}

INLINE void copy_taps(uint stage, uint tile, uint item, const __global IN* in, const Corner* corners,
                      Tile source, Convolution conv) {
#pragma unroll
    for (int i = 0; i < LINES_EACH; ++i) {
        const uint own = (item + i * GROUP) / (PIXELS / 8);
        const int channel = tile * TILE_DEPTH + own;
        // Copies past the last pixel have that pixel's corner, which is rounded down to its vector.
        start_copy(stage + place_of_piece(copied_pixel(item, i) / 8, own),
                   in + ((corners[i].offset & ~7) + channel * (int)source.stride.c), 16,
                   INPUTS % TILE_DEPTH == 0 || channel < INPUTS);
    }
}

INLINE uint4 load_pixels(const __local uint4* stage, int row_tile, int step) {
    const uint lane = get_local_id(0) % 32;
    const uint eight = 2 * (get_local_id(1) * ROW_TILES + row_tile) + lane / 8 % 2;
    return load_transposed_matrix(local_address(stage) +
                                  place_of_piece(eight, 16 * step + lane / 16 * 8 + lane % 8));
}
#else
INLINE uint copied_pixel(uint item, int i) {
    return item / COPIES_IN_LINE + i * LINES_APART;
}

INLINE void copy_taps(uint stage, uint tile, uint item, const __global IN* in, const Corner* corners,
                      Tile source, Convolution conv) {
    const uint byte = item % COPIES_IN_LINE * COPY_BYTES;
    const uint tap =
        PITCH % TILE_DEPTH == 0 ? tile / (PITCH / TILE_DEPTH) : (tile * TILE_DEPTH + byte / 2) / PITCH;
    const int channel = tile * TILE_DEPTH + byte / 2 - tap * PITCH;
    const int ky = tap / WIDTH;
    const int kx = tap % WIDTH;
    const uint bits = TAP_BITS(min(ky, HEIGHT), kx);
    const int offset =
        ky * conv.dilation_y * (int)source.stride.h + kx * conv.dilation_x * (int)source.stride.w + channel;
#pragma unroll
    for (int i = 0; i < LINES_EACH; ++i) {
        start_copy(stage + place_in_lines(copied_pixel(item, i), byte), in + (corners[i].offset + offset),
                   COPY_BYTES, (corners[i].inside & bits) == bits);
    }
}

INLINE uint4 load_pixels(const __local uint4* stage, int row_tile, int step) {
    const uint lane = get_local_id(0) % 32;
    const uint first =
        place_in_lines(get_local_id(1) * 16 * ROW_TILES + lane % 16, step * 32 + lane / 16 * 16);
    return load_matrix(local_address(stage) + first + row_tile * 16 * LINE_BYTES);
}
#endif

INLINE void copy_weights(uint stage, uint tile, uint item, const __global uint4* weights) {
#pragma unroll
    for (int i = 0; i < 8 * BLOCK; i += GROUP) {
        if (8 * BLOCK % GROUP == 0 || i + item < 8 * BLOCK) {
            start_copy(stage + LINE_BYTES * PIXELS + 16 * (i + item), weights + tile * 8 * BLOCK + item + i,
                       16, true);
        }
    }
}

// Loads this warp's operands for one step, which takes 16 of the tile's taps.
INLINE void load_operands(uint4* pixels, uint4* weights, const __local uint4* stage, int step) {
    const uint lane = get_local_id(0) % 32;
#pragma unroll
    for (int i = 0; i < ROW_TILES; ++i) {
        pixels[i] = load_pixels(stage, i, step);
    }
#pragma unroll
    for (int i = 0; i < COLUMN_TILES / 2; ++i) {
        weights[i] = stage[8 * PIXELS + step * 2 * BLOCK +
                           ((uint)get_local_id(0) / 32 * (COLUMN_TILES / 2) + i) * 32 + lane];
    }
}

// Which of the group's pixels this work-item's row of sums number `i` belongs to.
INLINE int pixel_of_row(int i) {
    return get_local_id(1) * 16 * ROW_TILES + i * 8 + get_local_id(0) % 32 / 4;
}

#if PIXEL_RUN
// Neighbouring work-items hold runs of different channels, so the swizzle puts those into different banks.
INLINE uint place_of_result(uint channel, uint pixel) {
    return channel * PIXELS + (pixel ^ channel / RUN % 4 * 8);
}

// Transposes the group's results in local memory, so that they leave as vectors of one channel.
INLINE void store_planes(const float4 sums[ROW_TILES][COLUMN_TILES], __local OUT* turned,
                         const __local int* places, __global OUT* out, int block, uint item, Tile target,
                         const float8* biases, Convolution conv) {
    const int first = get_local_id(0) / 32 * 8 * COLUMN_TILES;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < 2 * ROW_TILES; ++i) {
#pragma unroll
        for (int run = 0; run < RUNS; ++run) {
            OUT lanes[8];
            vstore8(finish_run(sums[i / 2], i % 2 == 1, run, biases, conv), 0, lanes);
            __local OUT* to = turned + place_of_result(first + start_of_run(run), pixel_of_row(i));
#pragma unroll
            for (int lane = 0; lane < RUN; ++lane) {
                to[lane * PIXELS] = lanes[lane];
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (uint i = item * PIXEL_RUN; i < BLOCK * PIXELS; i += GROUP * PIXEL_RUN) {
        const int channel = block * BLOCK + i / PIXELS;
        const int place = places[i % PIXELS];
        if (place >= 0 && channel < OUTPUTS) {
            const __local OUT* from = turned + place_of_result(i / PIXELS, i % PIXELS);
            __global OUT* to = out + (place + channel * (int)target.stride.c);
            PIXEL_RUN == 8 ? store_uint4(*(const __local uint4*)from, to)
                           : store_uint2(*(const __local uint2*)from, to);
        }
    }
}
#endif

// Consecutive groups take the same pixels for different channels, so the pixels come from the L2 cache.
__kernel __attribute__((reqd_work_group_size(32 * WARPS_ACROSS, WARPS_DOWN, 1))) void conv2d_tensor_gemm(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uint4* restrict weights, const __global float4* restrict bias, Convolution conv,
    Pixels pixels EPILOGUE_PARAMETERS) {
    __local uint4 ring[STAGES][STAGE_BYTES / 16] __attribute__((aligned(128)));
    __local int places[PIXELS];
    const uint item = get_local_id(1) * 32 * WARPS_ACROSS + get_local_id(0);
    const int block = (uint)get_group_id(0) % BLOCKS_PER_GROUP;
    const int first_pixel = (uint)get_group_id(0) / BLOCKS_PER_GROUP * PIXELS;
    weights += block * DEPTH_TILES * 8 * BLOCK;
    copy_weights(local_address(ring[0]), 0, item, weights);

    // Each corner is computed once and shared through the last stage, which no tile uses yet.
    __local Corner* all_corners = (__local Corner*)ring[STAGES - 1];
    for (int i = item; i < PIXELS; i += GROUP) {
        const Pixel pixel = pixel_at(min(first_pixel + i, pixels.count - 1), pixels, target);
        all_corners[i] = corner_of(pixel, source, conv);
        places[i] = first_pixel + i < pixels.count ? index_in(target, pixel.n, 0, pixel.y, pixel.x) : -1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Corner corners[LINES_EACH];
#pragma unroll
    for (int i = 0; i < LINES_EACH; ++i) {
        corners[i] = all_corners[copied_pixel(item, i)];
    }

#pragma unroll
    for (int tile = 0; tile < STAGES - 1; ++tile) {
        if (tile < DEPTH_TILES) {
            copy_taps(local_address(ring[tile]), tile, item, in, corners, source, conv);
        }
        if (tile < DEPTH_TILES && tile > 0) {
            copy_weights(local_address(ring[tile]), tile, item, weights);
        }
        close_batch_of_copies();
    }
    AWAIT_ALL_BATCHES_BUT(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 sums[ROW_TILES][COLUMN_TILES] = {{(float4)0.0f}};
    uint4 pixel_operands[2][ROW_TILES];
    uint4 weight_operands[2][COLUMN_TILES / 2];
    int reading = 0;
    int filling = STAGES - 1;
    load_operands(pixel_operands[0], weight_operands[0], ring[0], 0);
#pragma unroll 1
    for (int ahead = STAGES - 1; ahead < DEPTH_TILES + STAGES - 1; ++ahead) {
#pragma unroll
        for (int step = 0; step < 4; ++step) {
            if (step == 3) {
                close_batch_of_copies();
                AWAIT_ALL_BATCHES_BUT(STAGES - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                filling = reading;
                reading = reading + 1 == STAGES ? 0 : reading + 1;
            }
            // The next operands arrive while these are multiplied.
            load_operands(pixel_operands[(step + 1) % 2], weight_operands[(step + 1) % 2], ring[reading],
                          (step + 1) % 4);
            if (step == 0 && ahead < DEPTH_TILES) {
                copy_taps(local_address(ring[filling]), ahead, item, in, corners, source, conv);
            }
            if (step == 1 && ahead < DEPTH_TILES) {
                copy_weights(local_address(ring[filling]), ahead, item, weights);
            }
            multiply_tiles(sums, pixel_operands[step % 2], weight_operands[step % 2]);
        }
    }

    const int first_channel = block * BLOCK + get_local_id(0) / 32 * 8 * COLUMN_TILES;
    float8 biases[RUNS];
    load_biases(biases, bias, first_channel);
#if PIXEL_RUN
    store_planes(sums, (__local OUT*)ring, places, out, block, item, target, biases, conv);
#else
    DECLARE_TALLIES;
#pragma unroll
    for (int i = 0; i < 2 * ROW_TILES; ++i) {
        const int place = places[pixel_of_row(i)];
        if (place >= 0) {
            store_pixel(sums[i / 2], i % 2 == 1, out, place, first_channel, target, biases, conv CONTEXT);
        }
    }
    SUBMIT_TALLIES;
#endif
}
