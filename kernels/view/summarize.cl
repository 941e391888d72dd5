// The range, sums and counts of a region's values, for each work-item.
//
// STEP is for CPUs, where a row's elements lie side by side: the channels among them. Else it is 0.
// EXACT holds any element without rounding: the 32-bit integer type itself, or else float.
// The sums are of value * shrink - pivot, which keeps their digits where the values lie close together.
typedef struct {
    EXACT min, max;
    float pivot, sum, squares;
    int count, at_limits, nans, infinities;
} Partial;

// The same for each lane.
typedef struct {
    VECTOR(EXACT) least, most;
    float8 pivot, sum, squares;
    int8 count, at_limits, nans, infinities;
} Totals;

typedef struct {
    EXACT lowest, highest;
    float shrink;
    // Not a constant, which would compile to a widening of booleans that Oclgrind gets wrong.
    int8 one;
} Terms;

INLINE void begin(Totals* totals, float8 first, Terms terms) {
    totals->least = terms.highest;
    totals->most = terms.lowest;
    totals->pivot = fabs(first) < INFINITY ? first * terms.shrink : 0.0f;
    totals->sum = totals->squares = 0.0f;
    totals->count = totals->at_limits = totals->nans = totals->infinities = 0;
}

// A true comparison is -1 in each lane. With `trusts`, a value that is not finite spoils the sum.
INLINE void add(Totals* totals, VECTOR(IN) element, int8 is_inside, bool trusts, Terms terms) {
    const float8 value = TO_FLOAT8(IN)(element);
    const VECTOR(EXACT) exact = EXACT_VALUE;
    const int8 is_counted = IS_FLOAT && !trusts ? is_inside & (fabs(value) < INFINITY) : is_inside;
    totals->count += terms.one & is_counted;
    totals->least = is_counted && exact < totals->least ? exact : totals->least;
    totals->most = is_counted && exact > totals->most ? exact : totals->most;
    const float8 distance = is_counted ? value * terms.shrink - totals->pivot : 0.0f;
    totals->sum += distance;
    totals->squares = MAD(distance, distance, totals->squares);
    if (!IS_FLOAT) {
        totals->at_limits += terms.one & (is_inside && (exact == terms.lowest || exact == terms.highest));
    } else if (!trusts) {
        totals->nans += terms.one & (is_inside && value != value);
        totals->infinities += terms.one & (is_inside && fabs(value) == INFINITY);
    }
}

#define REDUCE(combine, v)                                     \
    combine(combine(combine(v.s0, v.s1), combine(v.s2, v.s3)), \
            combine(combine(v.s4, v.s5), combine(v.s6, v.s7)))
#define ADD(a, b) ((a) + (b))

INLINE void store_partial(const Totals* totals, __global Partial* to) {
    const Partial partial = {
        REDUCE(min, totals->least),     REDUCE(max, totals->most),    totals->pivot.s0,
        REDUCE(ADD, totals->sum),       REDUCE(ADD, totals->squares), REDUCE(ADD, totals->count),
        REDUCE(ADD, totals->at_limits), REDUCE(ADD, totals->nans),    REDUCE(ADD, totals->infinities)};
    *to = partial;
}

#if STEP == 0

__kernel void summarize(const __global IN* restrict in, __global Partial* restrict out, Tile source,
                        Region region, EXACT lowest, EXACT highest, float shrink) {
    const Terms terms = {lowest, highest, shrink, (int8)min(region.size.w, 1)};
    const int channel = get_global_id(2);
    Totals totals;
    begin(&totals, TO_FLOAT(IN)(in[line_start(source, region, channel, get_global_id(1))]), terms);
    FOR_EACH_LINE(line, region) {
        const __global IN* start = in + line_start(source, region, channel, line);
        FOR_EACH_VECTOR(x, region) {
            add(&totals, load_columns(start, source.stride.w, x, region.size.w), x + LANES < region.size.w,
                false, terms);
        }
    }
    store_partial(&totals, out + (channel * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
                               get_global_id(0));
}

#else

// Eight pixels are STEP vectors, so each lane of each vector stays with one channel. This adds a line's
// whole pixels in eights, and says whether their values were all finite.
INLINE bool add_trusting(Totals* totals, const __global IN* start, int groups, Terms terms) {
    Totals trial[STEP];
#pragma unroll
    for (int i = 0; i < STEP; ++i) {
        trial[i] = totals[i];
    }
    for (int group = 0; group < groups; ++group, start += 8 * STEP) {
        keep_streaming(start, 8 * STEP * sizeof(IN));
#pragma unroll
        for (int i = 0; i < STEP; ++i) {
            add(trial + i, LOAD_ANYWHERE(8, start + 8 * i), -1, true, terms);
        }
    }
    float8 all = 0.0f;
#pragma unroll
    for (int i = 0; i < STEP; ++i) {
        all += trial[i].sum;
    }
    const bool is_finite = isfinite(REDUCE(ADD, all));
#pragma unroll
    for (int i = 0; i < STEP; ++i) {
        if (is_finite) {
            totals[i] = trial[i];
        }
    }
    return is_finite;
}

// Gathers the lanes of one channel.
INLINE void gather_channel(Totals* own, const Totals* totals, int channel) {
    for (int member = 0; member < sizeof(Totals) / sizeof(uint8); ++member) {
        for (int lane = 0; lane < 8; ++lane) {
            const int i = lane * STEP + channel;
            ((uint*)own)[8 * member + lane] = ((const uint*)(totals + i / 8))[8 * member + i % 8];
        }
    }
}

__kernel void summarize(const __global IN* restrict in, __global Partial* restrict out, Tile source,
                        Region region, EXACT lowest, EXACT highest, float shrink) {
    const Terms terms = {lowest, highest, shrink, (int8)min(region.size.w, 1)};
    const int first_channel = get_global_id(2) * STEP;
    const __global IN* first = in + line_start(source, region, first_channel, get_global_id(1));
    Totals totals[STEP];
    for (int i = 0; i < STEP; ++i) {
        const int8 channels = (8 * i + LANES) % STEP;
        begin(totals + i, TO_FLOAT8(IN)(GATHER8(IN, first, channels)), terms);
    }
    const int length = region.size.w * STEP;
    FOR_EACH_LINE(line, region) {
        const __global IN* start = in + line_start(source, region, first_channel, line);
        const int groups = region.size.w / 8;
        for (int i = add_trusting(totals, start, groups, terms) ? groups * STEP : 0; 8 * i < length; ++i) {
            add(totals + i % STEP, load_columns(start, 1, 8 * i, length), 8 * i + LANES < length, false,
                terms);
        }
    }
    for (int c = 0; c < STEP; ++c) {
        Totals own;
        gather_channel(&own, totals, c);
        store_partial(&own, out + (first_channel + c) * get_global_size(1) + get_global_id(1));
    }
}

#endif
