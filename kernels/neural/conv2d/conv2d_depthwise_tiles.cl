// Depthwise convolution for GPUs, blocked in registers. A work-item holds the weights of two channels, and
// makes a tile of ROWS by COLUMNS outputs. It reads and converts each pixel of the tile's window once, for
// all the taps that use it, and stores a row as soon as that is whole.
//
//     ┌───────── WINDOW_WIDTH ─────────┐
//     │ ┌─ WIDTH ─┐                    │       ┌─ COLUMNS ─┐
//     │ │  taps   │ → STRIDE           │   →   │   sums    │ ROWS
//     │ └─────────┘                    │       └───────────┘
//     └────────────────────────────────┘
//
// Work-items take the channels first, so a warp reads whole lines, and then the tiles down a column. The host
// orders the weights by tap and then by channel.
//
// STREAMS  whether the input is too large to stay in the cache. It then gives way there to the output, which
//          the next layer reads

#define WINDOW_HEIGHT ((ROWS - 1) * STRIDE + HEIGHT)
#define WINDOW_WIDTH ((COLUMNS - 1) * STRIDE + WIDTH)

// Two channels as memory holds them.
#if BYTES(IN) == 2
typedef uint Pixel;
#else
typedef float2 Pixel;
#endif

INLINE float2 floats_of(Pixel pixel) {
#if BYTES(IN) == 4
    return pixel;
#elif defined(HAS_PTX)
    // The compiler would take each word apart and put it together again.
    float low, high;
    asm("{ .reg .b16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
        : "=f"(low), "=f"(high)
        : "r"(pixel));
    return (float2)(low, high);
#else
    return f16_to_float8(as_ushort8((uint4)pixel)).s01;
#endif
}

// Gives 0, and reads nothing, for a pixel outside the picture.
INLINE Pixel load_pixel(const __global IN* from, bool is_inside) {
#if STREAMS && defined(HAS_PTX) && BYTES(IN) == 2
    Pixel pixel = 0;
    asm volatile("{ .reg .pred inside; setp.ne.u32 inside, %2, 0; @inside ld.global.cs.u32 %0, [%1]; }"
                 : "+r"(pixel)
                 : "l"(from), "r"((uint)is_inside));
    return pixel;
#else
    return is_inside ? *(const __global Pixel*)from : (Pixel)0;
#endif
}

__kernel void conv2d_depthwise_tiles(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                                     Tile target, const __global float2* restrict all_weights,
                                     const __global float2* restrict bias, Convolution conv,
                                     Divisor tiles_down, Divisor tiles_across EPILOGUE_PARAMETERS) {
    const int channel = (uint)get_global_id(0) % BLOCKS_PER_GROUP * BLOCK;
    uint image = (uint)get_global_id(0) / BLOCKS_PER_GROUP;
    const int first_row = take_remainder(&image, tiles_down) * ROWS;
    const int first_column = take_remainder(&image, tiles_across) * COLUMNS;
    if (image >= target.size.n) {
        return;
    }
    const int n = target.origin.n + image;
    const int top = (target.origin.h + first_row) * STRIDE - conv.top;
    const int left = first_column * STRIDE - conv.left;

    // The rows of the buffer end where the picture does, or where no output that is wanted needs them.
    Pixel window[WINDOW_HEIGHT][WINDOW_WIDTH];
#pragma unroll
    for (int y = 0; y < WINDOW_HEIGHT; ++y) {
        const __global IN* row = in + index_in(source, n, 0, top + y, 0) + left * OUTPUTS + channel;
        const bool has_row = (uint)(top + y - source.origin.h) < source.size.h;
#pragma unroll
        for (int x = 0; x < WINDOW_WIDTH; ++x) {
            window[y][x] = load_pixel(row + x * OUTPUTS, has_row & (uint)(left + x) < source.size.w);
        }
    }
    float2 weights[HEIGHT * WIDTH];
#pragma unroll
    for (int tap = 0; tap < HEIGHT * WIDTH; ++tap) {
        weights[tap] = all_weights[channel / 2 + tap * BLOCKS_PER_GROUP];
    }
    const float2 biases = bias[channel / 2];

    DECLARE_TALLIES;
#pragma unroll
    for (int y = 0; y < ROWS; ++y) {
        const index_t row = index_in(target, n, 0, target.origin.h + first_row + y, 0) +
                            first_column * OUTPUT_PITCH + channels_before(target) + channel;
#pragma unroll
        for (int x = 0; x < COLUMNS; ++x) {
            float2 sum = biases;
#pragma unroll
            for (int tap = 0; tap < HEIGHT * WIDTH; ++tap) {
                sum = MAD(floats_of(window[y * STRIDE + tap / WIDTH][x * STRIDE + tap % WIDTH]), weights[tap],
                          sum);
            }
            const int count = first_row + y < target.size.h & first_column + x < target.size.w ? BLOCK : 0;
            const VECTOR(OUT) result = EPILOGUE(FROM_FLOAT8(OUT)(ACTIVATION(sum.s01010101, conv)),
                                                row + x * OUTPUT_PITCH, channel, count);
            if (count > 0) {
                store_two(result, out + row + x * OUTPUT_PITCH);
            }
        }
    }
    SUBMIT_TALLIES;
}
