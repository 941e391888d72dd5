// Sums the taps that the host has tabulated for each output row and each output column.
//
// TAPS_DOWN, TAPS_ACROSS  how many there are: a number, or the argument where a slider can change it
// ARITHMETIC              FLOATS, or the fixed point of Pillow (one axis at a time) or OpenCV's linear, on u8

#define FLOATS 0
#define PILLOW 1
#define OPENCV 2

#if ARITHMETIC == FLOATS
typedef float Weight;
typedef float4 Sum;
#define WIDEN(lanes) TO_FLOAT8(IN)(lanes).lo
// A spare tap of weight 0 must not spread an infinity.
#define ADD_TAP(sum, value, weight) (IS_FLOAT && weight == 0.0f ? sum : fma(value, (float4)weight, sum))
#define ADD_ROW ADD_TAP
#define FINISH(sum) FROM_FLOAT8(OUT)((float8)(sum, (float4)0.0f))
#else
typedef int Weight;
typedef int4 Sum;
#define WIDEN(lanes) convert_int4((lanes).lo)
#define ADD_TAP(sum, value, weight) (sum + value * weight)
#define SHIFT (ARITHMETIC == PILLOW ? 22 : 2)
#define ADD_ROW(sum, row, weight) (sum + (ARITHMETIC == PILLOW ? row * weight : (row >> 4) * weight >> 16))
#define FINISH(sum) convert_uchar4_sat((sum + (1 << (SHIFT - 1))) >> SHIFT).s01230123
#endif

typedef struct {
    int index;
    Weight weight;
} Tap;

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
