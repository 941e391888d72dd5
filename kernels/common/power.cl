// x to a positive power, for x from 0 up. A CPU driver's own pow takes twenty times as long.
//
// It is 2^(exponent · log2 x), with both series taken until they are past a float's last digit. The product's
// whole part is kept exact, so the error is about 8 + 4 · exponent half-units in the last place for any x.
#ifndef POWER_CL
#define POWER_CL

// For x from the square root of 1/2 to that of 2, by the series of 2 atanh((x - 1) / (x + 1)).
INLINE float8 log2_near_one(float8 x) {
    const float8 s = (x - 1.0f) / (x + 1.0f);
    const float8 square = s * s;
    float8 series = 1.0f / 9;
#pragma unroll
    for (int odd = 7; odd >= 1; odd -= 2) {
        series = MAD(series, square, (float8)(1.0f / odd));
    }
    return s * series * (2 * M_LOG2E_F);
}

// For x from -1/2 to 1/2, by Taylor's series.
INLINE float8 exp2_near_zero(float8 x) {
    const float8 y = x * M_LN2_F;
    float8 series = 1.0f / 5040;
    series = MAD(series, y, (float8)(1.0f / 720));
    series = MAD(series, y, (float8)(1.0f / 120));
    series = MAD(series, y, (float8)(1.0f / 24));
    series = MAD(series, y, (float8)(1.0f / 6));
    series = MAD(series, y, (float8)0.5f);
    series = MAD(series, y, (float8)1.0f);
    return MAD(series, y, (float8)1.0f);
}

INLINE float8 two_to_the(int8 whole) {
    return as_float8((whole + 127) << 23);
}

INLINE float8 power(float8 x, float exponent) {
    const int8 is_subnormal = x < FLT_MIN;
    const int8 bits = as_int8(is_subnormal ? x * 0x1p24f : x);
    const int8 binade = (bits - as_int(M_SQRT1_2_F)) >> 23;
    const float8 log_fraction = log2_near_one(as_float8(bits - (binade << 23)));
    const float8 log_whole = convert_float8(binade - (is_subnormal & 24));

    // Adding 1.5 * 2^23 rounds to a whole number. Past the limits, the result is 0 or infinite anyway.
    const float8 product = (log_whole + log_fraction) * exponent;
    const float8 limited = product < -250.0f ? -250.0f : product > 250.0f ? 250.0f : product;
    const float8 whole = (limited + 0x1.8p23f) - 0x1.8p23f;
    const float8 rest = limited == product
                            ? fma(log_fraction, (float8)exponent, fma(log_whole, (float8)exponent, -whole))
                            : 0.0f;
    // Two factors, since one float cannot hold every power that a result needs.
    const int8 shift = convert_int8(whole);
    const float8 result = exp2_near_zero(rest) * two_to_the(shift >> 1) * two_to_the(shift - (shift >> 1));
    return (x > 0.0f) & (x < INFINITY) ? result : x;
}

#endif
