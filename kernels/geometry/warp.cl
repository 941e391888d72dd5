// Samples the input where a matrix puts each output pixel.
//
// TAPS         along each axis: 1 for nearest, 2 for linear and 4 for cubic
// BORDER       as in border.h
// PERSPECTIVE  whether the position is divided by a third coordinate
// HEADROOM     the weights are divided by it, so that sums of large floats stay finite
// READS_WORDS  whether one word holds all channels of a pixel of bytes. Such a kernel has eight lanes
//
// A float cannot place a pixel of a large picture precisely. So the host splits what a column and a row add
// to each coordinate into a high part, whose sum is exact, and a small rest.

#define REFLECT101 0
#define REFLECT 1
#define REPLICATE 2
#define WRAP 3
#define CONSTANT 4
#define FAR_AWAY 0x1p23f

typedef IN_LANES(INDEX) Offsets;

typedef struct {
    Floats high, low;
} Split;

// The samples along one axis that make a pixel.
typedef struct {
    Offsets offsets[TAPS];
    Floats weights[TAPS];
    Ints is_outside[TAPS];
} Samples;

// `columns` has a line of `pitch` floats for each of the six parts, and `row` the six of this row.
INLINE Split coordinate_at(int axis, const __global float* columns, int pitch, const __global float* row) {
    const Split sum = {LOAD_LANES(columns + 2 * axis * pitch) + row[2 * axis],
                       LOAD_LANES(columns + (2 * axis + 1) * pitch) + row[2 * axis + 1]};
    return sum;
}

// PoCL's own `floor` takes a vector apart.
#if defined(__AVX2__) && LANE_COUNT == 8
#define FLOOR(x) __builtin_ia32_roundps256(x, 9)
#else
#define FLOOR floor
#endif

// As a whole number and a fraction.
INLINE Split position_of(Split coordinate, Split divisor) {
#if PERSPECTIVE
    const Floats reciprocal = 1.0f / (divisor.high + divisor.low);
    const Floats whole = FLOOR((coordinate.high + coordinate.low) * reciprocal);
    const Floats rest =
        (fma(-whole, divisor.high, coordinate.high) + (coordinate.low - whole * divisor.low)) * reciprocal;
#else
    const Floats whole = FLOOR(coordinate.high);
    const Floats rest = coordinate.high - whole + coordinate.low;
#endif
    const Floats carry = FLOOR(rest);
    const Ints is_near = fabs(whole + carry) < FAR_AWAY;
    const Split position = {is_near ? whole + carry : -FAR_AWAY, is_near ? rest - carry : 0.0f};
    return position;
}

INLINE Ints folded(Ints index, int size) {
    if (BORDER == REPLICATE || BORDER == CONSTANT || ALL_LANES(index >= 0 && index < size)) {
        return index;
    }
    const int period = BORDER == WRAP ? size : BORDER == REFLECT ? 2 * size : max(2 * size - 2, 1);
    index %= period;
    index = index < 0 ? index + period : index;
    return BORDER == WRAP ? index : min(index, period - index - (BORDER == REFLECT ? 1 : 0));
}

// The buffer holds `held` of the axis's `size` samples, from `first` on.
INLINE Samples samples_at(Split position, int size, int first, int held, index_t stride) {
    Samples samples;
    const Floats t = position.low;
    const Floats s = 1.0f - t;
    // OpenCV's cubic, with a = -0.75, in a form that gives 0 and 1 exactly on a sample.
    const Floats cubic[4] = {-0.75f * t * s * s, s * (1.0f + t - 1.25f * t * t),
                             t * (1.0f + s - 1.25f * s * s), -0.75f * s * t * t};
#pragma unroll
    for (int i = 0; i < TAPS; ++i) {
        const Ints index = CONVERT_LANES(int)(position.high) + (TAPS == 4 ? i - 1 : i);
        const Ints inside = min(max(folded(index, size) - first, (Ints)0), (Ints)(held - 1));
        samples.offsets[i] = CONVERT_LANES(INDEX)(inside) * stride;
        samples.is_outside[i] = BORDER == CONSTANT ? (index < 0 || index >= size) : (Ints)0;
        samples.weights[i] = TAPS == 4 ? cubic[i] : i == 0 ? s : t;
    }
    return samples;
}

