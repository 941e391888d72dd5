// For GPUs and rank-one kernels of any size. A group filters a strip of ROWS rows down into local memory, and
// from there across. Both passes slide a window of registers along eight taps at a time.
//
// STEP   the elements from one pixel to the next
// FILLS  whether the tables can hold OUTSIDE

#define ROWS 8
// What one work-item computes in the second pass.
#define RUN 16

INLINE float4 load_inner(const __global IN* from) {
    uint words[2 * BYTES(IN) + 1] = {0};
    load_covering(words, from, BYTES(IN));
    return floats_at(words, 0, BYTES(IN) == 4 ? 0 : bytes_past_word(from)).lo;
}

// `places` are four elements of the row, which are neighbours if `is_inner`.
INLINE float4 load_four(const __global IN* in, int row, int4 places, bool is_inner, Filter filter,
                        Planes planes) {
    const __global IN* line = in + (index_t)(FILLS ? max(row, 0) : row) * planes.row_length;
    float4 values;
    if (is_inner) {
        values = load_inner(line + places.s0);
    } else {
        const int8 safe = max(places, (int4)0).s01230123;
        values = places < 0 ? filter.fill : TO_FLOAT8(IN)(GATHER8(IN, line, safe)).lo;
    }
    return FILLS && row == OUTSIDE ? filter.fill : values;
}

INLINE void filter_down(__local float* to, int pitch, const __global IN* in, const __global int* rows,
                        int4 places, bool is_inner, const __global float* taps, Filter filter,
                        Planes planes) {
    float4 sums[ROWS] = {(float4)0.0f};
    float4 window[ROWS + 7];
#pragma unroll
    for (int i = 0; i < ROWS - 1; ++i) {
        window[i] = load_four(in, rows[i], places, is_inner, filter, planes);
    }
    for (int first = 0; first < filter.height; first += 8) {
#pragma unroll
        for (int i = ROWS - 1; i < ROWS + 7; ++i) {
            window[i] = load_four(in, rows[first + i], places, is_inner, filter, planes);
        }
#pragma unroll
        for (int tap = 0; tap < 8; ++tap) {
            // A spare tap of weight 0 would still spread an infinity.
            const float4 weight = taps[first + tap];
            if (first + tap < filter.height) {
#pragma unroll
                for (int y = 0; y < ROWS; ++y) {
                    sums[y] = MAD(window[y + tap], weight, sums[y]);
                }
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS - 1; ++i) {
            window[i] = window[i + 8];
        }
    }
#pragma unroll
    for (int y = 0; y < ROWS; ++y) {
        *(__local float4*)(to + y * pitch) = sums[y];
    }
}

INLINE void filter_across(float* sums, const __local float4* line, const __global float* taps, int count) {
    float window[RUN + 8 * STEP];
#pragma unroll
    for (int i = 0; i < RUN / 4; ++i) {
        vstore4(line[i], i, window);
    }
    for (int first = 0; first < count; first += 8, line += 2 * STEP) {
#pragma unroll
        for (int i = RUN / 4; i < RUN / 4 + 2 * STEP; ++i) {
            vstore4(line[i], i, window);
        }
#pragma unroll
        for (int tap = 0; tap < 8; ++tap) {
            const float weight = taps[first + tap];
            if (first + tap < count) {
#pragma unroll
                for (int i = 0; i < RUN; ++i) {
                    sums[i] = MAD(window[i + tap * STEP], weight, sums[i]);
                }
            }
        }
#pragma unroll
        for (int i = 0; i < RUN; ++i) {
            window[i] = window[i + 8 * STEP];
        }
    }
}

// The host pads `rows` and both lists of taps, so that whole eights can be read.
__kernel void filter_separable(const __global IN* restrict in, __global OUT* restrict out,
                               const __global int* restrict rows, const __global int* restrict columns,
                               const __global float8* restrict column_taps,
                               const __global float8* restrict row_taps, Filter filter, Planes planes,
                               int strip, int pitch, __local float4* lines COUNTERS_PARAMETER) {
    const int first = get_group_id(0) * strip;
    const int length = min(strip, planes.row_length - first);
    const int padded_length = length + (filter.width - 1) * STEP;
    const int top = get_group_id(1) * ROWS;
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length;
    out += ((index_t)get_global_id(2) * planes.out_rows + top) * planes.row_length + first;

    for (int x = 4 * get_local_id(0); x < padded_length; x += 4 * get_local_size(0)) {
        const int start = first + x - filter.width / 2 * STEP;
        __local float* to = (__local float*)lines + x;
        if (start >= 0 && start + 4 <= planes.row_length) {
            filter_down(to, pitch, in, rows + top, start, true, (const __global float*)column_taps, filter,
                        planes);
        } else {
            const int4 index = first + min(x + LANES.lo, (int4)(padded_length - 1));
            const int8 pixel = (index / STEP).s01230123;
            const int4 column = GATHER8(s32, columns, pixel).lo;
            const int4 places = column == OUTSIDE ? OUTSIDE : column * STEP + index % STEP;
            filter_down(to, pitch, in, rows + top, places, false, (const __global float*)column_taps, filter,
                        planes);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Neighbouring work-items take different rows, which the pitch puts into different banks.
    const int y = get_local_id(0) % ROWS;
    DECLARE_TALLIES;
    for (int x = get_local_id(0) / ROWS * RUN; x < length && top + y < planes.out_rows;
         x += get_local_size(0) / ROWS * RUN) {
        float sums[RUN] = {0.0f};
        filter_across(sums, lines + (y * pitch + x) / 4, (const __global float*)row_taps, filter.width);
#pragma unroll
        for (int i = 0; i < RUN / 8; ++i) {
            const __global IN* center =
                in + (index_t)rows[top + y + filter.height / 2] * planes.row_length + first + x + 8 * i;
            const float8 eight = ADDS_CENTER ? add_center(vload8(i, sums), center, length - x - 8 * i, filter)
                                             : vload8(i, sums);
            TALLY_RESULTS(finish(eight, filter),
                          tallied_lanes(first + x + 8 * i, length - x - 8 * i, planes));
            store_results(eight, out + (index_t)y * planes.row_length + x + 8 * i, length - x - 8 * i,
                          filter);
        }
    }
    SUBMIT_TALLIES;
}
