// Runs `of_window` on the SIDE × SIDE neighbourhoods of WIDE elements at a time. The file before this one
// defines that function, from `Values` to `Results`, and tallies the lanes that are wanted.
//
// The output is rows of `length` elements. Tables give the row and the column that stand for each padded one.

__kernel void window(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                     const __global int* restrict rows, const __global int* restrict columns, int length,
                     int row_count COUNTERS_PARAMETER) {
    if (get_global_id(1) >= row_count) {
        return;
    }
    const index_t start = (index_t)get_global_id(1) * length;
    const index_t step = source.stride.w;
    const bool is_one_line = step * source.size.w == length && source.stride.w < source.stride.h;
    in += (index_t)((uint)get_global_id(1) / target.size.h) * source.size.h * length;
    rows += (uint)get_global_id(1) % target.size.h;
    out += start;
    DECLARE_TALLIES;

    for (int first = get_global_id(0) * WIDE; first < length; first += get_global_size(0) * WIDE) {
        Values values[SIDE * SIDE];
        if (is_one_line && first >= SIDE / 2 * step && first + WIDE + SIDE / 2 * step <= length) {
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; ++i) {
                values[i] = LOAD_ANYWHERE(
                    WIDE, in + (index_t)rows[i / SIDE] * length + first + (i % SIDE - SIDE / 2) * step);
            }
            const Results results = of_window(values, tallies, -1);
            STORE_ANYWHERE(WIDE, results, out + first);
            continue;
        }
        for (int at = first; at < min(first + WIDE, length); ++at) {
            const int x = (start + at) / (index_t)target.stride.w % target.size.w;
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; ++i) {
                values[i] = in[(index_t)rows[i / SIDE] * length + at + (columns[x + i % SIDE] - x) * step];
            }
            out[at] = of_window(values, tallies, LANES < 1).s0;
        }
    }
    SUBMIT_TALLIES;
}
