// Pools a pixel at a time, in any layout and with any padding.
//
// WHOLE_VECTORS  1 where a pixel's channels are aligned vectors. The work-items of a row then share those
// too.

#if WHOLE_VECTORS
#define LOAD_CHANNELS(pixel, first, tile) LOAD_ALIGNED8(IN)((pixel) + (first))
#else
#define LOAD_CHANNELS load_four
#endif

// The window of one output pixel, for the channels from `c` on.
INLINE VECTOR(OUT) pool_window(const __global IN* in, Tile source, Row row, int column, int c, Pool pool) {
    const int first_row = row.y * pool.stride_y - pool.top;
    const int top = POOLS_ROWS ? max(first_row, 0) : row.y;
    const int bottom = POOLS_ROWS ? min(first_row + pool.height, source.whole.h) : top + 1;
    const int first_column = column * pool.stride_x - pool.left;
    const int left = POOLS_COLUMNS ? max(first_column, 0) : column;
    const int right = POOLS_COLUMNS ? min(first_column + pool.width, source.whole.w) : left + 1;
    const __global IN* corner = in + index_in(source, row.n, 0, top, left);
#define TERM(y, x)                                                                                          \
    term_of(                                                                                                \
        LOAD_CHANNELS(corner + (y) * (index_t)source.stride.h + (x) * (index_t)source.stride.w, c, source), \
        pool.shrink)
    Value pooled = KIND == AVERAGE ? (Value)0 : TERM(0, 0);
    // The usual windows go without the cost of two loops.
    if (bottom - top == 2 && right - left == 2) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            pooled = combine(pooled, TERM(i / 2, i % 2));
        }
    } else if (WHOLE_VECTORS && bottom - top == 3 && right - left == 3) {
#pragma unroll
        for (int y = 0; y < 3; ++y) {
            pooled = combine(pooled, combine(combine(TERM(y, 0), TERM(y, 1)), TERM(y, 2)));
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
    return NARROW(pooled);
}

__kernel void pool(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                   Pool pool) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    out += index_in(target, row.n, 0, row.y, 0);
#if WHOLE_VECTORS
    for (index_t i = 8 * get_global_id(0); i < (index_t)target.size.w * CHANNELS;
         i += 8 * get_global_size(0)) {
        const int column = i / CHANNELS;
        const int c = i % CHANNELS;
        STORE_ALIGNED8(OUT)(pool_window(in, source, row, column, c, pool),
                            out + column * (index_t)target.stride.w + c);
    }
#else
    FOR_EACH_COLUMN(column, target) {
        FOR_EACH_FOUR(c) {
            store_four(pool_window(in, source, row, column, c, pool), out + column * (index_t)target.stride.w,
                       c, target);
        }
    }
#endif
}
