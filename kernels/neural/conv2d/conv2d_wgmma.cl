// Implicit GEMM on Hopper's wgmma, as a persistent, warp-specialised pipeline. A work-group takes one tile of
// BLOCK output channels by TILE_PIXELS pixels after another. Its last warpgroup only loads: three warps fill
// a ring with pixels, and one fills a ring with weights. Each other warpgroup, a consumer, sums 64 channels
// by PRODUCT_WIDTH pixels. Pixels are the product's columns because wgmma offers those in many widths.
//
//                           pixel ring: a line of SLICE input channels for each pixel
//                           ┌─────────────── TILE_PIXELS ───────────────┬─ halo ─┐
//     weight ring           └───────────────────────────────────────────┴────────┘
//     ┌─── SLICE ───┐       ┌─── PRODUCT_WIDTH ───┬─────────────────────┐
//     │ of one tap  │ BLOCK │     consumer 0      │     consumer 1      │   or one above the other
//     └─────────────┘       └─────────────────────┴─────────────────────┘
//
// HAS_HALO       1 where one stage of pixels serves every tap: each tap reads the same lines from a later
//                start. That needs strides and dilations of 1. With 0, each tap gathers a stage of its own.
// PITCH          The input's channels, which are innermost: a multiple of 4, with zeros past INPUTS.
// SLICE          The input channels in a line: a multiple of 16, up to 64.
// SLICE_LINES    The lines in a slice of pixels: the tile's and the halo's.
// STAGE_SLICES   The slices in a stage of either ring; 1 with a halo. The products of a small tile take less
//                time than a wait for a stage does, so it takes several slices after each wait.
// PIXEL_STAGES, WEIGHT_STAGES  The lengths of the two rings.
//
// A step multiplies one slice of one tap. With a halo the taps change fastest, and otherwise the slices do.
// The host stores each block's weights in the order of the steps, already swizzled.

#define CONSUMERS_DOWN (BLOCK / 64)
#define CONSUMERS (CONSUMERS_DOWN * TILE_PIXELS / PRODUCT_WIDTH)
#define PIXEL_LOADERS 96

#define TAPS (HEIGHT * WIDTH)
#define TAPS_PER_STAGE (HAS_HALO ? TAPS : 1)
#define SLICES ((INPUTS + SLICE - 1) / SLICE)
#define STEPS (SLICES * TAPS)

#define PIXEL_STAGE_BYTES (STAGE_SLICES * SLICE_LINES * LINE_BYTES)
#define WEIGHT_STAGE_BYTES (STAGE_SLICES * BLOCK * LINE_BYTES)

// The order in which tiles take the pixels: image after image, in upright strips, row after row. With a halo,
// a strip has spare columns and rows, so that a tap is the same number of positions away from every pixel.
// The sums at spare positions are thrown away.
//
//      0  1  2  3  ·        With `columns` = 5, position p reads tap (ky, kx) from line p + 5·ky + kx.
//      5  6  7  8  ·
//      ·  ·  ·  ·  ·
typedef struct {
    Divisor columns, rows, strips;
    int strip_width;
    int tiles;
} Raster;

typedef struct {
    int n, y, x;
    bool is_spare;
} Position;

INLINE Position position_at(uint index, Raster raster, Tile target) {
    const int column = take_remainder(&index, raster.columns);
    const int row = take_remainder(&index, raster.rows);
    const int x = take_remainder(&index, raster.strips) * raster.strip_width + column;
    const Position position = {
        target.origin.n + index, target.origin.h + row, x,
        column >= raster.strip_width || x >= target.size.w || row >= target.size.h || index >= target.size.n};
    return position;
}

#define FOR_EACH_TILE(tile, raster) \
    for (uint tile = get_group_id(0); tile < (raster).tiles; tile += get_num_groups(0))

INLINE uint first_position_of(uint tile) {
    return tile / BLOCKS_PER_GROUP * TILE_PIXELS;
}

#define LOADING_PASSES ((8 * SLICE_LINES + PIXEL_LOADERS - 1) / PIXEL_LOADERS)
#define LOADING_ROUNDS ((LOADING_PASSES + 7) / 8)

// Where in the input a tap of a position is, or -1 for a zero of the padding.
INLINE int source_of(Position position, int tap, Tile source, Convolution conv) {
    const int y = position.y * conv.stride_y - conv.top + tap / WIDTH * conv.dilation_y;
    const int x = position.x * conv.stride_x - conv.left + tap % WIDTH * conv.dilation_x;
    const bool is_inside = (uint)(position.n - source.origin.n) < source.size.n &
                           (uint)(y - source.origin.h) < source.size.h & (uint)x < source.size.w;
    return is_inside ? index_in(source, position.n, 0, y, x) : -1;
}

