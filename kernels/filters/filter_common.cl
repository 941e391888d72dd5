// What the filter kernels share.
//
// None of them knows the border rules. The host passes two tables: for each row and each column of the padded
// output, the row of the input buffer or the column that it reads, or OUTSIDE for the fill value.
//
// HAS_HEADROOM         whether the host scaled the weights down, so that sums of large floats stay finite
// CHANNELS_WITH_ALPHA  where not 0, the last of that many channels is replaced later, and is not tallied

#define OUTSIDE -1

typedef struct {
    int height, width;
    float fill;
    // The result is sum * scale + offset.
    float scale, offset;
    // The weight of the input element itself.
    float center;
} Filter;

// Layouts with h directly before w are planes of contiguous rows, in which pixels are `step` elements apart.
typedef struct {
    int step;
    int row_length;
    int in_rows, out_rows;
    int rows_per_item;
    // How many planes lie between one channel and the next; 0 where a row holds them all.
    int planes_per_channel;
    // The elements between one channel and the next, where a row holds them all.
    int channel_step;
} Planes;

INLINE float8 finish(float8 sums, Filter filter) {
    return HAS_HEADROOM ? scale_up(sums, filter.scale, filter.offset)
                        : MAD(sums, (float8)filter.scale, (float8)filter.offset);
}

#define PREFETCHED_ROWS 6

// For a work-item that walks down from `top` to the row `last`, and has come to `row`. Its registers hold too
// few rows to cover the wait for memory.
INLINE void prefetch_below(const __global IN* top, int row, int last, Planes planes) {
    prefetch_line(top + (index_t)min(row + PREFETCHED_ROWS, last) * planes.row_length);
}

// The lanes to tally, of `count` elements from `first` on in a row of this work-item's plane.
INLINE int8 tallied_lanes(int first, int count, Planes planes) {
#if CHANNELS_WITH_ALPHA > 0
    const int8 channel = planes.planes_per_channel > 0 ? (int8)(get_global_id(2) / planes.planes_per_channel)
                                                       : (first + LANES) / planes.channel_step;
    return (LANES < count) & (channel % CHANNELS_WITH_ALPHA != CHANNELS_WITH_ALPHA - 1);
#else
    return LANES < count;
#endif
}

// Element `index` of the padded row, counted from the start of the padding.
INLINE float padded_element(const __global IN* row, const __global int* columns, int index, int step,
                            float fill) {
    const int column = columns[index / step];
    return column == OUTSIDE ? fill : TO_FLOAT(IN)(row[column * step + index % step]);
}

// Adds the input elements at `from` to eight sums, of which the first `count` are wanted.
INLINE float8 add_center(float8 sums, const __global IN* from, int count, Filter filter) {
    const int8 lanes = min(LANES, (int8)(count - 1));
    return count <= 0 ? sums
                      : MAD(TO_FLOAT8(IN)(count >= 8 ? vload8(0, from) : GATHER8(IN, from, lanes)),
                            filter.center, sums);
}

// Stores the first `count` lanes.
INLINE void store_lanes(VECTOR(OUT) value, __global OUT* to, int count) {
    OUT lanes[8];
    vstore8(value, 0, lanes);
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        if (lane < count) {
            to[lane] = lanes[lane];
        }
    }
}

// Scales eight sums and stores the first `count`. ALIGNED says whether rows start on whole vectors.
#ifdef ALIGNED
INLINE void store_results(float8 sums, __global OUT* to, int count, Filter filter) {
    const VECTOR(OUT) results = FROM_FLOAT8(OUT)(finish(sums, filter));
    if (count < 8) {
        store_lanes(results, to, ALIGNED ? 0 : count);
    } else if (ALIGNED) {
        STORE_ALIGNED8(OUT)(results, to);
    } else {
        store_unaligned(results, to);
    }
}
#endif
