// Resizes a pixel at a time, in any layout.
//
// BURST  how many pixels are read before the first is stored
// RUN    where not 0, a sum is set aside after that many taps, since a long one would lose its last terms

// Adds `sum` to `total` at the end of each run. What the total cannot hold stays in `sum`.
INLINE void set_aside(Sum* total, Sum* sum, int tap) {
#if RUN > 0
    if (tap % RUN == RUN - 1) {
        const Sum joined = *total + *sum;
        *sum = isfinite(joined) ? *sum - (joined - *total) : 0.0f;
        *total = joined;
    }
#endif
}

// `image` is at row 0, and `rows` and `columns` are the pixel's own taps.
INLINE Sum sum_taps(const __global IN* image, int c, Tile source, const __global Tap* rows,
                    const __global Tap* columns, int taps_down, int taps_across) {
    Sum sum = 0;
    Sum total = 0;
#pragma unroll 4
    for (int i = 0; i < TAPS_DOWN; ++i) {
        const Tap down = rows[i];
        const __global IN* line = image + down.index * (index_t)source.stride.h;
        Sum line_sum = 0;
        Sum line_total = 0;
#pragma unroll 4
        for (int j = 0; j < TAPS_ACROSS; ++j) {
            const Tap across = columns[j];
            const Sum value = WIDEN(load_four(line + across.index * (index_t)source.stride.w, c, source));
            line_sum = ADD_TAP(line_sum, value, across.weight);
            set_aside(&line_total, &line_sum, j);
        }
        line_sum = RUN > 0 ? line_total + line_sum : line_sum;
        sum = ADD_ROW(sum, line_sum, down.weight);
        set_aside(&total, &sum, i);
    }
    return RUN > 0 ? total + sum : sum;
}

__kernel void resize(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                     const __global Tap* restrict rows, const __global Tap* restrict columns, int taps_down,
                     int taps_across COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    in += index_in(source, row.n, 0, 0, 0);
    rows += (index_t)row.y * TAPS_DOWN;
    DECLARE_TALLIES;
    const int apart = get_global_size(0);
    for (int first = get_global_id(0); first < target.size.w; first += BURST * apart) {
        FOR_EACH_FOUR(c) {
            Sum sums[BURST];
#pragma unroll
            for (int i = 0; i < BURST; ++i) {
                const index_t x = min(first + i * apart, target.size.w - 1);
                sums[i] = sum_taps(in, c, source, rows, columns + x * TAPS_ACROSS, taps_down, taps_across);
            }
#pragma unroll
            for (int i = 0; i < BURST; ++i) {
                const int x = min(first + i * apart, target.size.w - 1);
                TALLY_RESULTS(UNCLIPPED(sums[i]),
                              LANES < (x == first + i * apart ? min(CHANNELS - c, 4) : 0));
                store_four(FINISH(sums[i]), out + index_in(target, row.n, 0, row.y, x), c, target);
            }
        }
    }
    SUBMIT_TALLIES;
}
