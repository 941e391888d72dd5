// Resizes a pixel at a time, in any layout.

__kernel void resize(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                     const __global Tap* restrict rows, const __global Tap* restrict columns, int taps_down,
                     int taps_across) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    rows += (index_t)row.y * TAPS_DOWN;
    FOR_EACH_COLUMN(x, target) {
        FOR_EACH_FOUR(c) {
            Sum sum = 0;
#pragma unroll 4
            for (int i = 0; i < TAPS_DOWN; ++i) {
                const Tap down = rows[i];
                const __global IN* line = in + index_in(source, row.n, 0, down.index, 0);
                Sum line_sum = 0;
#pragma unroll 4
                for (int j = 0; j < TAPS_ACROSS; ++j) {
                    const Tap across = columns[(index_t)x * TAPS_ACROSS + j];
                    const Sum value =
                        WIDEN(load_four(line + across.index * (index_t)source.stride.w, c, source));
                    line_sum = ADD_TAP(line_sum, value, across.weight);
                }
                sum = ADD_ROW(sum, line_sum, down.weight);
            }
            store_four(FINISH(sum), out + index_in(target, row.n, 0, row.y, x), c, target);
        }
    }
}
