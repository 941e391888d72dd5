// For window.cl: the magnitude of the Sobel gradient.

typedef VECTOR(IN) Values;
typedef VECTOR(OUT) Results;

// The squares of floats can leave their range, so both sides are first divided by the longer one's power of
// two.
INLINE float8 length_of(float8 x, float8 y) {
    const float8 longer = max(fabs(x), fabs(y));
    const int8 exponent = clamp(as_int8(longer) & 0x7F800000, (int8)0x00800000, (int8)0x7E800000);
    const float8 inverse = as_float8(0x7F000000 - exponent);
    x *= inverse;
    y *= inverse;
    return sqrt(MAD(x, x, y * y)) * as_float8(exponent);
}

// Large floats are scaled down by this, so that their differences cannot overflow.
#define HEADROOM (IS_FLOAT && BYTES(IN) == 4 ? 16.0f : 1.0f)

INLINE Results of_window(const Values* values, int8* tallies, int8 wanted) {
    float8 at[9];
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        at[i] = TO_FLOAT8(IN)(values[i]) * (1.0f / HEADROOM);
    }
    const float8 falling = at[8] - at[0];
    const float8 rising = at[2] - at[6];
    const float8 across = MAD(at[5] - at[3], 2.0f, falling + rising);
    const float8 down = MAD(at[7] - at[1], 2.0f, falling - rising);
    float8 result =
        HEADROOM > 1.0f ? length_of(across, down) * HEADROOM : sqrt(MAD(across, across, down * down));
    if (IS_FLOAT) {
        // As in hypot, an infinite side wins over NaN.
        result = (fabs(across) == INFINITY) | (fabs(down) == INFINITY) ? (float8)INFINITY : result;
    }
    TALLY_RESULTS(result, wanted);
    return FROM_FLOAT8(OUT)(result);
}
