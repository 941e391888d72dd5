// A per-element step on floats: sRGB's transfer curve, either way.

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 is_alpha) {
    const float8 x = TO_FLOAT8(IN)(value);
#if TO_LINEAR
    const float8 y = x > 0.04045f ? power((x + 0.055f) * (1.0f / 1.055f), 2.4f) : x * (1.0f / 12.92f);
#else
    const float8 y = x > 0.0031308f ? MAD(power(x, 1.0f / 2.4f), 1.055f, -0.055f) : x * 12.92f;
#endif
    return FROM_FLOAT8(OUT)(is_alpha != 0U ? x : y);
}
