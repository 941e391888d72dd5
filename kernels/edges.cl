// For window.cl: the magnitude of the Sobel gradient.

typedef VECTOR(IN) Values;
typedef VECTOR(OUT) Results;

INLINE Results of_window(const Values* values) {
    float8 at[9];
#pragma unroll
    for (int i = 0; i < 9; ++i) {
        at[i] = TO_FLOAT8(IN)(values[i]);
    }
    const float8 falling = at[8] - at[0];
    const float8 rising = at[2] - at[6];
    const float8 across = fma(at[5] - at[3], 2.0f, falling + rising);
    const float8 down = fma(at[7] - at[1], 2.0f, falling - rising);
    // The squares of floats can leave their range.
    return FROM_FLOAT8(OUT)(IS_FLOAT && BYTES(IN) == 4 ? hypot(across, down)
                                                       : sqrt(fma(across, across, down * down)));
}
