// Between sRGB and CIE Lab, for per_pixel.cl. `matrices` has the one between linear light and XYZ, and then
// the one between the cube roots and the stored L, a and b.

#define KNEE (6.0f / 29)
// The roots are counted from black's, so that dark colours keep their digits.
#define ROOT_OF_BLACK (4.0f / 29)

// x^exponent for a positive x. A driver's `pow` takes several times as long.
INLINE float8 power_of(float8 x, float exponent) {
    // x is 2^whole times a mantissa between the square roots of a half and of two.
    const int8 whole = (as_int8(x) - 0x3F3504F3) >> 23;
    const float8 mantissa = as_float8(as_int8(x) - (whole << 23));
    const float8 ratio = (mantissa - 1.0f) / (mantissa + 1.0f);
    const float8 square = ratio * ratio;
    float8 series = BYTES(IN) == 1 ? 0.0f : MAD(square, (float8)0.41219858f, (float8)0.57707802f);
    series = MAD(square, MAD(square, series, (float8)0.96179669f), (float8)2.88539008f);
    return power_of_two(MAD(ratio, series, convert_float8(whole)) * exponent, BYTES(IN) == 1 ? 5 : 7);
}

// Bytes need only five digits of these two, and a CPU waits half as long for them as for power_of.

// x^2.4 for x from 0.09 to 1. The polynomial is the 0.8th power of the square root.
INLINE float8 rough_decoding_of(float8 x) {
#ifdef __AVX2__
    const float8 root = __builtin_ia32_sqrtps256(x);
#else
    const float8 root = sqrt(x);
#endif
    const float factors[6] = {0.036174008f, 1.3323875f, -0.78814206f, 0.7357117f, -0.41810263f, 0.10197986f};
    float8 series = factors[5];
#pragma unroll
    for (int i = 4; i >= 0; --i) {
        series = MAD(series, root, (float8)factors[i]);
    }
    return x * x * series;
}

// A third of a float's bits guesses the inverse root within 4%, and a binomial series mends that.
INLINE float8 rough_cube_root_of(float8 x) {
    const float8 inverse = as_float8(0x54A23000 - convert_int8(convert_float8(as_int8(x)) * (1.0f / 3)));
    const float8 guess = x * inverse * inverse;
    const float8 miss = MAD(-guess, inverse, (float8)1.0f);
    const float8 series = MAD(MAD(miss, (float8)(110.0f / 243), (float8)(40.0f / 81)), miss * miss,
                              MAD(miss, (float8)(5.0f / 9), (float8)(2.0f / 3)));
    return MAD(guess * miss, series, guess);
}

INLINE int8 is_color(const float8* colors) {
    return IS_FLOAT ? (fabs(colors[0]) < 0x1p32f) & (fabs(colors[1]) < 0x1p32f) & (fabs(colors[2]) < 0x1p32f)
                    : -1;
}

#define FOR_EACH_COLOR(c) _Pragma("unroll") for (int c = 0; c < 3; ++c)

INLINE void rgb_to_lab(float8* colors, const __global float* matrices) {
    const int8 is_defined = is_color(colors);
    FOR_EACH_COLOR(c) {
        const float8 base = (colors[c] + 0.055f) * (1.0f / 1.055f);
        const float8 decoded = BYTES(IN) == 1 ? rough_decoding_of(base) : power_of(base, 2.4f);
        colors[c] = colors[c] > 0.04045f ? decoded : colors[c] * (1.0f / 12.92f);
    }
    apply_matrix(colors, matrices);
    FOR_EACH_COLOR(c) {
        const float8 root = BYTES(IN) == 1 ? rough_cube_root_of(colors[c]) : power_of(colors[c], 1.0f / 3);
        colors[c] =
            colors[c] > KNEE * KNEE * KNEE ? root - ROOT_OF_BLACK : colors[c] * (1.0f / (3 * KNEE * KNEE));
    }
    apply_matrix(colors, matrices + 12);
    FOR_EACH_COLOR(c) {
        colors[c] = is_defined ? colors[c] : NAN;
    }
}

INLINE void lab_to_rgb(float8* colors, const __global float* matrices) {
    const int8 is_defined = is_color(colors);
    apply_matrix(colors, matrices + 12);
    FOR_EACH_COLOR(c) {
        const float8 root = colors[c] + ROOT_OF_BLACK;
        colors[c] = root > KNEE ? root * root * root : colors[c] * (3 * KNEE * KNEE);
    }
    apply_matrix(colors, matrices);
    FOR_EACH_COLOR(c) {
        const float8 encoded =
            colors[c] > 0.0031308f ? power_of(colors[c], 1.0f / 2.4f) * 1.055f - 0.055f : colors[c] * 12.92f;
        colors[c] = is_defined ? encoded : NAN;
    }
}
