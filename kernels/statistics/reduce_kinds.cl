// What each kind of reduction keeps of the values that it has seen, for eight reductions side by side.
//
// KIND    one of the four families below
// SOURCE  the type of the step's input, and RESULT that of its output
// WORDS   the 32-bit words of one partial result
// IS_FLOAT, IS_MEAN, IS_MINIMUM, WANTS_INDEX  which member of its family it is
//
// A `Running` takes up to CHUNK values in the quickest form, and then settles into `Partials`, which merge in
// a tree.

#define FLOAT_SUM 0
#define INTEGER_SUM 1
#define EXTREME 2
#define DEVIATION 3

typedef struct {
    uint8 word[WORDS];
} Partials;

typedef struct {
    // The pass reduces the middle axis of [outer, length, inner] in blocks of `depth`.
    long outer, length, inner, depth;
    // Row r of the buffer adds (first_row + r) * index_step to an argmax.
    long first_row, index_step;
    // How many values the whole step reduces to one.
    long total;
    // A power of two that keeps the sum of a mean from overflowing.
    float scale, unused;
} Pass;

#if KIND == FLOAT_SUM

// A compensated sum: the second word collects what each addition rounds away, by Knuth's TwoSum.
#define CHUNK 256
typedef Partials Running;

INLINE Partials partials_of(float8 sum, float8 lost) {
    const Partials partials = {{as_uint8(sum), as_uint8(lost)}};
    return partials;
}
#define SUM(partials) as_float8((partials).word[0])
#define LOST(partials) as_float8((partials).word[1])

INLINE Partials two_sum(float8 a, float8 b, float8 lost) {
    const float8 sum = a + b;
    const float8 b_in_sum = sum - a;
    return partials_of(sum, lost + ((a - (sum - b_in_sum)) + (b - b_in_sum)));
}
INLINE Running start_running(VECTOR(SOURCE) values, int8 index, Pass pass) {
    return partials_of(IS_MEAN ? TO_FLOAT8(SOURCE)(values) * pass.scale : TO_FLOAT8(SOURCE)(values), 0.0f);
}
INLINE Running run_on(Running running, VECTOR(SOURCE) values, int8 index, Pass pass) {
    return two_sum(SUM(running), SUM(start_running(values, index, pass)), LOST(running));
}
INLINE Partials settle(Running running) {
    return running;
}
INLINE Partials nothing(void) {
    return partials_of(0.0f, 0.0f);
}
INLINE Partials merge(Partials a, Partials b) {
    return two_sum(SUM(a), SUM(b), LOST(a) + LOST(b));
}
INLINE float8 finish(Partials partials, Pass pass) {
    // Beside an infinity, what was lost is NaN.
    const float8 sum = fabs(LOST(partials)) < INFINITY ? SUM(partials) + LOST(partials) : SUM(partials);
    return IS_MEAN ? sum / (pass.total * pass.scale) : sum;
}

#elif KIND == INTEGER_SUM

// Sums are exact: in one word where a float holds them too, and else in two.
#define CHUNK 64
#if BYTES(SOURCE) == 4
typedef long8 Running;
#define TO_RUNNING convert_long8
#else
typedef int8 Running;
#define TO_RUNNING convert_int8
#endif

#if WORDS == 1
#define SUM_OF(partials) as_int8((partials).word[0])
INLINE Partials partials_of(int8 sum) {
    const Partials partials = {{as_uint8(sum)}};
    return partials;
}
#define TO_SUM convert_int8
#else
#define SUM_OF(partials) upsample(as_int8((partials).word[1]), (partials).word[0])
INLINE Partials partials_of(long8 sum) {
    const Partials partials = {{convert_uint8(sum), convert_uint8(sum >> 32)}};
    return partials;
}
#define TO_SUM convert_long8
#endif

