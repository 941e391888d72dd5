// A per-element step: each channel times its own factor.

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 gain) {
    return FROM_FLOAT8(OUT)(TO_FLOAT8(IN)(value) * as_float8(gain));
}
