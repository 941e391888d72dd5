// A per-element step: x * a + b. For the half arithmetics, the host has rounded a and b to half.

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 a_bits, uint8 b_bits) {
    const float8 x = TO_FLOAT8(IN)(value);
    const float8 a = as_float8(a_bits);
    const float8 b = as_float8(b_bits);
#if !IN_HALF
    return FROM_FLOAT8(OUT)(fma(x, a, b));
#elif FUSED
    return FROM_FLOAT8(OUT)(half_fma(round_to_half(x), a, b));
#else
    // Float is wide enough that rounding a sum of two halves to float first never changes the half.
    return FROM_FLOAT8(OUT)(round_to_half(round_to_half(round_to_half(x) * a) + b));
#endif
}
