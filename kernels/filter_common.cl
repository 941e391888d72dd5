// What the filter kernels share.
//
// None of them knows the border rules. The host passes two tables: for each row and each column of the padded
// output, the row of the input buffer or the column that it reads, or OUTSIDE for the fill value.

#define OUTSIDE -1

typedef struct {
    int height, width;
    float fill;
    // The result is sum * scale + offset.
    float scale, offset;
    // The weight of the input element itself, which is 0 unless scale is 1.
    float center;
} Filter;

// Layouts with h directly before w are planes of contiguous rows, in which pixels are `step` elements apart.
typedef struct {
    int step;
    int row_length;
    int in_rows, out_rows;
    int rows_per_item;
} Planes;

// Element `index` of the padded row, counted from the start of the padding.
INLINE float padded_element(const __global IN* row, const __global int* columns, int index, int step,
                            float fill) {
    const int column = columns[index / step];
    return column == OUTSIDE ? fill : TO_FLOAT(IN)(row[column * step + index % step]);
}

// Adds the input elements at `from` to eight sums, of which the first `count` are wanted.
INLINE float8 add_center(float8 sums, const __global IN* from, int count, Filter filter) {
    const int8 lanes = min(LANES, (int8)(count - 1));
    return count <= 0 ? sums
                      : fma(TO_FLOAT8(IN)(count >= 8 ? vload8(0, from) : GATHER8(IN, from, lanes)),
                            filter.center, sums);
}

// Stores the first `count` lanes.
INLINE void store_lanes(VECTOR(OUT) value, __global OUT* to, int count) {
    OUT lanes[8];
    vstore8(value, 0, lanes);
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        if (lane < count) {
            to[lane] = lanes[lane];
        }
    }
}

// Scales eight sums and stores the first `count`. ALIGNED says whether rows start on whole vectors.
#ifdef ALIGNED
INLINE void store_results(float8 sums, __global OUT* to, int count, Filter filter) {
    const VECTOR(OUT) results = FROM_FLOAT8(OUT)(fma(sums, (float8)filter.scale, (float8)filter.offset));
    if (count < 8) {
        store_lanes(results, to, ALIGNED ? 0 : count);
    } else if (ALIGNED) {
        STORE_ALIGNED8(OUT)(results, to);
    } else {
        store_unaligned(results, to);
    }
}
#endif
