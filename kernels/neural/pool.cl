// Pools a pixel at a time, in any layout and with any padding.

__kernel void pool(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                   Pool pool) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int top = max(row.y * pool.stride_y - pool.top, 0);
    const int bottom = min(row.y * pool.stride_y - pool.top + pool.height, source.whole.h);
    FOR_EACH_COLUMN(column, target) {
        const int left = max(column * pool.stride_x - pool.left, 0);
        const int right = min(column * pool.stride_x - pool.left + pool.width, source.whole.w);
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
#if KIND == AVERAGE
            const float count = (float)counted_rows(pool, row.y * pool.stride_y - pool.top) *
                                counted_columns(pool, column * pool.stride_x - pool.left);
            pooled = average_of(pooled, count, pool.shrink);
#endif
            store_four(NARROW(pooled), out + index_in(target, row.n, 0, row.y, column), c, target);
        }
    }
}
