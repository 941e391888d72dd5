// Runs one or more per-element steps over a flat buffer, eight elements at a time.
//
// IN, OUT             the element types at the two ends
// APPLY_STEPS         an expression that takes `value` through the steps, given `channels`, `constants` and,
//                     for checks, `tallies` and the `wanted` lanes
// CHANNELS            how many channels differ; 1 where the steps treat them all alike
// CHANNELS_INNERMOST  whether neighbouring elements belong to different channels
// SPREAD              where not 1, each input element feeds this many output channels
// GROUP, VECTORS      work-items in a group, and vectors for each of them

// Where eight neighbouring elements lie among the channels, which take turns in runs of equal length.
typedef struct {
    int first;
    index_t place_in_run;
    index_t run;
} Channels;

INLINE Channels channels_at(index_t index, index_t run) {
    const index_t turn = CHANNELS_INNERMOST ? index : index / run;
    const Channels channels = {turn % CHANNELS, index - turn * run, run};
    return channels;
}

// The host repeats `values` for seven entries past the last channel, so that no index here wraps around.
INLINE uint8 per_channel(const CONSTANTS uint* values, Channels channels) {
    if (CHANNELS == 1) {
        return values[0];
    }
    values += channels.first;
    if (CHANNELS_INNERMOST) {
        return vload8(0, values);
    }
    const index_t left = channels.run - channels.place_in_run;
    if (left >= 8) {
        return values[0];
    }
    const int8 past = LANES - (int)left;
    const int8 turns = past < 0 ? 0 : 1 + max(past, (int8)0) / (int)min(channels.run, (index_t)8);
    return GATHER8(u32, values, turns);
}

INLINE VECTOR(IN) load_singly(const __global IN* in, index_t first, index_t count, index_t run) {
    IN lanes[8];
    for (int lane = 0; lane < 8; ++lane) {
        const index_t index = min(first + lane, count - 1);
        lanes[lane] = in[SPREAD == 1 ? index : index / (run * SPREAD) * run + index % run];
    }
    return vload8(0, lanes);
}

INLINE void store_singly(VECTOR(OUT) value, __global OUT* out, index_t first, index_t count) {
    OUT lanes[8];
    vstore8(value, 0, lanes);
    for (int lane = 0; lane < 8 && first + lane < count; ++lane) {
        out[first + lane] = lanes[lane];
    }
}

#define STRIDE (GROUP * 8)
// A GPU needs several loads in flight before the first is used. A CPU prefetches instead.
// It takes three vectors of RGB at a time, which then each start at a fixed channel.
#define TAKES_TRIPLES (GROUP == 1 && CHANNELS == 3 && CHANNELS_INNERMOST && VECTORS % 3 == 0)
#define BURST (TAKES_TRIPLES ? 3 : GROUP == 1 ? 1 : VECTORS)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void elementwise(
    const __global IN* restrict in, __global OUT* restrict out, const __global uint* restrict all_constants,
    long element_count, long channel_run COUNTERS_PARAMETER) {
    STAGE_CONSTANTS(constants, all_constants);
    DECLARE_TALLIES;
    const index_t count = element_count;
    const index_t run = channel_run;
    const index_t first = (index_t)get_group_id(0) * (STRIDE * VECTORS) + (index_t)get_local_id(0) * 8;

    if (SPREAD > 1 || first + (VECTORS - 1) * STRIDE + 8 > count) {
        for (index_t at = first; at < min(count, first + VECTORS * STRIDE); at += STRIDE) {
            const VECTOR(IN) value = load_singly(in, at, count, run);
            const Channels channels = channels_at(at, run);
            const int8 wanted = LANES < (int)min(count - at, (index_t)8);
            store_singly(APPLY_STEPS, out, at, count);
        }
        SUBMIT_TALLIES;
        return;
    }

    // Where all of this work-item's vectors start at one channel, per-channel values are read only once.
    const bool is_in_phase = CHANNELS_INNERMOST && STRIDE % CHANNELS == 0;
    const int8 wanted = -1;
    for (int burst = 0; burst < VECTORS; burst += BURST) {
        keep_streaming(in + first + burst * STRIDE, 1);
        VECTOR(IN) values[BURST];
#pragma unroll
        for (int i = 0; i < BURST; ++i) {
            values[i] = LOAD_ALIGNED8(IN)(in + first + (burst + i) * STRIDE);
        }
#pragma unroll
        for (int i = 0; i < BURST; ++i) {
            const index_t at = first + (burst + i) * STRIDE;
            const VECTOR(IN) value = values[i];
            const Channels channels = channels_at(is_in_phase ? first : TAKES_TRIPLES ? i * STRIDE : at, run);
            STORE_ALIGNED8(OUT)(APPLY_STEPS, out + at);
        }
    }
    SUBMIT_TALLIES;
}
