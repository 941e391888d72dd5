// Statistics and histograms of a region. Launches run over columns, rows and channels, and each work-item
// takes every so-many-th vector of every so-many-th row.

typedef struct {
    Dims origin;
    Dims size;
} Region;

#define FOR_EACH_LINE(line, region)                                                    \
    for (uint line = get_global_id(1); line < (uint)(region).size.n * (region).size.h; \
         line += get_global_size(1))
#define FOR_EACH_VECTOR(x, region) \
    for (int x = get_global_id(0) * 8; x < (region).size.w; x += get_global_size(0) * 8)

INLINE index_t line_start(Tile source, Region region, uint line) {
    return index_in(source, region.origin.n + line / region.size.h, region.origin.c + get_global_id(2),
                    region.origin.h + line % region.size.h, region.origin.w);
}

// Past the region's edge, lanes repeat its last element.
INLINE VECTOR(IN) load_columns(const __global IN* line, index_t stride, int x, int width) {
    const __global IN* from = line + x * stride;
    if (x + 8 <= width) {
        return (VECTOR(IN))(from[0], from[stride], from[2 * stride], from[3 * stride], from[4 * stride],
                            from[5 * stride], from[6 * stride], from[7 * stride]);
    }
    const long8 offsets = convert_long8(min(LANES, (int8)(width - 1 - x))) * (long)stride;
    return GATHER8(IN, from, offsets);
}

#ifdef BINS

__kernel void histogram(const __global IN* restrict in, __global uint* restrict out, Tile source,
                        Region region, float half_low, float scale) {
    __local uint counts[BINS];
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) {
        counts[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_EACH_LINE(line, region) {
        const __global IN* start = in + line_start(source, region, line);
        FOR_EACH_VECTOR(x, region) {
            const float8 value = TO_FLOAT8(IN)(load_columns(start, source.stride.w, x, region.size.w));
            float8 place = (value * 0.5f - half_low) * scale;
            place = place > 0.0f ? place : 0.0f;
            place = place < BINS - 1.0f ? place : BINS - 1.0f;
            int bins[8];
            vstore8(fabs(value) < INFINITY && x + LANES < region.size.w ? convert_int8(place) : -1, 0, bins);
            for (int lane = 0; lane < 8; ++lane) {
                if (bins[lane] >= 0 && GROUP == 1) {
                    ++counts[bins[lane]];
                } else if (bins[lane] >= 0) {
                    atomic_inc(counts + bins[lane]);
                }
            }
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    out += (get_global_id(2) * get_global_size(1) + get_global_id(1)) * BINS;
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) {
        out[bin] = counts[bin];
    }
}

#else

// EXACT holds any element without rounding: the 32-bit integer type itself, or else float.
// The sums are of value * shrink - pivot, which keeps their digits where the values lie close together.
typedef struct {
    EXACT min, max;
    float pivot, sum, squares;
    int count, at_limits, nans, infinities;
} Partial;

#define REDUCE(combine, v)                                     \
    combine(combine(combine(v.s0, v.s1), combine(v.s2, v.s3)), \
            combine(combine(v.s4, v.s5), combine(v.s6, v.s7)))
#define ADD(a, b) ((a) + (b))

__kernel void summarize(const __global IN* restrict in, __global Partial* restrict out, Tile source,
                        Region region, EXACT lowest, EXACT highest, float shrink) {
    const IN first = in[line_start(source, region, get_global_id(1))];
    const float pivot = isfinite(TO_FLOAT(IN)(first)) ? TO_FLOAT(IN)(first) * shrink : 0.0f;
    VECTOR(EXACT) least = highest;
    VECTOR(EXACT) most = lowest;
    float8 sum = 0.0f;
    float8 squares = 0.0f;
    int8 count = 0;
    int8 at_limits = 0;
    int8 nans = 0;
    int8 infinities = 0;
    // Not a constant, which would compile to a widening of booleans that Oclgrind gets wrong.
    const int8 one = min(region.size.w, 1);

    FOR_EACH_LINE(line, region) {
        const __global IN* start = in + line_start(source, region, line);
        FOR_EACH_VECTOR(x, region) {
            const VECTOR(IN) element = load_columns(start, source.stride.w, x, region.size.w);
            const float8 value = TO_FLOAT8(IN)(element);
            const VECTOR(EXACT) exact = EXACT_VALUE;
            // A true comparison is -1 in each lane.
            const int8 is_inside = x + LANES < region.size.w;
            const int8 is_counted = IS_FLOAT ? is_inside & (fabs(value) < INFINITY) : is_inside;
            count += one & is_counted;
            least = is_counted && exact < least ? exact : least;
            most = is_counted && exact > most ? exact : most;
            const float8 distance = is_counted ? value * shrink - pivot : 0.0f;
            sum += distance;
            squares = MAD(distance, distance, squares);
            if (IS_FLOAT) {
                nans += one & (is_inside && value != value);
                infinities += one & (is_inside && fabs(value) == INFINITY);
            } else {
                at_limits += one & (is_inside && (exact == lowest || exact == highest));
            }
        }
    }

    const Partial partial = {REDUCE(min, least),     REDUCE(max, most),    pivot,
                             REDUCE(ADD, sum),       REDUCE(ADD, squares), REDUCE(ADD, count),
                             REDUCE(ADD, at_limits), REDUCE(ADD, nans),    REDUCE(ADD, infinities)};
    out[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)] =
        partial;
}

#endif
