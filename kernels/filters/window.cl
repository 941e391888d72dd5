// Runs `of_window` on the SIDE × SIDE neighbourhoods of WIDE elements at a time. The file before this one
// defines that function, from `Values` to `Results`, and tallies the lanes that are wanted.
//
// The output is rows of `length` elements. Tables give the row and the column that stand for each padded one.

#if WIDE == 32
#define LOAD_VALUES(from) (*(const __global Values*)(from))
#else
#define LOAD_VALUES(from) LOAD_ANYWHERE(WIDE, from)
#endif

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
        // So wide a vector moves inwards at the ends of a row, and leaves only the margin to the loop below.
        const int margin = SIDE / 2 * step;
        const int inner = WIDE == 32 ? max(min(first, length - margin - WIDE), margin) : first;
        const bool is_inside =
            is_one_line && inner >= SIDE / 2 * step && inner + WIDE + SIDE / 2 * step <= length;
        if (is_inside) {
#pragma unroll
            for (int i = 0; i < SIDE * SIDE; ++i) {
                values[i] =
                    LOAD_VALUES(in + (index_t)rows[i / SIDE] * length + inner + (i % SIDE - SIDE / 2) * step);
            }
            const Results results = of_window(values, tallies, -1);
            STORE_ANYWHERE(WIDE, results, out + inner);
            if (inner == first) {
                continue;
            }
        }
        for (int at = first; at < min(first + WIDE, length); ++at) {
            if (is_inside && at >= inner && at < inner + WIDE) {
                continue;
            }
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
