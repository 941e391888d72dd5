// For CPUs. The input is padded f32 with its channels innermost, so there are no edges and no conversions. A
// panel of sums, PIXELS pixels by BLOCK output channels, stays in registers of WIDE floats.
//
//                    ┌─ WIDE ─┬─ WIDE ─┐
//                    │     weights     │
//           ┌─ tap ─┐├────────┼────────┤
//    PIXELS │ value ││  sums  │  sums  │
//           └───────┘└────────┴────────┘

typedef PASTE(float, WIDE) Register;
#define VECTORS (BLOCK / WIDE)

INLINE void sum_panel(Register sums[PIXELS][VECTORS], const __global float* in, const index_t* corners,
                      Tile source, const __global Register* weights, Convolution conv) {
    // Without dilation or groups, a row of the kernel is one run of the input.
    const bool is_one_run = conv.dilation_x == 1 && source.size.c == INPUTS;
    const int runs = is_one_run ? 1 : conv.width;
    const long length = is_one_run ? conv.width * INPUTS : INPUTS;
    const __global float* windows[PIXELS];
#pragma unroll
    for (int pixel = 0; pixel < PIXELS; ++pixel) {
        windows[pixel] = in + corners[pixel];
    }
    // With a loop for each axis of the kernel, the compiler would keep a pointer for each pixel in each loop.
    long row = 0;
    long start = 0;
    for (int run = 0, kx = 0; run < conv.height * runs; ++run) {
#pragma unroll 2
        for (long i = 0; i < length; ++i, weights += VECTORS) {
#pragma unroll
            for (int pixel = 0; pixel < PIXELS; ++pixel) {
                const Register value = windows[pixel][start + i];
#pragma unroll
                for (int v = 0; v < VECTORS; ++v) {
                    sums[pixel][v] = MAD(value, weights[v], sums[pixel][v]);
                }
            }
        }
        kx = kx + 1 < runs ? kx + 1 : 0;
        row += kx == 0 ? conv.dilation_y * source.stride.h : 0;
        start = row + kx * conv.dilation_x * source.stride.w;
    }
}

// For `count` pixels from number `first` on: where each one's window starts in the input, and its place in
// the output.
INLINE void locate_pixels(index_t* corners, index_t* places, index_t first, int count, Tile source,
                          Tile target, Convolution conv) {
    int n = first / target.size.w / target.size.h;
    int y = first / target.size.w % target.size.h;
    int x = first % target.size.w;
    const index_t step = conv.stride_x * source.stride.w;
    for (int i = 0; i < count; x = 0) {
        index_t corner = n * source.stride.n + y * conv.stride_y * source.stride.h + x * step;
        index_t place = n * target.stride.n + y * target.stride.h + x * target.stride.w;
        for (const int end = min(count, i + target.size.w - x); i < end; ++i) {
            corners[i] = corner;
            places[i] = place;
            corner += step;
            place += target.stride.w;
        }
        y = y + 1 < target.size.h ? y + 1 : 0;
        n += y == 0;
    }
    // The last panel's spare pixels are summed too, and then dropped.
    for (int i = count; i % PIXELS != 0; ++i) {
        corners[i] = 0;
        places[i] = 0;
    }
}

// A work-item takes `chunk` pixels, at most CHUNK, whose input stays in the cache while `blocks_each` blocks
// of weights go by.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void conv2d_panels(
    const __global float* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global Register* restrict weights, const __global float8* restrict bias, Convolution conv,
    int chunk, int blocks, int blocks_each EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    const index_t first = (index_t)get_global_id(0) * chunk;
    const int count = min((index_t)chunk, (index_t)target.size.n * target.size.h * target.size.w - first);
    index_t corners[CHUNK];
    index_t places[CHUNK];
    locate_pixels(corners, places, first, count, source, target, conv);

    const int first_block = get_global_id(1) * blocks_each;
    for (int index = first_block; index < min(blocks, first_block + blocks_each); ++index) {
        const Block block = block_at(index, conv);
        const __global Register* taps = weights + (size_t)index * conv.height * conv.width * INPUTS * VECTORS;
        for (int start = 0; start < count; start += PIXELS) {
#pragma unroll
            for (int pixel = 0; CHANNELS_INNERMOST && pixel < PIXELS; ++pixel) {
                fetch_ahead(out + places[start + pixel] + channels_before(target) + block.first_output,
                            BLOCK * sizeof(OUT));
            }
            Register sums[PIXELS][VECTORS] = {{(Register)0.0f}};
            sum_panel(sums, in + block.first_input, corners + start, source, taps, conv);
            // From this copy in memory, one piece of code can finish every pixel.
            Register panel[PIXELS * VECTORS];
#pragma unroll
            for (int i = 0; i < PIXELS * VECTORS; ++i) {
                panel[i] = sums[i / VECTORS][i % VECTORS];
            }
            for (int v = 0; 8 * v < block.outputs; ++v) {
                const int channel = block.first_output + 8 * v;
                const index_t offset = channel * (CHANNELS_INNERMOST ? 1 : (index_t)target.stride.c);
                const int left = OUTPUT_MULTIPLE == 8 ? 8 : block.outputs - 8 * v;
                const float8 biases = bias[index * (BLOCK / 8) + v];
                for (int pixel = 0; pixel < min(PIXELS, count - start); ++pixel) {
                    const index_t place = places[start + pixel] + offset;
                    const VECTOR(OUT) result =
                        finish(((const float8*)panel)[pixel * (BLOCK / 8) + v], biases, conv);
                    store_channels(EPILOGUE(result, place, channel, left), out + place, target, left);
                }
            }
        }
    }
    SUBMIT_TALLIES;
}
