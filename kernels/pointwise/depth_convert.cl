// A per-element step. The host defines one of the five cases, and WRAPS for the policy.

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, const CONSTANTS uint* constants) {
#if defined(SHIFTS_UP)
    // The input has at most 16 bits. `lowest` and `highest` are the inputs whose result still fits.
    const int8 x = convert_int8(value);
    const uint8 shifted = as_uint8(x) << constants[0];
    const int lowest = as_int(constants[1]);
    const int highest = as_int(constants[2]);
    const uint8 saturated = x < lowest ? (uint8)constants[3] : x > highest ? (uint8)constants[4] : shifted;
    return WRAP8(OUT)(WRAPS ? shifted : saturated);

#elif defined(SHIFTS_DOWN)
    // WORD is the 32-bit type of the input's signedness; the limits are those of the output that it can hold.
    const PASTE(WORD, 8) shifted = PASTE(convert_, PASTE(WORD, 8))(value) >> (WORD)constants[0];
    const WORD lowest = PASTE(as_, WORD)(constants[1]);
    const WORD highest = PASTE(as_, WORD)(constants[2]);
    return WRAP8(OUT)(WRAPS ? shifted : clamp(shifted, (PASTE(WORD, 8))lowest, (PASTE(WORD, 8))highest));

#elif defined(RESCALES_INTEGERS)
    // WORD is unsigned and holds the product. IN_MAX is odd, so there are no ties.
    const PASTE(WORD, 8) magnitude = PASTE(convert_, PASTE(WORD, 8))(abs(value));
    const PASTE(WORD, 8) scaled = (magnitude * (WORD)OUT_MAX + (WORD)(IN_MAX / 2)) / (WORD)IN_MAX;
    const long8 result = convert_long8(value) < 0L ? -convert_long8(scaled) : convert_long8(scaled);
    return WRAP8(OUT)(WRAPS ? result : clamp(result, (long8)OUT_MIN, (long8)OUT_MAX));

#elif defined(MAKES_FLOATS)
#ifdef ROUNDS_TO_ODD
    // A 32-bit integer would be rounded twice on its way to half. Keep a trace of its low bits instead.
    const VECTOR(IN) trace = ((value & (IN)0xFF) + (IN)0xFF) & (IN)0x100;
    value = abs(value) >= 1U << 24 ? (value & ~(IN)0xFF) | trace : value;
#endif
    const float8 x = TO_FLOAT8(IN)(value);
    const float factor = as_float(constants[0]);
#ifdef SPLITS_FACTOR
    // With what the factor lost in rounding, x * (1 / 255) comes out as x / 255 does.
    return FROM_FLOAT8(OUT)(fma(x, (float8)factor, x * as_float(constants[1])));
#else
    return FROM_FLOAT8(OUT)(x * factor);
#endif

#elif defined(MAKES_INTEGERS)
    const float8 x = ROUND(TO_FLOAT8(IN)(value) * as_float(constants[0]));
#if WRAPS
    // Past 2^62 a float's low 32 bits are all zero.
    return WRAP8(OUT)(convert_long8(fabs(x) < 0x1p62f ? x : 0.0f));
#else
    return FROM_FLOAT8(OUT)(x);
#endif
#endif
}
