// Fills in the two colours that each site of a Bayer mosaic lacks, eight sites at a time.
//
// MALVAR    whether the site's own colour corrects the others, as in Malvar, He and Cutler (2004)
// HEADROOM  the input is divided by it, so that sums of large floats stay finite

#define REACH (MALVAR ? 2 : 1)

typedef struct {
    const __global IN* rows[2 * REACH + 1];
    const __global int* columns;
    index_t step;
    int x;
    bool is_dense;
} Sites;

INLINE float8 stored_at(const Sites* sites, int down, int across) {
    const __global IN* row = sites->rows[REACH + down];
    if (sites->is_dense) {
        return TO_FLOAT8(IN)(LOAD_ANYWHERE(8, row + sites->x + across));
    }
    const PASTE(INDEX, 8) at =
        PASTE(convert_, PASTE(INDEX, 8))(vload8(0, sites->columns + sites->x + REACH + across)) * sites->step;
    return TO_FLOAT8(IN)(GATHER8(IN, row, at));
}

#define AT(down, across) (stored_at(sites, down, across) * (1.0f / HEADROOM))

// `is_colored` marks the sites that are red or blue. The row's own colour is that of those, the other one
// that of the rows above and below.
INLINE void interpolate(const Sites* sites, int8 is_colored, float8* own, float8* green, float8* other) {
    const float8 beside = AT(0, -1) + AT(0, 1);
    const float8 upright = AT(-1, 0) + AT(1, 0);
    const float8 diagonal = (AT(-1, -1) + AT(-1, 1)) + (AT(1, -1) + AT(1, 1));
#if MALVAR
    const float8 far_beside = AT(0, -2) + AT(0, 2);
    const float8 far_upright = AT(-2, 0) + AT(2, 0);
    const float8 far = far_beside + far_upright;
    const float8 at_green = 0.625f * AT(0, 0) - 0.125f * diagonal;
    const float8 cross = 0.5f * AT(0, 0) + 0.25f * (beside + upright) - 0.125f * far;
    const float8 along = at_green + 0.5f * beside - 0.125f * far_beside + 0.0625f * far_upright;
    const float8 between = at_green + 0.5f * upright - 0.125f * far_upright + 0.0625f * far_beside;
    const float8 opposite = 0.75f * AT(0, 0) + 0.25f * diagonal - 0.1875f * far;
#else
    const float8 cross = 0.25f * (beside + upright);
    const float8 along = 0.5f * beside;
    const float8 between = 0.5f * upright;
    const float8 opposite = 0.25f * diagonal;
#endif
#define RESTORED(sum) (HEADROOM > 1 ? scale_up(sum, HEADROOM, 0.0f) : (sum))
    *own = is_colored ? stored_at(sites, 0, 0) : RESTORED(along);
    *green = is_colored ? RESTORED(cross) : stored_at(sites, 0, 0);
    *other = RESTORED(is_colored ? opposite : between);
}

#if defined(__AVX2__) && PASTE(IS_BYTE_, IN) && !MALVAR && CHANNELS_INNERMOST
#define TAKES_SIXTEEN
#define SIXTEEN_AT(down, across) \
    convert_ushort16(LOAD_ANYWHERE(16, sites->rows[REACH + down] + sites->x + across))

// Ties go to the even value.
INLINE uchar16 quarter_of(ushort16 sum) {
    return convert_uchar16((sum + (ushort)1 + (sum >> (ushort)2 & (ushort)1)) >> (ushort)2);
}

// The same bytes as `interpolate` gives, for sixteen sites at once, from sums in shorts.
INLINE void store_sixteen(const Sites* sites, short16 is_colored, bool is_red_row, __global uchar* to) {
    keep_streaming(sites->rows[2 * REACH] + sites->x, 1);
    keep_streaming(to, 1);
    const ushort16 middle = SIXTEEN_AT(0, 0) << (ushort)2;
    const ushort16 beside = SIXTEEN_AT(0, -1) + SIXTEEN_AT(0, 1);
    const ushort16 upright = SIXTEEN_AT(-1, 0) + SIXTEEN_AT(1, 0);
    const ushort16 diagonal = SIXTEEN_AT(-1, -1) + SIXTEEN_AT(-1, 1) + SIXTEEN_AT(1, -1) + SIXTEEN_AT(1, 1);
    const uchar16 own = quarter_of(is_colored ? middle : beside + beside);
    const uchar16 green = quarter_of(is_colored ? beside + upright : middle);
    const uchar16 other = quarter_of(is_colored ? diagonal : upright + upright);
    const uchar16 colors[3] = {is_red_row ? own : other, green, is_red_row ? other : own};
#pragma unroll
    for (int piece = 0; piece < 3; ++piece) {
        const char16 places = convert_char16((int16)(LANES, LANES + 8) + 16 * piece);
        char16 bytes = 0;
#pragma unroll
        for (char c = 0; c < 3; ++c) {
            bytes |= __builtin_ia32_pshufb128(as_char16(colors[c]),
                                              places % (char)3 == c ? places / (char)3 : (char16)-1);
        }
        STORE_ANYWHERE(16, as_uchar16(bytes), to + 16 * piece);
    }
}
#endif

// `red` is the row and the column of the red site in each 2×2 block.
__kernel void demosaic(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                       const __global int* restrict rows, const __global int* restrict columns,
                       int2 red COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    Sites sites = {{0}, columns, source.stride.w};
#pragma unroll
    for (int i = 0; i <= 2 * REACH; ++i) {
        sites.rows[i] =
            in + index_in(source, row.n, 0, source.origin.h + rows[row.y - target.origin.h + i], 0);
    }
    const bool is_red_row = (row.y & 1) == red.s0;
    const int8 is_colored = (LANES & 1) == (is_red_row ? red.s1 : 1 - red.s1);
    DECLARE_TALLIES;
    FOR_EACH_RUN(x, target) {
        float8 own, green, other;
        sites.x = x;
#ifdef TAKES_SIXTEEN
        const bool has_own_row = get_global_size(0) == 1 && sites.step == 1 && target.stride.w == 3;
        for (; has_own_row && x >= REACH && x + 16 + REACH <= target.size.w; sites.x = x += 16) {
            store_sixteen(&sites, convert_short16((int16)(is_colored, is_colored)), is_red_row,
                          out + index_in(target, row.n, 0, row.y, x));
        }
#endif
        keep_streaming(sites.rows[2 * REACH] + x, 1);
        keep_streaming(out + index_in(target, row.n, 0, row.y, x), 1);
        // Each branch gets its own copy of the loads.
        if (sites.step == 1 && x >= REACH && x + 8 + REACH <= target.size.w) {
            sites.is_dense = true;
            interpolate(&sites, is_colored, &own, &green, &other);
        } else {
            sites.is_dense = false;
            interpolate(&sites, is_colored, &own, &green, &other);
        }
        const float8 colors[3] = {is_red_row ? own : other, green, is_red_row ? other : own};
#pragma unroll
        for (int c = 0; c < 3; ++c) {
            TALLY_RESULTS(colors[c], LANES < target.size.w - x);
        }
        store_pixels(colors, 0, out + index_in(target, row.n, 0, row.y, x), target, target.size.w - x);
    }
    SUBMIT_TALLIES;
}
