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
