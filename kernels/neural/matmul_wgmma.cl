// A product of half matrices on Hopper's wgmma, as a persistent, warp-specialised pipeline. A work-group
// takes one tile after another. Its last warpgroup only loads, into a ring of STAGES. Each of the other
// CONSUMERS sums 64 rows by PRODUCT_WIDTH columns.
//
//     one stage                ┌─ panel ─┬─ panel ─┬─ ... ─┐
//                              │    b    │    b    │       │ 64 deep
//               ┌─ 64 deep ─┐  ├─────────┴─────────┴───────┤
//               │ a's panel │  │        consumer 0         │
//               ├───────────┤  ├───────────────────────────┤
//               │ a's panel │  │        consumer 1         │
//               └───────────┘  └────── PRODUCT_WIDTH ──────┘
//
// A panel is 64 lines of 64 halves that are neighbours in memory, whichever way those run. wgmma transposes
// it where needed, so no factor is repacked. Each factor's runs of neighbours are whole vectors.

#define TILE_ROWS (64 * CONSUMERS)
#define PANEL_BYTES (64 * LINE_BYTES)
#define A_BYTES (TILE_ROWS * LINE_BYTES)
#define STAGE_BYTES (A_BYTES + PRODUCT_WIDTH * LINE_BYTES)

#define FOR_EACH_TILE(tile) for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0))

// Starts to copy a factor's panels, from `first` on along its side and from `k` on in the depth. Eight
// neighbouring work-items move a line. What lies outside becomes 0.
INLINE void copy_panels(uint buffer, const __global ushort* factor, int panels, bool along_depth, int first,
                        int side, int k, int depth) {
    const int line = get_local_id(0) / 8;
    const int in_line = get_local_id(0) % 8 * 8;
#pragma unroll
    for (int pass = 0; pass < 4 * panels; ++pass) {
        const int in_side = first + (along_depth ? 16 * pass + line : pass / 4 * 64 + in_line);
        const int in_depth = k + (along_depth ? in_line : pass % 4 * 16 + line);
        const int index = along_depth ? in_side * depth + in_depth : in_depth * side + in_side;
        start_indexed_copy(buffer + place_in_lines(line, 2 * in_line) + 16 * pass * LINE_BYTES, factor,
                           in_side < side & in_depth < depth ? index : -1, 16);
    }
}

// The part of a factor's panels that product number `quarter` of a stage takes.
INLINE ulong quarter_of(uint panels, bool along_depth, int quarter) {
    // A matrix's description counts in pieces of 16 bytes.
    return along_depth ? matrix_at(panels) + 2 * quarter
                       : transposed_matrix_at(panels, PANEL_BYTES) + LINE_BYTES * quarter;
}

// Each batch of products is queued before the one ahead of it is awaited, so that the tensor cores never
// idle.
INLINE void multiply(float* sums, Ring* ring, uint consumer, int depth) {
    uint used = 0;
#pragma unroll 1
    for (int k = 0; k < depth; k += 64) {
        await_full(*ring);
        show_copies_to_products();
        open_batch_of_products();
#pragma unroll
        for (int quarter = 0; quarter < 4; ++quarter) {
            start_product(sums, quarter_of(buffer_of(*ring) + consumer * PANEL_BYTES, A_ALONG_DEPTH, quarter),
                          quarter_of(buffer_of(*ring) + A_BYTES, B_ALONG_DEPTH, quarter),
                          quarter > 0 || k > 0);
        }
        close_batch_of_products();
        await_earlier_products();
        if (k > 0) {
            release(used);
        }
        used = free_mbarrier(*ring);
        advance(ring);
    }
    await_all_products(sums);
    release(used);
}

// A warp gathers its 16 rows in local memory, 64 columns at a time, and stores them as whole lines. `out` is
// at its first result, and it has `rows_left` and `columns_left` from there on.
INLINE void store_results(const float* sums, __local uchar* lines, __global OUT* out, int rows_left,
                          int columns_left, int columns) {
    const int lane = get_local_id(0) % 32;
#pragma unroll
    for (int left = 0; left < PRODUCT_WIDTH; left += 64) {
        keep_order();
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            store_matrix(local_address(lines) + place_in_lines(lane % 16, 32 * i + lane / 16 * 16),
                         as_uint4(FROM_FLOAT8(OUT)(vload8(i, sums + left / 2))));
        }
        keep_order();
#pragma unroll
        for (int pass = 0; pass < 4; ++pass) {
            const int row = 4 * pass + lane / 8;
            const int column = left + lane % 8 * 8;
            const uint4 piece = *(const __local uint4*)(lines + place_in_lines(row, lane % 8 * 16));
            if (row < rows_left && column < columns_left) {
                __global OUT* to = out + (row * columns + column);
                OUT_ALIGNED ? store_uint4(piece, to)
                            : store_lanes(as_ushort8(piece), to, columns_left - column);
            }
        }
    }
}

typedef struct {
    uchar stages[STAGES][STAGE_BYTES];
    uchar results[CONSUMERS][PANEL_BYTES];
    ulong2 mbarriers[STAGES];
} Buffers;

__kernel __attribute__((reqd_work_group_size(WARPGROUP, CONSUMERS + 1, 1))) void matmul_wgmma(
    const __global A* a, const __global B* b, __global OUT* restrict out, const __global int* restrict starts,
    int rows, int columns, int depth, int tiles) {
    __local Buffers buffers __attribute__((aligned(1024)));
    Ring ring = {local_address(buffers.stages), local_address(buffers.mbarriers), STAGES, STAGE_BYTES};
    const uint warpgroup = uniform_in_warp(get_local_id(1));
    if (warpgroup == 0 && get_local_id(0) == 0) {
        init_ring(ring, WARPGROUP, 4 * CONSUMERS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (warpgroup == CONSUMERS) {
        FOR_EACH_TILE(tile) {
            const Corner corner = corner_of(tile, rows, columns, TILE_ROWS, PRODUCT_WIDTH);
            // The first matrices start at 0, and a short launch gains by not waiting to read that.
            const int2 start = corner.matrix == 0 ? (int2)0 : vload2(corner.matrix, starts);
#pragma unroll 1
            for (int k = 0; k < depth; k += 64) {
                await_free(ring);
                copy_panels(buffer_of(ring), a + start.x, CONSUMERS, A_ALONG_DEPTH, corner.row, rows, k,
                            depth);
                copy_panels(buffer_of(ring) + A_BYTES, b + start.y, PRODUCT_WIDTH / 64, B_ALONG_DEPTH,
                            corner.column, columns, k, depth);
                arrive_after_copies(full_mbarrier(ring));
                advance(&ring);
            }
        }
        close_batch_of_copies();
        AWAIT_ALL_BATCHES_BUT(0);
        return;
    }
    const int first_row = get_local_id(0) / 32 * 16;
    float sums[SUMS] = {0.0f};
    FOR_EACH_TILE(tile) {
        const Corner corner = corner_of(tile, rows, columns, TILE_ROWS, PRODUCT_WIDTH);
        const int row = corner.row + 64 * warpgroup + first_row;
        multiply(sums, &ring, warpgroup, depth);
        store_results(sums, buffers.results[warpgroup] + first_row * LINE_BYTES,
                      out + ((long)(corner.matrix * rows + row) * columns + corner.column), rows - row,
                      columns - corner.column, columns);
    }
}
