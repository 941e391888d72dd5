// KIND is MAX, MIN or AVERAGE. Integers are compared as they are, since a float would round the wide ones.

// A large window takes two passes: one that only POOLS_COLUMNS, and one that only POOLS_ROWS.

#define MAX 0
#define MIN 1
#define AVERAGE 2

#if IS_FLOAT || KIND == AVERAGE
typedef float8 Value;
#define WIDEN TO_FLOAT8(IN)
#define NARROW FROM_FLOAT8(OUT)
#else
typedef VECTOR(IN) Value;
#define WIDEN
#define NARROW
#endif

typedef struct {
    int height, width;
    int stride_y, stride_x;
    int top, left;
    // The rows and columns that count in an average: the input's, and perhaps the padding.
    int first_counted_y, first_counted_x;
    int end_counted_y, end_counted_x;
    // A power of two that keeps the sum of large floats finite.
    float shrink;
} Pool;

#define HAS_HEADROOM (KIND == AVERAGE && IS_FLOAT && BYTES(IN) == 4)

INLINE int counted_rows(Pool pool, int top) {
    return min(top + pool.height, pool.end_counted_y) - max(top, pool.first_counted_y);
}

INLINE int counted_columns(Pool pool, int left) {
    return min(left + pool.width, pool.end_counted_x) - max(left, pool.first_counted_x);
}

INLINE Value term_of(VECTOR(IN) element, float shrink) {
#if HAS_HEADROOM && POOLS_COLUMNS
    return element * shrink;
#else
    return WIDEN(element);
#endif
}

INLINE Value combine(Value pooled, Value value) {
    return KIND == AVERAGE                                                     ? pooled + value
           : (KIND == MAX ? value > pooled : value < pooled) || value != value ? value
                                                                               : pooled;
}

INLINE float8 average_of(float8 sum, float count, float shrink) {
    return HAS_HEADROOM ? scale_up(sum / count, 1.0f / shrink, 0.0f) : sum / count;
}