// A sample of weight 0 must not spread an infinity.
INLINE Floats add_weighted(Floats sum, Floats value, Floats weight) {
    return IS_FLOAT ? (weight == 0.0f ? sum : MAD(value, weight, sum)) : MAD(value, weight, sum);
}

// Up to four channels from `first` on. `last_word` is where the image's buffer has its last four bytes.
INLINE void gather_channels(Floats* values, const __global IN* in, Offsets at, int first, Tile source,
                            index_t last_word) {
#if READS_WORDS
    const int8 start = min(at, (int8)last_word);
#define WORD(lane) as_uint(LOAD_ANYWHERE(4, in + start.lane))
    const uint8 words =
        (uint8)(WORD(s0), WORD(s1), WORD(s2), WORD(s3), WORD(s4), WORD(s5), WORD(s6), WORD(s7)) >>
        as_uint8(8 * (at - start));
#endif
#pragma unroll
    for (int c = 0; c < min(CHANNELS, 4); ++c) {
#if READS_WORDS
        values[c] = convert_float8(as_int8(words >> 8 * c & 0xFFU));
#else
        const __global IN* plane =
            in + min(first + c, CHANNELS - 1) * (CHANNELS_INNERMOST ? 1 : (index_t)source.stride.c);
        values[c] = OWN_LANES(TO_FLOAT8(IN)(GATHER_LANES(IN, plane, at)));
#endif
    }
}

INLINE void interpolate(float8* results, const __global IN* in, const Samples* down, const Samples* across,
                        int first, Tile source, index_t last_word, float fill) {
    Floats sums[4] = {0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
    for (int y = 0; y < TAPS; ++y) {
        Floats lines[4] = {0.0f, 0.0f, 0.0f, 0.0f};
#pragma unroll
        for (int x = 0; x < TAPS; ++x) {
            Floats values[4];
            gather_channels(values, in, down->offsets[y] + across->offsets[x], first, source, last_word);
#pragma unroll
            for (int c = 0; c < min(CHANNELS, 4); ++c) {
                const Floats value = down->is_outside[y] | across->is_outside[x] ? (Floats)fill : values[c];
                lines[c] = add_weighted(lines[c], value, across->weights[x] * (1.0f / HEADROOM));
            }
        }
#pragma unroll
        for (int c = 0; c < min(CHANNELS, 4); ++c) {
            sums[c] = add_weighted(sums[c], lines[c], down->weights[y]);
        }
    }
#pragma unroll
    for (int c = 0; c < min(CHANNELS, 4); ++c) {
        results[c] = HEADROOM > 1 ? scale_up(sums[c], HEADROOM, 0.0f) : (float8)sums[c];
    }
}

#if READS_WORDS && TAPS == 2
// Two neighbouring pixels, at any address.
typedef struct __attribute__((packed)) {
#if CHANNELS == 1
    ushort bytes;
#else
    ulong bytes;
#endif
} Pair;
#define PAIR(lane) ((const __global Pair*)(in + at.lane))->bytes

// Whether all four samples of each pixel lie inside the buffer, with room for a wide read.
INLINE bool is_interior(Split across, Split down, Tile source) {
    const int8 x = convert_int8(across.high);
    const int8 y = convert_int8(down.high) - source.origin.h;
    return ALL_LANES((x | y | (source.size.w - (CHANNELS == 1 ? 2 : 4) - x) | (source.size.h - 2 - y)) >= 0);
}

// The same sums as `interpolate` makes, with one read for each pair of neighbours and no thought of borders.
INLINE void interpolate_interior(float8* results, const __global uchar* in, Split across, Split down,
                                 Tile source) {
    const uint8 at = as_uint8((convert_int8(down.high) - source.origin.h) * (int)source.stride.h +
                              convert_int8(across.high) * CHANNELS);
#pragma unroll
    for (int y = 0; y < 2; ++y, in += source.stride.h) {
        // A slanted row meets a new line of the cache every few pixels, which the processor does not foresee.
        const int ahead = 8 * (int)(at.s7 - at.s0);
        fetch_ahead(in + at.s0 + ahead, 1);
        fetch_ahead(in + at.s4 + ahead, 1);
#if CHANNELS == 1
        const uint8 left = convert_uint8(
            (ushort8)(PAIR(s0), PAIR(s1), PAIR(s2), PAIR(s3), PAIR(s4), PAIR(s5), PAIR(s6), PAIR(s7)));
        const uint8 right = left >> 8;
#else
        const ulong8 pairs =
            (ulong8)(PAIR(s0), PAIR(s1), PAIR(s2), PAIR(s3), PAIR(s4), PAIR(s5), PAIR(s6), PAIR(s7));
        const uint8 left = convert_uint8(pairs);
        const uint8 right = convert_uint8(pairs >> 8 * CHANNELS);
#endif
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            const float8 line = MAD(convert_float8(as_int8(right >> 8 * c & 0xFFU)), across.low,
                                    convert_float8(as_int8(left >> 8 * c & 0xFFU)) * (1.0f - across.low));
            results[c] = y == 0 ? line * (1.0f - down.low) : MAD(line, down.low, results[c]);
        }
    }
}
#endif

