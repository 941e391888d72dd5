// Conversions of three colours, eight pixels at a time. Those with hue take and give shares of 1.

// `rows` is a 3×4 matrix; its last column is added.
INLINE void apply_matrix(float8* colors, const __global float* rows) {
    const float8 a = colors[0], b = colors[1], c = colors[2];
#pragma unroll
    for (int i = 0; i < 3; ++i) {
        colors[i] = MAD(a, rows[4 * i], MAD(b, rows[4 * i + 1], MAD(c, rows[4 * i + 2], rows[4 * i + 3])));
    }
}

#define WHOLE(x) (IS_FLOAT ? (x) : rint(x))

// A colour with an infinity or NaN in it has no hue, so all of its results are NaN.
INLINE int8 has_hue(const float8* colors) {
    return IS_FLOAT
               ? (fabs(colors[0]) < INFINITY) & (fabs(colors[1]) < INFINITY) & (fabs(colors[2]) < INFINITY)
               : -1;
}

// Hue hangs on small differences, so integers are first taken back to their whole `levels`.
INLINE void rgb_to_hsv(float8* colors, const __global float* levels) {
    const float8 r = WHOLE(colors[0] * *levels), g = WHOLE(colors[1] * *levels),
                 b = WHOLE(colors[2] * *levels);
    const int8 is_defined = has_hue(colors);
    const float8 value = max(r, max(g, b));
    const float8 chroma = value - min(r, min(g, b));
    const float8 turn = value == r ? g - b : value == g ? b - r : r - g;
    const float8 sector = value == r   ? (g < b ? (float8)6.0f : (float8)0.0f)
                          : value == g ? (float8)2.0f
                                       : (float8)4.0f;
    colors[0] = chroma > 0.0f ? (sector + turn / chroma) * (1.0f / 6.0f) : 0.0f;
    colors[1] = value > 0.0f ? chroma / value : 0.0f;
    colors[2] = value * (1.0f / *levels);
#pragma unroll
    for (int i = 0; i < 3; ++i) {
        colors[i] = is_defined ? colors[i] : NAN;
    }
}

INLINE void hsv_to_rgb(float8* colors, const __global float* unused) {
    const float8 sixths = (colors[0] - floor(colors[0])) * 6.0f;
    const float8 value = has_hue(colors) ? colors[2] : NAN;
    const float8 chroma = colors[1] * value;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
        float8 place = sixths + (5.0f - 2.0f * i);
        place = place < 6.0f ? place : place - 6.0f;
        colors[i] = value - chroma * clamp(min(place, 4.0f - place), (float8)0.0f, (float8)1.0f);
    }
}
