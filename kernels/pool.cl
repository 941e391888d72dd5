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
            Value pooled = KIND == AVERAGE ? (Value)0 : WIDEN(load_four(corner, c, source));
            if (bottom - top == 2 && right - left == 2) {
                // The usual window, without the cost of two loops.
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    pooled = combine(pooled, WIDEN(load_four(corner + i / 2 * (index_t)source.stride.h +
                                                                 i % 2 * (index_t)source.stride.w,
                                                             c, source)));
                }
            } else {
                for (int y = 0; y < bottom - top; ++y) {
                    for (int x = 0; x < right - left; ++x) {
                        pooled = combine(pooled, WIDEN(load_four(corner + y * (index_t)source.stride.h +
                                                                     x * (index_t)source.stride.w,
                                                                 c, source)));
                    }
                }
            }
#if KIND == AVERAGE
            pooled /= pool.counts_padding ? (float)pool.height * pool.width
                                          : (float)(bottom - top) * (right - left);
#endif
            store_four(NARROW(pooled), out + index_in(target, row.n, 0, row.y, column), c, target);
        }
    }
}
