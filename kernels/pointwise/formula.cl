// The functions that formulas need beside those of OpenCL C. formula_functions.cpp has their references.

// An input as floats. A byte or a short in the low bits of 2^23 is that float plus its value, which is
// quicker than a GPU's conversion.
#ifdef __SSE2__
#define u8_operand u8_to_float8
#define u16_operand u16_to_float8
#else
INLINE float8 u8_operand(uchar8 x) {
    const uint2 words = as_uint2(x);
    return (float8)(byte_to_float(words.s0, 0), byte_to_float(words.s0, 1), byte_to_float(words.s0, 2),
                    byte_to_float(words.s0, 3), byte_to_float(words.s1, 0), byte_to_float(words.s1, 1),
                    byte_to_float(words.s1, 2), byte_to_float(words.s1, 3));
}
#define u16_operand(x) (as_float8(convert_uint8(x) | 0x4B000000) - 0x1p23f)
#endif
#define s8_operand s8_to_float8
#define s16_operand s16_to_float8
#define u32_operand u32_to_float8
#define s32_operand s32_to_float8
#define f16_operand f16_to_float8
#define f32_operand f32_to_float8

// Names one of OpenCL C's longer functions. Where fma is worked out in software they are very long, and Mesa
// needs minutes and gigabytes for a formula that inlines them for each lane. So a loop takes the lanes there.
#ifdef SLOW_FMA
#define LIBRARY(function) function##_by_lane
#define FOR_EACH_LANE(expression) \
    float first[8], second[8];    \
    vstore8(x, 0, first);         \
    vstore8(y, 0, second);        \
    for (int i = 0; i < 8; ++i) { \
        first[i] = expression;    \
    }                             \
    return vload8(0, first)
#define DEFINE_UNARY(function)                  \
    INLINE float8 LIBRARY(function)(float8 x) { \
        const float8 y = x;                     \
        FOR_EACH_LANE(function(first[i]));      \
    }
#define DEFINE_BINARY(function)                           \
    INLINE float8 LIBRARY(function)(float8 x, float8 y) { \
        FOR_EACH_LANE(function(first[i], second[i]));     \
    }
DEFINE_UNARY(cbrt)
DEFINE_UNARY(exp)
DEFINE_UNARY(exp2)
DEFINE_UNARY(expm1)
DEFINE_UNARY(log)
DEFINE_UNARY(log2)
DEFINE_UNARY(log10)
DEFINE_UNARY(log1p)
DEFINE_UNARY(asin)
DEFINE_UNARY(acos)
DEFINE_UNARY(atan)
DEFINE_UNARY(sinh)
DEFINE_UNARY(cosh)
DEFINE_UNARY(tanh)
DEFINE_UNARY(sin)
DEFINE_UNARY(cos)
DEFINE_UNARY(tan)
DEFINE_UNARY(erf)
DEFINE_BINARY(fmod)
DEFINE_BINARY(pow)
DEFINE_BINARY(atan2)
DEFINE_BINARY(hypot)
#else
#define LIBRARY(function) function
#endif

// From a comparison's -1 and 0.
INLINE float8 truth(int8 holds) {
    return holds ? (float8)1.0f : (float8)0.0f;
}

INLINE int8 is_finite(float8 x) {
    return fabs(x) < INFINITY;
}

INLINE int8 is_not_finite(float8 x) {
    return (fabs(x) == INFINITY) | (x != x);
}

// These two give NaN where either value is NaN, as NumPy's minimum and maximum do.
INLINE float8 smaller_of(float8 x, float8 y) {
    return (x < y) | (x != x) ? x : y;
}

INLINE float8 larger_of(float8 x, float8 y) {
    return (x > y) | (x != x) ? x : y;
}

// The remainder with the sign of the divisor, as in Python.
INLINE float8 floored_remainder(float8 x, float8 y) {
    const float8 rest = LIBRARY(fmod)(x, y);
    return rest == 0.0f ? copysign(rest, y) : (rest < 0.0f) != (y < 0.0f) ? rest + y : rest;
}

INLINE float8 sign_of(float8 x) {
    return x > 0.0f ? (float8)1.0f : x < 0.0f ? (float8)-1.0f : fabs(x);
}

#ifdef __SSE2__
// PoCL's own takes six times as long, which would be a third of a network with GELUs. This is a minimax fit
// of erf(x) / x as a ratio of two polynomials in x², and is within six units in the last place.
INLINE float8 erf_of(float8 x) {
    const float above[6] = {2.0500863e-6f, 2.8488343e-4f, 3.7656392e-3f,
                            0.052748792f,  0.19040695f,   1.1283791f};
    const float below[6] = {3.809174e-5f, 1.1625412e-3f, 0.01496926f, 0.114109315f, 0.5020765f, 1.0f};
    const float8 square = x * x;
    float8 numerator = above[0];
    float8 denominator = below[0];
#pragma unroll
    for (int i = 1; i < 6; ++i) {
        numerator = MAD(numerator, square, (float8)above[i]);
        denominator = MAD(denominator, square, (float8)below[i]);
    }
    const float8 result = x * (numerator / denominator);
    // The fit ends where erf rounds to 1.
    return (fabs(x) > 3.92f) | (fabs(result) > 1.0f) ? copysign((float8)1.0f, x) : result;
}
#else
#define erf_of LIBRARY(erf)
#endif

// PoCL 3.1 gets the small angles of a vector wrong when another lane has a large one, so the two go
// separately.
#define DEFINE_WAVE(function)                                                                        \
    INLINE float8 function##_of(float8 x) {                                                          \
        const int8 is_small = fabs(x) < 0x1p23f;                                                     \
        const float8 small = LIBRARY(function)(is_small ? x : 0.0f);                                 \
        return all(is_small) ? small : is_small ? small : LIBRARY(function)(is_small ? 0x1p23f : x); \
    }

DEFINE_WAVE(sin)
DEFINE_WAVE(cos)
DEFINE_WAVE(tan)
