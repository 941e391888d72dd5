// The bilateral filter. A first launch makes a padded copy as planes of floats, so that the second has no
// edges and no conversions.
//
// COLORS  the channels that are filtered together; a further one is alpha, which passes
// STEP    the elements from one input pixel to the next, or 0 where the tile says

typedef struct __attribute__((aligned(8))) {
    // From the pixel, in the padded copy.
    int offset;
    // The logarithm of its weight at no difference in colour.
    float closeness;
} Neighbour;

// `target` is the padded copy. `rows` and `columns` say what stands for each of its rows and columns.
__kernel void bilateral_pad(const __global IN* restrict in, __global float* restrict out, Tile source,
                            Tile target, const __global int* restrict rows,
                            const __global int* restrict columns, int radius) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    in += index_in(source, row.n, 0, source.origin.h + rows[row.y], 0);
    out += index_in(target, row.n, 0, row.y, 0);
    const index_t step = STEP > 0 ? STEP : source.stride.w;
    FOR_EACH_RUN(x, target) {
        const bool is_dense = LANE_COUNT == 8 && STEP == (CHANNELS_INNERMOST ? CHANNELS : 1) && x >= radius &&
                              x + 8 <= radius + source.size.w;
        VECTOR(IN) vectors[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            const __global IN* plane = in + c * (index_t)source.stride.c;
            vectors[c] =
                is_dense ? LOAD_ANYWHERE(8, (CHANNELS_INNERMOST ? in + 8 * c : plane) + (x - radius) * step)
                         : GATHER_LANES(IN, plane, (CONVERT_LANES(INDEX)(LOAD_LANES(columns + x)) * step));
        }
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            const float8 values = is_dense && CHANNELS_INNERMOST && CHANNELS > 1
                                      ? pick_channel(vectors, max(CHANNELS, 2), c)
                                      : TO_FLOAT8(IN)(vectors[c]);
            *(__global Floats*)(out + c * (index_t)target.stride.c + x) = OWN_LANES(values);
        }
    }
}

// The errors of NVIDIA's own instruction, and those of a short series, are far below a byte's last bit.
INLINE Floats weight_of(Floats logarithm) {
#if defined(HAS_PTX) && BYTES(IN) == 1 && LANE_COUNT == 1
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(logarithm));
    return logarithm;
#else
    return power_of_two(logarithm, BYTES(IN) == 1 ? 4 : 7);
#endif
}

// `source` is the padded copy. A difference in colour, times `strictness` and squared, lowers a weight's
// logarithm.
__kernel void bilateral(const __global float* restrict in, __global OUT* restrict out, Tile source,
                        Tile target, const __global Neighbour* restrict neighbours, int count, int radius,
                        float strictness, float headroom) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const index_t plane = source.stride.c;
    in += index_in(source, row.n, 0, row.y - target.origin.h + radius, radius);
    FOR_EACH_RUN(x, target) {
        Floats centers[CHANNELS];
        Floats sums[COLORS] = {0.0f};
        Floats total = 0.0f;
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            centers[c] = LOAD_LANES(in + c * plane + x);
        }
        for (int i = 0; i < count; ++i) {
            Floats values[COLORS];
            Floats distance;
#pragma unroll
            for (int c = 0; c < COLORS; ++c) {
                values[c] = LOAD_LANES(in + c * plane + x + neighbours[i].offset);
                distance = c == 0 ? fabs(values[c] - centers[c]) : distance + fabs(values[c] - centers[c]);
            }
            distance *= strictness;
            Floats weight = weight_of(MAD(-distance, distance, (Floats)neighbours[i].closeness));
            weight = IS_FLOAT && BYTES(IN) == 4 ? weight * (1.0f / headroom) : weight;
            total += weight;
#pragma unroll
            for (int c = 0; c < COLORS; ++c) {
                sums[c] = MAD(values[c], weight, sums[c]);
            }
        }
        float8 results[CHANNELS];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            const Floats mean = c < COLORS ? sums[min(c, COLORS - 1)] * (1.0f / total) : centers[c];
            // A mean of finite values is finite, however it is rounded.
            results[c] = IS_FLOAT && c < COLORS
                             ? (fabs(mean) > FLT_MAX ? copysign((Floats)FLT_MAX, mean) : mean)
                             : mean;
        }
        store_pixels(results, 0, out + index_in(target, row.n, 0, row.y, x), target, target.size.w - x);
    }
}