INLINE Running start_running(VECTOR(SOURCE) values, int8 index, Pass pass) {
    return TO_RUNNING(values);
}
INLINE Running run_on(Running sum, VECTOR(SOURCE) values, int8 index, Pass pass) {
#if defined(HAS_PTX) && PASTE(IS_BYTE_, SOURCE) && COLUMNS
    // A dot product picks a byte and adds it in one instruction. It slows the other kernels down.
    const uint2 words = as_uint2(values);
    int sums[8];
    vstore8(sum, 0, sums);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        asm("dp4a.u32.u32 %0, %1, %2, %0;"
            : "+r"(sums[i])
            : "r"(i < 4 ? words.s0 : words.s1), "r"(1U << i % 4 * 8));
    }
    return vload8(0, sums);
#else
    return sum + TO_RUNNING(values);
#endif
}
INLINE Partials settle(Running sum) {
    return partials_of(TO_SUM(sum));
}
INLINE Partials nothing(void) {
    return settle(0);
}
INLINE Partials merge(Partials a, Partials b) {
    return partials_of(SUM_OF(a) + SUM_OF(b));
}
INLINE float8 finish(Partials partials, Pass pass) {
#if IS_MEAN && WORDS == 2
    // The whole part is split off first, so that the mean of equal values is that value.
    const long8 sum = SUM_OF(partials);
    return convert_float8(sum / pass.total) + convert_float8(sum % pass.total) / (float)pass.total;
#elif IS_MEAN
    // One step of Newton's method makes the product with the reciprocal as good as a division, and far
    // quicker.
    const float8 sum = convert_float8(SUM_OF(partials));
    const float8 rough = sum * (1.0f / pass.total);
    return fma(fma(-rough, (float8)pass.total, sum), (float8)(1.0f / pass.total), rough);
#else
    return convert_float8(SUM_OF(partials));
#endif
}

#elif KIND == EXTREME

// Values become keys that order as signed integers do, with the wanted end and then NaN at the top.
#define CHUNK 4096
#define UNSIGNED_FLIP (BYTES(SOURCE) == 4 && (SOURCE) - 1 > 0 ? INT_MIN : 0)
#define MAGNITUDE_BITS (BYTES(SOURCE) == 4 ? 0x7FFFFFFF : 0x7FFF)
#define INFINITY_BITS (BYTES(SOURCE) == 4 ? 0x7F800000 : 0x7C00)
typedef Partials Running;

INLINE int8 key_of(VECTOR(SOURCE) values) {
#if BYTES(SOURCE) == 4
    const int8 bits = as_int8(values);
#elif IS_FLOAT
    const int8 bits = convert_int8(as_short8(values));
#else
    const int8 bits = convert_int8(values);
#endif
#if IS_FLOAT
    const int8 magnitude = bits & MAGNITUDE_BITS;
    // Zeros of both signs tie for an index. As values, the negative one is the smaller.
    const int8 key = bits >= 0 ? magnitude : WANTS_INDEX ? -magnitude : ~magnitude;
    return magnitude > INFINITY_BITS ? (int8)INT_MAX : IS_MINIMUM ? ~key : key;
#else
    return (IS_MINIMUM ? ~bits : bits) ^ UNSIGNED_FLIP;
#endif
}
INLINE Partials partials_of(int8 key, int8 index) {
    Partials partials;
    partials.word[WORDS - 1] = as_uint8(index);
    partials.word[0] = as_uint8(key);
    return partials;
}
#define KEY(partials) as_int8((partials).word[0])
#define INDEX_OF(partials) as_int8((partials).word[WORDS - 1])

