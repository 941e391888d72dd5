// A matrix product that is blocked in registers. A work-item sums ROWS rows by VECTORS vectors of eight
// columns.
//
//                      ┌─ 8·VECTORS ─┐
//                      │      b      │
//          ┌─ depth ─┐ ├─────────────┤
//     ROWS │    a    │ │    sums     │
//          └─────────┘ └─────────────┘
//
// A, B            The types of the two inputs.
// HAS_DENSE_ROWS  1 where b's columns are neighbours in memory, and fill a block.

#define BLOCK (8 * VECTORS)

// `starts` has where each product's two matrices start.
__kernel void matmul(const __global A* a, const __global B* b, __global OUT* restrict out,
                     const __global index_t* restrict starts, int rows, int columns, int depth,
                     int blocks_down, int a_row_step, int a_column_step, int b_row_step, int b_column_step) {
    const int blocks_in_matrix = (rows + ROWS - 1) / ROWS;
    const int matrix = (int)get_global_id(1) / blocks_in_matrix;
    const int top = (int)get_global_id(1) % blocks_in_matrix * ROWS;
    const int first_column = get_global_id(0) * BLOCK;
    if (get_global_id(1) >= blocks_down || first_column >= columns) {
        return;
    }
    // The last block of dense rows starts early, so that it reads whole vectors too.
    const int left = HAS_DENSE_ROWS ? min(first_column, columns - BLOCK) : first_column;
    a += starts[2 * matrix];
    b += starts[2 * matrix + 1];

    index_t row_starts[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        row_starts[row] = min(top + row, rows - 1) * (index_t)a_row_step;
    }
    float8 sums[ROWS][VECTORS] = {{(float8)0.0f}};
    for (int k = 0; k < depth; ++k, a += a_column_step, b += b_row_step) {
        float8 line[VECTORS];
#pragma unroll
        for (int v = 0; v < VECTORS; ++v) {
            const long8 offsets =
                convert_long8(min(left + 8 * v + LANES, (int8)(columns - 1))) * (long)b_column_step;
            line[v] =
                TO_FLOAT8(B)(HAS_DENSE_ROWS ? LOAD_ANYWHERE(8, b + left + 8 * v) : GATHER8(B, b, offsets));
        }
#pragma unroll
        for (int i = 0; i < ROWS * VECTORS; ++i) {
            const float8 value = TO_FLOAT(A)(a[row_starts[i / VECTORS]]);
            sums[i / VECTORS][i % VECTORS] = MAD(value, line[i % VECTORS], sums[i / VECTORS][i % VECTORS]);
        }
    }

#pragma unroll
    for (int i = 0; i < ROWS * VECTORS; ++i) {
        const int row = top + i / VECTORS;
        const int column = left + 8 * (i % VECTORS);
        const VECTOR(OUT) result = FROM_FLOAT8(OUT)(sums[i / VECTORS][i % VECTORS]);
        __global OUT* to = out + ((index_t)matrix * rows + min(row, rows - 1)) * columns + column;
        if (row < rows && column >= first_column && column + 8 <= columns) {
            STORE_ANYWHERE(8, result, to);
        } else if (row < rows) {
            OUT lanes[8];
            vstore8(result, 0, lanes);
            for (int lane = max(0, first_column - column); lane < min(8, columns - column); ++lane) {
                to[lane] = lanes[lane];
            }
        }
    }
}
