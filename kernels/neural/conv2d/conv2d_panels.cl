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
    for (int ky = 0; ky < conv.height; ++ky) {
        for (int kx = 0; kx < runs; ++kx) {
            const __global float* tap =
                in + ky * conv.dilation_y * source.stride.h + kx * conv.dilation_x * source.stride.w;
#pragma unroll 2
            for (long i = 0; i < length; ++i, weights += VECTORS) {
#pragma unroll
                for (int pixel = 0; pixel < PIXELS; ++pixel) {
                    const Register value = tap[corners[pixel] + i];
#pragma unroll
                    for (int v = 0; v < VECTORS; ++v) {
                        sums[pixel][v] = MAD(value, weights[v], sums[pixel][v]);
                    }
                }
            }
        }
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
    int n = first / target.size.w / target.size.h;
    int y = first / target.size.w % target.size.h;
    int x = first % target.size.w;
    for (int i = 0; i < chunk; ++i) {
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
        const __global Register* taps = weights + (size_t)index * conv.height * conv.width * INPUTS * VECTORS;
        for (int start = 0; start < count; start += PIXELS) {
            Register sums[PIXELS][VECTORS] = {{(Register)0.0f}};
            sum_panel(sums, in + block.first_input, corners + start, source, taps, conv);
            // From this copy in memory, one piece of code can finish every pixel.
            Register panel[PIXELS * VECTORS];
#pragma unroll
            for (int i = 0; i < PIXELS * VECTORS; ++i) {
                panel[i] = sums[i / VECTORS][i % VECTORS];
            }
            for (int pixel = 0; pixel < min(PIXELS, count - start); ++pixel) {
                for (int first = 0; first < block.outputs; first += 8) {
                    const int channel = block.first_output + first;
                    const index_t place =
                        places[start + pixel] + channel * (CHANNELS_INNERMOST ? 1 : (index_t)target.stride.c);
                    const int left = OUTPUT_MULTIPLE == 8 ? 8 : block.outputs - first;
                    const VECTOR(OUT) result = finish(((const float8*)panel)[(pixel * BLOCK + first) / 8],
                                                      bias[(index * BLOCK + first) / 8], conv);
                    store_channels(EPILOGUE(result, place, channel, left), out + place, target, left);
                }
            }
        }
    }
    SUBMIT_TALLIES;
}
