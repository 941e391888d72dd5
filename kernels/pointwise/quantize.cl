// A per-element step, to integers or back.

#if TO_INTEGERS
// OpenCL's own division may be off by more than its last bit. Two corrections by the remainder, with the
// correctly rounded reciprocal, give the correctly rounded quotient.
INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 scale_bits, uint8 zero_bits, uint8 reciprocal_bits) {
    const float8 x = TO_FLOAT8(IN)(value);
    const float8 scale = as_float8(scale_bits);
    const float8 reciprocal = as_float8(reciprocal_bits);
    const float8 rough = x * reciprocal;
    float8 quotient = fma(fma(-rough, scale, x), reciprocal, rough);
    quotient = fma(fma(-quotient, scale, x), reciprocal, quotient);
    return FROM_FLOAT8(OUT)(rint(fabs(rough) < 0x1p40f ? quotient : rough) + as_float8(zero_bits));
}
#else
INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 scale_bits, uint8 zero_bits) {
    return FROM_FLOAT8(OUT)((TO_FLOAT8(IN)(value) - as_float8(zero_bits)) * as_float8(scale_bits));
}
#endif