INLINE Running start_running(VECTOR(SOURCE) values, int8 index, Pass pass) {
    return partials_of(key_of(values), index);
}
INLINE Running run_on(Running best, VECTOR(SOURCE) values, int8 index, Pass pass) {
    const int8 key = key_of(values);
    return partials_of(max(key, KEY(best)), key > KEY(best) ? index : INDEX_OF(best));
}
INLINE Partials settle(Running best) {
    return best;
}
INLINE Partials nothing(void) {
    return partials_of(INT_MIN, INT_MAX);
}
INLINE Partials merge(Partials a, Partials b) {
    const int8 index = KEY(a) == KEY(b)  ? min(INDEX_OF(a), INDEX_OF(b))
                       : KEY(a) > KEY(b) ? INDEX_OF(a)
                                         : INDEX_OF(b);
    return partials_of(max(KEY(a), KEY(b)), index);
}
INLINE VECTOR(RESULT) finish(Partials best, Pass pass) {
    const int8 key = IS_MINIMUM ? ~KEY(best) : KEY(best);
#if WANTS_INDEX
    return INDEX_OF(best);
#elif IS_FLOAT
    const int8 bits = KEY(best) == INT_MAX ? (int8)(INFINITY_BITS | INFINITY_BITS >> 1)
                      : key >= 0           ? key
                                           : key ^ MAGNITUDE_BITS;
#if BYTES(SOURCE) == 4
    return as_float8(bits);
#else
    return convert_ushort8(bits);
#endif
#else
    return WRAP8(RESULT)(key ^ UNSIGNED_FLIP);
#endif
}

#else

// Values are summed as distances from the first of their chunk, and chunks merge by the pairwise formula of
// Chan, Golub and LeVeque. A mean stays a pivot plus a distance, so a large common offset costs no precision.
#define CHUNK 16
typedef struct {
    float8 pivot, sum, squares;
    float count;
} Running;

INLINE Partials partials_of(float8 count, float8 pivot, float8 mean_past_pivot, float8 spread) {
    const Partials partials = {
        {as_uint8(count), as_uint8(pivot), as_uint8(mean_past_pivot), as_uint8(spread)}};
    return partials;
}
#define COUNT(partials) as_float8((partials).word[0])
#define PIVOT(partials) as_float8((partials).word[1])
#define MEAN_PAST_PIVOT(partials) as_float8((partials).word[2])
#define SPREAD(partials) as_float8((partials).word[3])

INLINE Running run_on(Running running, VECTOR(SOURCE) values, int8 index, Pass pass) {
    const float8 distance = TO_FLOAT8(SOURCE)(values) - running.pivot;
    const Running next = {running.pivot, running.sum + distance, fma(distance, distance, running.squares),
                          running.count + 1};
    return next;
}
INLINE Running start_running(VECTOR(SOURCE) values, int8 index, Pass pass) {
    const Running empty = {TO_FLOAT8(SOURCE)(values), (float8)0.0f, (float8)0.0f, 0.0f};
    return run_on(empty, values, index, pass);
}
INLINE Partials settle(Running running) {
    const float8 mean = running.sum * (1.0f / running.count);
    return partials_of(running.count, running.pivot, mean, fma(-mean, running.sum, running.squares));
}
INLINE Partials nothing(void) {
    return partials_of(0.0f, 0.0f, 0.0f, 0.0f);
}
INLINE Partials merge(Partials a, Partials b) {
    const int8 is_first = COUNT(a) == 0.0f;
    const float8 count = COUNT(a) + COUNT(b);
#ifdef HAS_PTX
    // NVIDIA's is within a unit in the last place, where Intel's has only twelve bits.
    const float8 share = COUNT(b) * native_recip(max(count, 1.0f));
#else
    const float8 share = COUNT(b) / max(count, 1.0f);
#endif
    const float8 apart = (PIVOT(b) - PIVOT(a)) + (MEAN_PAST_PIVOT(b) - MEAN_PAST_PIVOT(a));
    const float8 gap = is_first | (COUNT(b) == 0.0f) ? (float8)0.0f : apart;
    return partials_of(count, is_first ? PIVOT(b) : PIVOT(a),
                       is_first ? MEAN_PAST_PIVOT(b) : fma(gap, share, MEAN_PAST_PIVOT(a)),
                       fma(gap * gap, COUNT(a) * share, SPREAD(a) + SPREAD(b)));
}
INLINE float8 finish(Partials partials, Pass pass) {
    return sqrt((SPREAD(partials) < 0.0f ? (float8)0.0f : SPREAD(partials)) / (float)pass.total);
}

#endif
