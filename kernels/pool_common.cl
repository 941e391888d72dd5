// KIND is MAX, MIN or AVERAGE. Integers are compared as they are, since a float would round the wide ones.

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
    int counts_padding;
} Pool;

INLINE Value combine(Value pooled, Value value) {
    return KIND == AVERAGE                                                     ? pooled + value
           : (KIND == MAX ? value > pooled : value < pooled) || value != value ? value
                                                                               : pooled;
}
