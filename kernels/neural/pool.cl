// Pools a pixel at a time, in any layout and with any padding.

__kernel void pool(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                   Pool pool) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int first_row = row.y * pool.stride_y - pool.top;
    const int top = POOLS_ROWS ? max(first_row, 0) : row.y;
    const int bottom = POOLS_ROWS ? min(first_row + pool.height, source.whole.h) : top + 1;
    FOR_EACH_COLUMN(column, target) {
        const int first_column = column * pool.stride_x - pool.left;
        const int left = POOLS_COLUMNS ? max(first_column, 0) : column;
        const int right = POOLS_COLUMNS ? min(first_column + pool.width, source.whole.w) : left + 1;
        const __global IN* corner = in + index_in(source, row.n, 0, top, left);
        FOR_EACH_FOUR(c) {
#define TERM(y, x)                                                                                          \
    term_of(load_four(corner + (y) * (index_t)source.stride.h + (x) * (index_t)source.stride.w, c, source), \
            pool.shrink)
            Value pooled = KIND == AVERAGE ? (Value)0 : TERM(0, 0);
            if (bottom - top == 2 && right - left == 2) {
                // The usual window, without the cost of two loops.
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    pooled = combine(pooled, TERM(i / 2, i % 2));
                }
            } else {
                // Row by row, since one long sum would lose the digits of its last terms.
                for (int y = 0; y < bottom - top; ++y) {
                    Value line = TERM(y, 0);
                    for (int x = 1; x < right - left; ++x) {
                        line = combine(line, TERM(y, x));
                    }
                    pooled = combine(pooled, line);
                }
            }
#if KIND == AVERAGE && POOLS_ROWS
            const float count = (float)counted_rows(pool, first_row) * counted_columns(pool, first_column);
            pooled = average_of(pooled, count, pool.shrink);
#endif
            store_four(NARROW(pooled), out + index_in(target, row.n, 0, row.y, column), c, target);
        }
    }
}