// A work-item moves its piece of a line in two copies where pixels are aligned to only 8 bytes.
#define COPY_BYTES (PITCH % 8 == 0 ? 16 : 8)

INLINE void copy_lines(uint buffer, uint item, const __global IN* in, const int* sources, uint slice) {
#pragma unroll
    for (int part = 0; part < 16; part += COPY_BYTES) {
        const uint byte = item % 8 * 16 + part;
        const uint channel = slice * SLICE + byte / 2;
        const bool has_channel =
            (SLICE == 64 || byte / 2 < SLICE) && (INPUTS % SLICE == 0 || channel < INPUTS);
#pragma unroll
        for (int pass = 0; pass < LOADING_PASSES; ++pass) {
            // The swizzle repeats every two passes, which leaves most of the address a constant.
            const uint place = place_in_lines(line_in_pass(item, PIXEL_LOADERS, pass % 2), byte) +
                               line_in_pass(0, PIXEL_LOADERS, pass - pass % 2) * LINE_BYTES;
            if (pass + 1 < LOADING_PASSES || line_in_pass(item, PIXEL_LOADERS, pass) < SLICE_LINES) {
                start_indexed_copy(buffer + place, in + channel, has_channel ? sources[pass] : -1,
                                   COPY_BYTES);
            }
        }
    }
}

INLINE void load_pixels(Ring ring, uint item, const __global IN* in, Tile source, Tile target,
                        Convolution conv, Raster raster) {
    FOR_EACH_TILE(tile, raster) {
        Position positions[LOADING_ROUNDS];
#pragma unroll
        for (int round = 0; round < LOADING_ROUNDS; ++round) {
            const uint line = line_in_pass(item, PIXEL_LOADERS, 8 * round + item % 8);
            positions[round] = position_at(first_position_of(tile) + line, raster, target);
        }
#pragma unroll 1
        for (uint tap = 0; tap < TAPS; tap += TAPS_PER_STAGE) {
            int sources[LOADING_PASSES];
#pragma unroll
            for (int pass = 0; pass < LOADING_PASSES; ++pass) {
                sources[pass] =
                    share_among_eight(source_of(positions[pass / 8], tap, source, conv), pass % 8);
            }
#pragma unroll 1
            for (uint slice = 0; slice < SLICES; slice += STAGE_SLICES) {
                await_free(ring);
#pragma unroll
                for (int i = 0; i < STAGE_SLICES; ++i) {
                    copy_lines(buffer_of(ring) + i * SLICE_LINES * LINE_BYTES, item, in, sources, slice + i);
                }
                arrive_after_copies(full_mbarrier(ring));
                advance(&ring);
            }
        }
    }
    close_batch_of_copies();
    AWAIT_ALL_BATCHES_BUT(0);
}

INLINE void load_weights(Ring ring, const __global uchar* weights, Raster raster) {
    FOR_EACH_TILE(tile, raster) {
        const __global uchar* from = weights + (size_t)(tile % BLOCKS_PER_GROUP) * STEPS * BLOCK * LINE_BYTES;
#pragma unroll 1
        for (int step = 0; step < STEPS; step += STAGE_SLICES, from += WEIGHT_STAGE_BYTES) {
            await_free(ring);
            start_bulk_copy(buffer_of(ring), from, WEIGHT_STAGE_BYTES, full_mbarrier(ring));
            advance(&ring);
        }
    }
}

// Starts the products of one stage of weights, `a`, with the pixels `b`. A matrix's description counts in
// pieces of 16 bytes, and a product takes two from each line.
INLINE void start_products(float* sums, ulong a, ulong b, bool adds) {
    open_batch_of_products();
#pragma unroll
    for (int slice = 0; slice < STAGE_SLICES; ++slice) {
#pragma unroll
        for (int piece = 0; piece < SLICE / 8; piece += 2) {
            start_product(sums, a + slice * BLOCK * 8 + piece, b + slice * SLICE_LINES * 8 + piece,
                          slice + piece > 0 || adds);
        }
    }
    close_batch_of_products();
}