// Moves the elements as they are, which keeps every bit.
INLINE void copy_nearest(const __global IN* in, __global OUT* pixel, const Samples* down,
                         const Samples* across, Tile source, Tile target, int count, OUT fill) {
    INDEX offsets[8];
    int is_outside[8];
    vstore8((PASTE(INDEX, 8))(down->offsets[0] + across->offsets[0]), 0, offsets);
    vstore8((int8)(down->is_outside[0] | across->is_outside[0]), 0, is_outside);
    for (int lane = 0; lane < min(count, LANE_COUNT); ++lane, pixel += target.stride.w) {
        for (int c = 0; c < CHANNELS; ++c) {
            const IN value = in[offsets[lane] + c * (CHANNELS_INNERMOST ? 1 : (index_t)source.stride.c)];
            pixel[c * (CHANNELS_INNERMOST ? 1 : (index_t)target.stride.c)] = is_outside[lane] ? fill : value;
        }
    }
}

__kernel void warp(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                   const __global float* restrict columns, int pitch, const __global float* restrict rows,
                   float fill, uint fill_bits COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const index_t image = index_in(source, row.n, 0, source.origin.h, 0);
    const index_t last_word = (index_t)source.size.n * source.size.h * source.size.w * CHANNELS - 4 - image;
    rows += 6 * (row.y - target.origin.h);
    DECLARE_TALLIES;
    FOR_EACH_RUN(x, target) {
        const Split divisor = coordinate_at(2, columns + x, pitch, rows);
        const Split column = position_of(coordinate_at(0, columns + x, pitch, rows), divisor);
        const Split line = position_of(coordinate_at(1, columns + x, pitch, rows), divisor);
        __global OUT* pixel = out + index_in(target, row.n, 0, row.y, x);
        const int count = min(target.size.w - x, LANE_COUNT);
#if READS_WORDS && TAPS == 2
        // No result between bytes can saturate, so these count nothing.
        if (count == 8 && is_interior(column, line, source)) {
            float8 results[4];
            interpolate_interior(results, in + image, column, line, source);
            store_pixels(results, 0, pixel, target, 8);
            continue;
        }
#endif
        const Samples across = samples_at(column, source.whole.w, 0, source.whole.w, source.stride.w);
        const Samples down =
            samples_at(line, source.whole.h, source.origin.h, source.size.h, source.stride.h);
#if TAPS == 1
        copy_nearest(in + image, pixel, &down, &across, source, target, count, (OUT)fill_bits);
#else
        for (int first = 0; first < CHANNELS; first += 4) {
            float8 results[4];
            interpolate(results, in + image, &down, &across, first, source, last_word, fill);
#pragma unroll
            for (int c = 0; c < min(CHANNELS, 4); ++c) {
                TALLY_RESULTS(results[c], LANES < (first + c < CHANNELS ? count : 0));
            }
            store_pixels(results, first, pixel, target, count);
        }
#endif
    }
    SUBMIT_TALLIES;
}
