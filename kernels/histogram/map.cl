// The last launch of a step that has looked at a histogram: each element goes through what the host found.
//
// MAPPING  which of those below
// INVERTS  whether a threshold gives white at and below it
// SEGMENT  the columns that a group takes

#define EQUALIZE 0
#define CLAHE 1
#define THRESHOLD 2
#define STRETCH 3

// Where a row or a column lies between the middles of two cells, whose tables start at `first` and `second`.
typedef struct {
    int first, second;
    float share;
} Between;

// Between the tables of the four nearest cells, in OpenCV's order of operations.
INLINE OUT blended(const __global ushort* levels, Between down, Between across) {
    const float upper = levels[down.first + across.first] * (1.0f - across.share) +
                        levels[down.first + across.second] * across.share;
    const float lower = levels[down.second + across.first] * (1.0f - across.share) +
                        levels[down.second + across.second] * across.share;
    const float level = upper * (1.0f - down.share) + lower * down.share;
    // Adding 2^23 rounds it to the nearest even level, in the low bits.
    return IS_FLOAT ? FROM_FLOAT(OUT)(level * (1.0f / LAST_LEVEL)) : element_of(as_uint(level + 0x1p23f));
}

// A CPU takes a run of integers at once, by the same arithmetic.
#define TAKES_RUNS (GROUP == 1 && STEP == 1 && !IS_FLOAT)

#if TAKES_RUNS && MAPPING == EQUALIZE && defined(__AVX512BW__) && PASTE(IS_BYTE_, IN)
#define RUN 32
typedef short short32 __attribute__((ext_vector_type(32), aligned(2)));
typedef uchar uchar32 __attribute__((ext_vector_type(32), aligned(1)));

// Each permutation picks from a quarter of the table.
INLINE bool map_run(const __global IN* from, __global OUT* to, const __global ushort* levels, Between down,
                    const __global Between* across) {
    const short32 bytes = __builtin_convertvector(*(const __global uchar32*)from, short32);
    const __global short32* eighths = (const __global short32*)levels;
    short32 found = 0;
#pragma unroll
    for (short i = 0; i < 4; ++i) {
        found = bytes >> (short)6 == i
                    ? __builtin_ia32_vpermi2varhi512(eighths[2 * i], bytes, eighths[2 * i + 1])
                    : found;
    }
    *(__global uchar32*)to = __builtin_convertvector(found, uchar32);
    return true;
}
#elif TAKES_RUNS && MAPPING == CLAHE
#define RUN 8
#define LEVELS_AT(table)                                                                          \
    (ushort8)(table[at[0]], table[at[1]], table[at[2]], table[at[3]], table[at[4]], table[at[5]], \
              table[at[6]], table[at[7]])

// False unless all of the columns lie between the same two cells.
INLINE bool map_run(const __global IN* from, __global OUT* to, const __global ushort* levels, Between down,
                    const __global Between* across) {
    if (across[0].first != across[7].first || across[0].second != across[7].second) {
        return false;
    }
    uint at[8];
    float shares[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        at[i] = key_of(from[i], 0);
        shares[i] = across[i].share;
    }
    const float8 share = vload8(0, shares);
    float8 lines[2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        const __global ushort* left = levels + (i == 0 ? down.first : down.second) + across->first;
        const __global ushort* right = left + across->second - across->first;
        lines[i] =
            convert_float8(LEVELS_AT(left)) * (1.0f - share) + convert_float8(LEVELS_AT(right)) * share;
    }
    const float8 level = lines[0] * (1.0f - down.share) + lines[1] * down.share;
    STORE_ANYWHERE(8, WRAP8(OUT)(as_uint8(level + 0x1p23f)) ^ (VECTOR(OUT))element_of(0), to);
    return true;
}
#endif

INLINE OUT stretched(IN value, LevelScale scale) {
    const float share = share_of(value, scale, 1.0f);
    return IS_FLOAT ? FROM_FLOAT(OUT)(share) : element_of(as_uint(share * LAST_LEVEL + 0x1p23f));
}

// `found` has `size` words for each plane: tables of levels, a threshold, or the scale of a stretch.
__kernel void map_levels(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                         const __global LevelScale* restrict scales, const __global uint* restrict found,
                         int size, const __global Between* restrict rows,
                         const __global Between* restrict columns) {
    const int n = target.origin.n + (uint)get_global_id(1) / target.size.h;
    const int y = target.origin.h + (uint)get_global_id(1) % target.size.h;
    const int first = get_group_id(0) * SEGMENT;
    const int end = min(first + SEGMENT, target.size.w);
    for (int c = 0; c < target.size.c; ++c) {
        const __global IN* from = in + index_in(source, n, c, y, 0);
        __global OUT* to = out + index_in(target, n, c, y, 0);
        if (c == COLORS) {
            FOR_EACH_OF(x, first, end) {
                to[x * APART(target)] = from[x * APART(source)];
            }
            continue;
        }
        const size_t plane = (size_t)(n - target.origin.n) * COLORS + c;
        const __global uint* own = found + plane * size;
        const __global ushort* levels = (const __global ushort*)found + 2 * plane * size;
        LevelScale scale = {as_float(own[0]), as_float(own[size > 1 ? 1 : 0])};
        if (IS_FLOAT && MAPPING != STRETCH) {
            scale = scales[plane];
        }
        const int threshold = own[0];
        const Between down = rows[MAPPING == CLAHE ? y : 0];
#if MAPPING == EQUALIZE && !defined(RUN)
#pragma unroll 8
#endif
        FOR_EACH_OF(x, first, end) {
#ifdef RUN
            while (x + RUN < end &&
                   map_run(from + x, to + x, levels, down, columns + (MAPPING == CLAHE ? x : 0))) {
                x += RUN;
            }
#endif
            const IN value = from[x * APART(source)];
            const int level = level_of(value, scale);
            const OUT result = MAPPING == EQUALIZE ? element_at_level(levels[level])
                               : MAPPING == CLAHE  ? blended(levels + level, down, columns[x])
                               : MAPPING == STRETCH
                                   ? stretched(value, scale)
                                   : element_at_level((level > threshold) != INVERTS ? LAST_LEVEL : 0);
            to[x * APART(target)] = is_nan_element(value) ? value : result;
        }
    }
}
