// Takes the three colours of eight pixels through CONVERT, as shares of `white`. Alpha passes.
//
// TAKES_LEVELS  where CONVERT takes and gives the stored values instead
// COLORS        how many of the results are kept
// ALPHA         whether alpha follows the colours
// The channels take turns in runs of `run` pixels, which is 1 where CHANNELS_INNERMOST.

#ifndef TAKES_LEVELS
#define TAKES_LEVELS 0
#endif
#define INPUTS (3 + ALPHA)
#define OUTPUTS (COLORS + ALPHA)

INLINE index_t place_of(index_t pixel, int channel, int channels, index_t run) {
    return CHANNELS_INNERMOST ? pixel * channels + channel
                              : (pixel / run * channels + channel) * run + pixel % run;
}

// Both sides hold eight pixels as memory does: interleaved where CHANNELS_INNERMOST, else a channel a vector.
INLINE void convert_pixels(VECTOR(OUT) * outputs, const VECTOR(IN) * inputs, const __global float* data,
                           float white, int8* tallies, int8 wanted) {
    const float unit = TAKES_LEVELS ? 1.0f : white;
    float8 channels[4];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        channels[c] =
            (CHANNELS_INNERMOST ? pick_channel(inputs, INPUTS, c) : TO_FLOAT8(IN)(inputs[c])) * (1.0f / unit);
    }
    CONVERT(channels, data);
#pragma unroll
    for (int c = 0; c < COLORS; ++c) {
        channels[c] *= unit;
        TALLY_RESULTS(channels[c], wanted);
    }
#if ALPHA
    channels[COLORS] = CHANNELS_INNERMOST ? pick_channel(inputs, INPUTS, 3) : TO_FLOAT8(IN)(inputs[3]);
#endif
    if (CHANNELS_INNERMOST) {
        interleave_channels(outputs, channels, OUTPUTS);
        return;
    }
#pragma unroll
    for (int c = 0; c < OUTPUTS; ++c) {
        outputs[c] = FROM_FLOAT8(OUT)(channels[c]);
    }
}

// For the eight pixels that the end of the buffer, or of a run, cuts through.
static __attribute__((noinline)) void convert_singly(const __global IN* in, __global OUT* out, index_t first,
                                                     index_t count, index_t run, const __global float* data,
                                                     float white, int8* tallies) {
    VECTOR(IN) inputs[INPUTS];
    VECTOR(OUT) outputs[OUTPUTS];
    for (int i = 0; i < 8 * INPUTS; ++i) {
        const index_t pixel = min(first + (CHANNELS_INNERMOST ? i / INPUTS : i % 8), count - 1);
        ((IN*)inputs)[i] = in[place_of(pixel, CHANNELS_INNERMOST ? i % INPUTS : i / 8, INPUTS, run)];
    }
    convert_pixels(outputs, inputs, data, white, tallies, LANES < (int)min(count - first, (index_t)8));
    for (int i = 0; i < 8 * OUTPUTS; ++i) {
        const index_t pixel = first + (CHANNELS_INNERMOST ? i / OUTPUTS : i % 8);
        if (pixel < count) {
            out[place_of(pixel, CHANNELS_INNERMOST ? i % OUTPUTS : i / 8, OUTPUTS, run)] = ((OUT*)outputs)[i];
        }
    }
}

__kernel void per_pixel(const __global IN* restrict in, __global OUT* restrict out,
                        const __global float* restrict data, long pixel_count, long channel_run,
                        float white COUNTERS_PARAMETER) {
    DECLARE_TALLIES;
    const index_t count = pixel_count;
    const index_t run = channel_run;
    const index_t start = (index_t)get_global_id(0) * (8 * VECTORS);
    const index_t end = min(count, start + 8 * VECTORS);
    index_t first = start;
    for (; first + 8 <= end; first += 8) {
        if (!CHANNELS_INNERMOST && first % run + 8 > run) {
            convert_singly(in, out, first, count, run, data, white, tallies);
            continue;
        }
        if (CHANNELS_INNERMOST) {
            keep_streaming(in + first * INPUTS, 8 * INPUTS * BYTES(IN));
            keep_streaming(out + first * OUTPUTS, 8 * OUTPUTS * BYTES(OUT));
        }
        VECTOR(IN) inputs[INPUTS];
        VECTOR(OUT) outputs[OUTPUTS];
#pragma unroll
        for (int i = 0; i < INPUTS; ++i) {
            inputs[i] = CHANNELS_INNERMOST ? LOAD_ALIGNED8(IN)(in + first * INPUTS + 8 * i)
                                           : LOAD_ANYWHERE(8, in + place_of(first, i, INPUTS, run));
        }
        convert_pixels(outputs, inputs, data, white, tallies, -1);
#pragma unroll
        for (int i = 0; i < OUTPUTS; ++i) {
            CHANNELS_INNERMOST ? STORE_ALIGNED8(OUT)(outputs[i], out + first * OUTPUTS + 8 * i)
                               : store_unaligned(outputs[i], out + place_of(first, i, OUTPUTS, run));
        }
    }
    if (first < end) {
        convert_singly(in, out, first, count, run, data, white, tallies);
    }
    SUBMIT_TALLIES;
}
