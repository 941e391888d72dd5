// Takes the three colours of eight pixels through CONVERT, as shares of `white`. Alpha passes.
//
// COLORS  how many of the results are kept
// ALPHA   whether alpha follows the colours
// The channels take turns in runs of `run` pixels, which is 1 where CHANNELS_INNERMOST.

#define INPUTS (3 + ALPHA)
#define OUTPUTS (COLORS + ALPHA)

INLINE index_t place_of(index_t pixel, int channel, int channels, index_t run) {
    return CHANNELS_INNERMOST ? pixel * channels + channel
                              : (pixel / run * channels + channel) * run + pixel % run;
}

__kernel void per_pixel(const __global IN* restrict in, __global OUT* restrict out,
                        const __global float* restrict data, long pixel_count, long channel_run,
                        float white) {
    const index_t count = pixel_count;
    const index_t run = channel_run;
    const index_t start = (index_t)get_global_id(0) * (8 * VECTORS);
    for (index_t first = start; first < min(count, start + 8 * VECTORS); first += 8) {
        const bool is_whole = first + 8 <= count && (CHANNELS_INNERMOST || first % run + 8 <= run);
        // A pixel's channels are neighbours here where they are in memory, and otherwise eight apart.
        IN inputs[8 * INPUTS];
        OUT outputs[8 * OUTPUTS];
#pragma unroll
        for (int i = 0; i < INPUTS; ++i) {
            if (is_whole) {
                vstore8(CHANNELS_INNERMOST ? LOAD_ALIGNED8(IN)(in + first * INPUTS + 8 * i)
                                           : vload8(0, in + place_of(first, i, INPUTS, run)),
                        i, inputs);
            }
        }
        if (!is_whole) {
#pragma unroll
            for (int i = 0; i < 8 * INPUTS; ++i) {
                inputs[i] = in[place_of(min(first + (CHANNELS_INNERMOST ? i / INPUTS : i % 8), count - 1),
                                        CHANNELS_INNERMOST ? i % INPUTS : i / 8, INPUTS, run)];
            }
        }

        float8 colors[3];
#pragma unroll
        for (int c = 0; c < 3; ++c) {
            const int8 places = CHANNELS_INNERMOST ? LANES * INPUTS + c : LANES + 8 * c;
            colors[c] = TO_FLOAT8(IN)(GATHER8(IN, inputs, places)) * (1.0f / white);
        }
        CONVERT(colors, data);

#pragma unroll
        for (int c = 0; c < OUTPUTS; ++c) {
            const int8 alphas = CHANNELS_INNERMOST ? LANES * INPUTS + INPUTS - 1 : LANES + 8 * (INPUTS - 1);
            OUT lanes[8];
            vstore8(
                c < COLORS ? FROM_FLOAT8(OUT)(colors[c < 3 ? c : 0] * white) : GATHER8(IN, inputs, alphas), 0,
                lanes);
#pragma unroll
            for (int lane = 0; lane < 8; ++lane) {
                outputs[CHANNELS_INNERMOST ? lane * OUTPUTS + c : 8 * c + lane] = lanes[lane];
            }
        }
#pragma unroll
        for (int i = 0; i < OUTPUTS; ++i) {
            if (is_whole && CHANNELS_INNERMOST) {
                STORE_ALIGNED8(OUT)(vload8(i, outputs), out + first * OUTPUTS + 8 * i);
            } else if (is_whole) {
                store_unaligned(vload8(i, outputs), out + place_of(first, i, OUTPUTS, run));
            }
        }
        if (!is_whole) {
#pragma unroll
            for (int i = 0; i < 8 * OUTPUTS; ++i) {
                const index_t pixel = first + (CHANNELS_INNERMOST ? i / OUTPUTS : i % 8);
                if (pixel < count) {
                    out[place_of(pixel, CHANNELS_INNERMOST ? i % OUTPUTS : i / 8, OUTPUTS, run)] = outputs[i];
                }
            }
        }
    }
}
