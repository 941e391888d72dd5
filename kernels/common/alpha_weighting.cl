// The passes before and after a step that mixes pixels with straight alpha, which is the last channel.
//
// ROUNDS_AS_PILLOW  1 where the products are u8, rounded as Pillow's RGBa; 0 where they are f32
// Alpha is taken as a share of `unit`.

INLINE float alpha_of(const __global IN* pixel, Tile source) {
    return TO_FLOAT(IN)(pixel[(CHANNELS - 1) * (CHANNELS_INNERMOST ? 1 : (index_t)source.stride.c)]);
}

__kernel void multiply_by_alpha(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                                Tile target, float unit) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    FOR_EACH_COLUMN(x, target) {
        const __global IN* pixel = in + index_in(source, row.n, 0, row.y, x);
        const float alpha = alpha_of(pixel, source);
        FOR_EACH_FOUR(c) {
            const float8 color = TO_FLOAT8(IN)(load_four(pixel, c, source));
            // No product of two levels lies halfway between multiples of 255, so rounding it is exact.
            const float8 product = alpha == 0.0f ? (float8)0.0f : color * (alpha / unit);
            store_four(FROM_FLOAT8(OUT)(c + LANES == CHANNELS - 1 ? (float8)alpha : product),
                       out + index_in(target, row.n, 0, row.y, x), c, target);
        }
    }
}

INLINE float8 color_of(float8 product, float alpha, float unit) {
#if ROUNDS_AS_PILLOW
    // The half keeps a whole quotient from falling just short of itself.
    return alpha == 0.0f ? product : floor((255.0f * product + 0.5f) / alpha);
#else
    return alpha <= 0.0f ? (float8)0.0f : product / (alpha / unit);
#endif
}

__kernel void divide_by_alpha(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                              Tile target, float unit COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    DECLARE_TALLIES;
    FOR_EACH_COLUMN(x, target) {
        const __global IN* pixel = in + index_in(source, row.n, 0, row.y, x);
        const float alpha = alpha_of(pixel, source);
        FOR_EACH_FOUR(c) {
            const float8 color = color_of(TO_FLOAT8(IN)(load_four(pixel, c, source)), alpha, unit);
            const float8 result = c + LANES == CHANNELS - 1 ? (float8)alpha : color;
            TALLY_RESULTS(result, LANES < min(CHANNELS - c, 4));
            store_four(FROM_FLOAT8(OUT)(result), out + index_in(target, row.n, 0, row.y, x), c, target);
        }
    }
    SUBMIT_TALLIES;
}
