// The layer as a matrix product on tensor cores. A group streams its pixels' taps and its weights, 64 taps at
// a time, through a ring of STAGES tiles in local memory, while each warp multiplies the tiles that have
// come.
//
// PITCH  a pixel's channels in the input, where they are innermost: a multiple of 4, with zeros past INPUTS

#define GROUP (32 * WARPS_ACROSS * WARPS_DOWN)
#define PIXELS (16 * ROW_TILES * WARPS_DOWN)
#define DEPTH_TILES ((HEIGHT * WIDTH * PITCH + 63) / 64)

// A tile has a line of 128 bytes for each pixel, and then as much for each output channel.
#define STAGE_BYTES (128 * (PIXELS + BLOCK))
#define COPY_BYTES (PITCH % 8 == 0 ? 16 : 8)
#define COPIES_IN_LINE (128 / COPY_BYTES)
#define LINES_APART (GROUP / COPIES_IN_LINE)
#define LINES_EACH (PIXELS / LINES_APART)

// Shuffles the 16-byte pieces of each line, so that the same piece of eight lines lies in different banks.
INLINE uint place_in_tile(uint line, uint byte) {
    return line * 128 + (byte ^ line % 8 * 16);
}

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

INLINE void copy_taps(uint stage, uint tile, uint item, const __global IN* in, const Corner* corners,
                      Tile source, Convolution conv) {
    const uint byte = item % COPIES_IN_LINE * COPY_BYTES;
    const uint tap = PITCH % 64 == 0 ? tile / (PITCH / 64) : (tile * 64 + byte / 2) / PITCH;
    const int channel = tile * 64 + byte / 2 - tap * PITCH;
    const int ky = tap / WIDTH;
    const int kx = tap % WIDTH;
    const uint bits = TAP_BITS(min(ky, HEIGHT), kx);
    const int offset =
        ky * conv.dilation_y * (int)source.stride.h + kx * conv.dilation_x * (int)source.stride.w + channel;
#pragma unroll
    for (int i = 0; i < LINES_EACH; ++i) {
        start_copy(stage + place_in_tile(item / COPIES_IN_LINE + i * LINES_APART, byte),
                   in + (corners[i].offset + offset), COPY_BYTES, (corners[i].inside & bits) == bits);
    }
}

INLINE void copy_weights(uint stage, uint tile, uint item, const __global uint4* weights) {
#pragma unroll
    for (int i = 0; i < 8 * BLOCK; i += GROUP) {
        if (8 * BLOCK % GROUP == 0 || i + item < 8 * BLOCK) {
            start_copy(stage + 128 * PIXELS + 16 * (i + item), weights + tile * 8 * BLOCK + item + i, 16,
                       true);
        }
    }
}

// This warp's operands for 16 of the tile's 64 taps.
INLINE void load_operands(uint4* pixels, uint4* weights, const __local uint4* stage, int step) {
    const uint lane = get_local_id(0) % 32;
    const uint first = local_address(stage) + place_in_tile(get_local_id(1) * 16 * ROW_TILES + lane % 16,
                                                            step * 32 + lane / 16 * 16);
#pragma unroll
    for (int i = 0; i < ROW_TILES; ++i) {
        pixels[i] = load_matrix(first + i * 16 * 128);
    }
#pragma unroll
    for (int i = 0; i < COLUMN_TILES / 2; ++i) {
        weights[i] = stage[8 * PIXELS + step * 2 * BLOCK +
                           ((uint)get_local_id(0) / 32 * (COLUMN_TILES / 2) + i) * 32 + lane];
    }
}

// Groups along the first dimension share their pixels, so that those are fetched from memory once.
__kernel __attribute__((reqd_work_group_size(32 * WARPS_ACROSS, WARPS_DOWN, 1))) void conv2d_tensor_gemm(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uint4* restrict weights, const __global float4* restrict bias, Convolution conv,
    Pixels pixels) {
    __local uint4 ring[STAGES][STAGE_BYTES / 16] __attribute__((aligned(128)));
    __local int places[PIXELS];
    const uint item = get_local_id(1) * 32 * WARPS_ACROSS + get_local_id(0);
    const int block = (uint)get_group_id(0) % BLOCKS_PER_GROUP;
    const int first_pixel = (uint)get_group_id(0) / BLOCKS_PER_GROUP * PIXELS;
    weights += block * DEPTH_TILES * 8 * BLOCK;
    copy_weights(local_address(ring[0]), 0, item, weights);

    // Until the first tile is done, the last stage is free to pass the corners round.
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
        corners[i] = all_corners[item / COPIES_IN_LINE + i * LINES_APART];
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
#pragma unroll
    for (int i = 0; i < 2 * ROW_TILES; ++i) {
        const int place = places[get_local_id(1) * 16 * ROW_TILES + i * 8 + get_local_id(0) % 32 / 4];
        if (place >= 0) {
            store_pixel(sums[i / 2], i % 2 == 1, out + place, first_channel, target, bias, conv);
        }
    }
}