// Sums a consumer's part of one tile. Each batch of products is queued before the one ahead of it is awaited,
// so that the tensor cores never idle. A stage is therefore released one batch after its use.
INLINE void multiply(float* sums, Ring* pixels, Ring* weights, uint first_pixel, uint first_channel,
                     Raster raster) {
    uint used_pixels = 0;
    uint used_weights = 0;
#pragma unroll 1
    for (int step = 0; step < STEPS; step += TAPS_PER_STAGE * STAGE_SLICES) {
        await_full(*pixels);
        show_copies_to_products();
#pragma unroll 9
        for (int tap = 0; tap < TAPS_PER_STAGE; ++tap) {
            const uint line = first_pixel + tap / WIDTH * raster.columns.value + tap % WIDTH;
            const ulong a = matrix_at(buffer_of(*weights) + first_channel * LINE_BYTES);
            const ulong b = matrix_at(buffer_of(*pixels) + line * LINE_BYTES);
            await_full(*weights);
            start_products(sums, a, b, tap > 0 || step > 0);
            await_earlier_products();
            if (tap > 0 || step > 0) {
                release(used_weights);
            }
            if (tap == 0 && step > 0) {
                release(used_pixels);
            }
            used_weights = free_mbarrier(*weights);
            advance(weights);
        }
        used_pixels = free_mbarrier(*pixels);
        advance(pixels);
    }
    await_all_products(sums);
    release(used_weights);
    release(used_pixels);
}

INLINE void consume(uint consumer, Ring pixels, Ring weights, __local uchar* turning, __global OUT* out,
                    Tile target, const __global float* bias, Convolution conv,
                    Raster raster CONTEXT_PARAMETERS) {
    const uint item = get_local_id(0);
    const uint first_pixel = consumer / CONSUMERS_DOWN * PRODUCT_WIDTH;
    const uint first_channel = consumer % CONSUMERS_DOWN * 64;
    float sums[SUMS] = {0.0f};
    FOR_EACH_TILE(tile, raster) {
        // The biases and the places come first, while the consumer would only wait for its pixels.
        const int channel = tile % BLOCKS_PER_GROUP * BLOCK + first_channel;
        const float2 biases = own_biases(bias + channel);
        int places[PLACES];
#pragma unroll
        for (int i = 0; i < PLACES; ++i) {
            const Position at =
                position_at(first_position_of(tile) + first_pixel + pixel_of_place(item, i), raster, target);
            places[i] = at.is_spare ? -1 : index_in(target, at.n, 0, at.y, at.x);
            if (!at.is_spare && channel < OUTPUTS) {
                const int place = places[i] + channel;
                OPERAND_PREFETCHES
            }
        }
        multiply(sums, &pixels, &weights, first_pixel, first_channel, raster);
        store_results(sums, biases, turning, places, out, channel, target, conv CONTEXT);
    }
}

typedef struct {
    uchar pixels[PIXEL_STAGES][PIXEL_STAGE_BYTES];
    uchar weights[WEIGHT_STAGES][WEIGHT_STAGE_BYTES];
    uchar turning[CONSUMERS][TURNING_BYTES];
    ulong2 pixel_mbarriers[PIXEL_STAGES];
    ulong2 weight_mbarriers[WEIGHT_STAGES];
} Buffers;

__kernel __attribute__((reqd_work_group_size(WARPGROUP, CONSUMERS + 1, 1))) void conv2d_wgmma(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uchar* restrict all_weights, const __global float* restrict bias, Convolution conv,
    Raster raster EPILOGUE_PARAMETERS) {
    __local Buffers buffers __attribute__((aligned(1024)));
    const Ring pixels = {local_address(buffers.pixels), local_address(buffers.pixel_mbarriers), PIXEL_STAGES,
                         PIXEL_STAGE_BYTES};
    const Ring weights = {local_address(buffers.weights), local_address(buffers.weight_mbarriers),
                          WEIGHT_STAGES, WEIGHT_STAGE_BYTES};
    const uint item = get_local_id(0);
    const uint warpgroup = uniform_in_warp(get_local_id(1));
    if (warpgroup == 0 && item == 0) {
        init_ring(pixels, PIXEL_LOADERS, 4 * CONSUMERS);
    } else if (warpgroup == 0 && item == 32) {
        init_ring(weights, 1, 4 * CONSUMERS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (warpgroup < CONSUMERS) {
        DECLARE_TALLIES;
        consume(warpgroup, pixels, weights, buffers.turning[warpgroup], out, target, bias, conv,
                raster CONTEXT);
        SUBMIT_TALLIES;
    } else if (item < PIXEL_LOADERS) {
        load_pixels(pixels, item, in, source, target, conv, raster);
    } else if (item == PIXEL_LOADERS) {
        load_weights(weights, all_weights, raster);
    }
}
