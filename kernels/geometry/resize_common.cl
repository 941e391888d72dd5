// What the resize kernels share. They sum the taps that the host has tabulated for each output row and each
// output column.
//
// TAPS_DOWN, TAPS_ACROSS  how many there are: a number, or the argument where a slider can change it
// ARITHMETIC              FLOATS, or the fixed point of Pillow (one axis at a time) or OpenCV's linear, on u8
// HEADROOM                what the host divided the weights by, so that sums of large floats stay finite

#define FLOATS 0
#define PILLOW 1
#define OPENCV 2

#if ARITHMETIC == FLOATS
typedef float Weight;
typedef float8 Sum;
#define WIDEN TO_FLOAT8(IN)
// A spare tap of weight 0 must not spread an infinity.
#define ADD_TAP(sum, value, weight) \
    (IS_FLOAT ? ((Sum)weight == 0.0f ? sum : MAD(value, (Sum)weight, sum)) : MAD(value, (Sum)weight, sum))
#define ADD_ROW ADD_TAP
#define UNCLIPPED(sum) (HEADROOM > 1 ? scale_up(sum, HEADROOM, 0.0f) : sum)
#define FINISH(sum) FROM_FLOAT8(OUT)(UNCLIPPED(sum))
#else
typedef int Weight;
typedef int8 Sum;
#define WIDEN convert_int8
#define ADD_TAP(sum, value, weight) (sum + value * weight)
#define SHIFT (ARITHMETIC == PILLOW ? 22 : 2)
#define ADD_ROW(sum, row, weight) (sum + (ARITHMETIC == PILLOW ? row * weight : (row >> 4) * weight >> 16))
#define ROUNDED(sum) ((sum + (1 << (SHIFT - 1))) >> SHIFT)
#define UNCLIPPED(sum) convert_float8(ROUNDED(sum))
// OpenCV's two weights are never negative, so their sum stays in range.
#define FINISH(sum) \
    convert_uchar8(ARITHMETIC == PILLOW ? clamp(ROUNDED(sum), (Sum)0, (Sum)255) : ROUNDED(sum))
#endif

typedef struct __attribute__((aligned(8))) {
    int index;
    Weight weight;
} Tap;
