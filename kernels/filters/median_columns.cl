// Medians of bytes on a CPU, in a time that does not follow the window's size, as in Perreault and Hébert
// (2007). A work-item takes a strip of STRIP columns. Each column keeps the histogram of the window's rows,
// and the window's own histogram gains one column and loses one as it moves along a row.
//
// Histograms are cumulative, and have two tiers: 16 coarse bins, and 16 fine ones within each of those. The
// window's fine bins are brought up to date only when the median falls among them.
//
// This file follows median_sliding.cl.

#define MOST_COLUMNS (STRIP + 30)
#define BINS (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

typedef struct {
    uchar16 coarse[MOST_COLUMNS];
    uchar16 fine[16][MOST_COLUMNS + 1];
} Columns;

// `change` is 1 for a row that joins, and 255 for one that leaves.
INLINE void count_row(__local Columns* columns, const __global IN* row, Tile source, int left, int count,
                      uchar change) {
    for (int i = 0; i < count; ++i) {
        const uchar key = key_of(row[column_at(source, left + i)], 0);
        columns->coarse[i] += BINS >= (uchar)(key / 16) ? (uchar16)change : (uchar16)0;
        columns->fine[key / 16][i] += BINS >= (uchar)(key % 16) ? (uchar16)change : (uchar16)0;
    }
}

INLINE short16 sum_of(const __local uchar16* histograms, int count) {
    short16 sum = 0;
    for (int i = 0; i < count; ++i) {
        sum += convert_short16(histograms[i]);
    }
    return sum;
}

// The first bin that takes the count past `most`.
INLINE int bin_past(short16 histogram, int most) {
    const char16 is_before = convert_char16(histogram <= (short)most);
#ifdef __SSE2__
    return __builtin_popcount(__builtin_ia32_pmovmskb128(is_before));
#else
    const ulong2 bits = popcount(as_ulong2(is_before));
    return (bits.s0 + bits.s1) / 8;
#endif
}

INLINE void find_medians(__global OUT* out, index_t step, const __local Columns* columns, int count,
                         int side) {
    short16 coarse = sum_of(columns->coarse, side - 1);
    short16 fine[16];
    int fine_at[16];
    for (int bin = 0; bin < 16; ++bin) {
        fine_at[bin] = -side;
    }
    for (int x = 0; x < count; ++x) {
        coarse += convert_short16(columns->coarse[x + side - 1]);
        const int bin = bin_past(coarse, side * side / 2);
        short totals[17] = {0};
        vstore16(coarse, 0, totals + 1);
        coarse -= convert_short16(columns->coarse[x]);

        const __local uchar16* within = columns->fine[bin];
        if (2 * (x - fine_at[bin]) > side) {
            fine[bin] = sum_of(within + x, side);
        } else {
            for (int i = fine_at[bin]; i < x; ++i) {
                fine[bin] += convert_short16(within[i + side]) - convert_short16(within[i]);
            }
        }
        fine_at[bin] = x;
        out[x * step] = element_of(16 * bin + bin_past(fine[bin], side * side / 2 - totals[bin]));
    }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void median_columns(const __global IN* restrict in,
                                                                            __global OUT* restrict out,
                                                                            Tile source, Tile target,
                                                                            int side, int rows_each) {
    __local Columns columns;
    const Plane plane = plane_of(target);
    const int radius = side / 2;
    const int left = get_global_id(0) * STRIP;
    const int count = min(STRIP, target.size.w - left);
    const int top = target.origin.h + get_global_id(1) * rows_each;
    const int bottom = min(top + rows_each, target.origin.h + target.size.h);
    for (int i = 0; i < count + 2 * radius; ++i) {
        columns.coarse[i] = 0;
        for (int bin = 0; bin < 16; ++bin) {
            columns.fine[bin][i] = 0;
        }
    }
    for (int y = top - 2 * radius; y < bottom; ++y) {
        count_row(&columns, row_at(in, source, plane, y + radius), source, left - radius, count + 2 * radius,
                  1);
        if (y >= top) {
            find_medians(out + index_in(target, plane.n, plane.c, y, left), target.stride.w, &columns, count,
                         side);
            count_row(&columns, row_at(in, source, plane, y - radius), source, left - radius,
                      count + 2 * radius, 255);
        }
    }
}
