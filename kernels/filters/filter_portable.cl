// Any layout and any kernel size, one pixel at a time.
//
// CENTER  the type of `centers`, the step's own input, which lies as `in` does but differs in a second pass

__kernel void filter_portable(const __global IN* in, __global OUT* restrict out, Tile source, Tile target,
                              const __global int* restrict rows, const __global int* restrict columns,
                              const __global float* restrict weights, Filter filter,
                              const __global CENTER* centers COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    DECLARE_TALLIES;
    FOR_EACH_COLUMN(x, target) {
        for (int c = 0; c < target.size.c; ++c) {
            const __global IN* plane = in + index_in(source, row.n, c, source.origin.h, 0);
            float sum = 0.0f;
            for (int ky = 0; ky < filter.height; ++ky) {
                const int from_y = rows[row.y - target.origin.h + ky];
                for (int kx = 0; kx < filter.width; ++kx) {
                    const int from_x = columns[x + kx];
                    const index_t index =
                        from_y * (index_t)source.stride.h + from_x * (index_t)source.stride.w;
                    const bool is_outside = from_y == OUTSIDE || from_x == OUTSIDE;
                    const float value = is_outside ? filter.fill : TO_FLOAT(IN)(plane[index]);
                    sum = MAD(value, weights[ky * filter.width + kx], sum);
                }
            }
            if (filter.center != 0.0f) {
                sum =
                    MAD(TO_FLOAT(CENTER)(centers[index_in(source, row.n, c, row.y, x)]), filter.center, sum);
            }
            const float8 result = finish(sum, filter);
            TALLY_RESULTS(result, LANES < (c == CHANNELS_WITH_ALPHA - 1 ? 0 : 1));
            out[index_in(target, row.n, c, row.y, x)] = FROM_FLOAT(OUT)(result.s0);
        }
    }
    SUBMIT_TALLIES;
}
