// A matrix product for GPUs, tiled through local memory and blocked in registers. Each of 16×16 work-items
// sums ROWS by COLUMNS results, in squares of 4×4 that lie 64 apart, so that a warp's reads fall into
// different banks. Local memory is double-buffered: the next DEPTH values are fetched while these are summed.
//
//                              ┌──── 16·COLUMNS ────┐
//                              │         b          │ DEPTH
//               ┌─ DEPTH ─┐    ├───┬─────┬───┬──────┤
//               │         │    │4×4│     │4×4│      │
//       16·ROWS │    a    │    ├───┘     └───┘      │
//               │         │    ├───┐     ┌───┐      │
//               │         │    │4×4│     │4×4│      │
//               └─────────┘    └───┴─────┴───┴──────┘
//
// ROWS, COLUMNS         4 or 8. ROWS may also be 16
// A_ALIGNED, B_ALIGNED  whether a factor's runs of neighbours in memory are whole vectors

#define DEPTH 16
#define GROUP 256
#define FETCHES_FROM_A ((ROWS + 7) / 8)
#define TILE_ROWS (16 * ROWS)
#define TILE_COLUMNS (16 * COLUMNS)

// A work-item fetches eight neighbours in memory. These are the first one's places in the tile.
#define PLACE_IN_SIDE(along_depth, side) ((along_depth) ? item / 2 : item % ((side) / 8) * 8)
#define PLACE_IN_DEPTH(along_depth, side) ((along_depth) ? item % 2 * 8 : item / ((side) / 8))

// Eight neighbours in a factor, of which the first `count` exist. The others are 0.
#define DEFINE_FETCH(name, type, is_aligned)                                                     \
    INLINE VECTOR(type) name(const __global type* from, int count) {                             \
        if (count <= 0) {                                                                        \
            return (VECTOR(type))0;                                                              \
        }                                                                                        \
        if (is_aligned) {                                                                        \
            return LOAD_ALIGNED8(type)(from);                                                    \
        }                                                                                        \
        const int8 lanes = min(LANES, (int8)(count - 1));                                        \
        return select((VECTOR(type))0, GATHER8(type, from, lanes), MASK8(type)(lanes == LANES)); \
    }

DEFINE_FETCH(fetch_from_a, A, A_ALIGNED)
DEFINE_FETCH(fetch_from_b, B, B_ALIGNED)

// Where a work-item fetches from a factor next, and what is left from there on in both directions.
typedef struct {
    index_t index;
    int left_in_side, left_in_depth;
} Cursor;

// Those work-items that a narrow tile does not need have nothing left.
INLINE Cursor cursor_at(uint item, bool along_depth, int tile_side, int first, int side, int depth) {
    const int in_side = first + PLACE_IN_SIDE(along_depth, tile_side);
    const int in_depth = PLACE_IN_DEPTH(along_depth, tile_side);
    const Cursor cursor = {
        along_depth ? (index_t)in_side * depth + in_depth : (index_t)in_depth * side + in_side,
        side - in_side, item < 2 * tile_side && in_side < side ? depth - in_depth : 0};
    return cursor;
}

// Returns how many neighbours there are at the cursor, and moves it on.
INLINE int advance(Cursor* cursor, bool along_depth, int side) {
    const int count =
        along_depth || cursor->left_in_depth <= 0 ? cursor->left_in_depth : cursor->left_in_side;
    cursor->index += along_depth ? DEPTH : (index_t)DEPTH * side;
    cursor->left_in_depth -= DEPTH;
    return count;
}

// A tile in local memory has a line of `side` values for each place in the depth.
INLINE void put_in_tile(float8 values, __local float4* tile, uint item, bool along_depth, int side) {
    const int place = PLACE_IN_DEPTH(along_depth, side) * side + PLACE_IN_SIDE(along_depth, side);
    if (!along_depth) {
        tile[place / 4] = values.lo;
        tile[place / 4 + 1] = values.hi;
        return;
    }
    float lanes[8];
    vstore8(values, 0, lanes);
#pragma unroll
    for (int k = 0; k < 8; ++k) {
        ((__local float*)tile)[place + k * side] = lanes[k];
    }
}

// `a` and `b` are at the work-item's first four values.
INLINE void add_tiles(float4 sums[ROWS][COLUMNS / 4], const __local float4* a, const __local float4* b) {
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
        float values[ROWS];
#pragma unroll
        for (int i = 0; i < ROWS / 4; ++i) {
            vstore4(a[k * TILE_ROWS / 4 + 16 * i], i, values);
        }
#pragma unroll
        for (int i = 0; i < COLUMNS / 4; ++i) {
            const float4 four = b[k * TILE_COLUMNS / 4 + 16 * i];
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                sums[row][i] = MAD((float4)values[row], four, sums[row][i]);
            }
        }
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void matmul_tiles(
    const __global A* a, const __global B* b, __global OUT* restrict out,
    const __global index_t* restrict starts, int rows, int columns, int depth) {
    __local float4 tiles_of_a[2][DEPTH * TILE_ROWS / 4];
    __local float4 tiles_of_b[2][DEPTH * TILE_COLUMNS / 4];
    const uint item = get_local_id(0);
    const Corner corner = corner_of(get_group_id(0), rows, columns, TILE_ROWS, TILE_COLUMNS);
    a += starts[2 * corner.matrix];
    b += starts[2 * corner.matrix + 1];
    Cursor in_a[FETCHES_FROM_A];
#pragma unroll
    for (int i = 0; i < FETCHES_FROM_A; ++i) {
        in_a[i] = cursor_at(item + i * GROUP, A_ALONG_DEPTH, TILE_ROWS, corner.row, rows, depth);
    }
    Cursor in_b = cursor_at(item, B_ALONG_DEPTH, TILE_COLUMNS, corner.column, columns, depth);
    const bool fetches_a = ROWS >= 8 || item < 2 * TILE_ROWS;
    const bool fetches_b = COLUMNS == 8 || item < 2 * TILE_COLUMNS;

    // A warp is four squares down by eight across.
    const int down = item / 64 * 4 + item / 16 % 2 * 2 + item % 2;
    const int across = item / 32 % 2 * 8 + item / 2 % 8;
    float4 sums[ROWS][COLUMNS / 4] = {{(float4)0.0f}};
    for (int first = 0, side = 0; first < depth + DEPTH; first += DEPTH, side ^= 1) {
        VECTOR(A) next_of_a[FETCHES_FROM_A];
#pragma unroll
        for (int i = 0; i < FETCHES_FROM_A; ++i) {
            const __global A* from_a = a + in_a[i].index;
            next_of_a[i] = fetch_from_a(from_a, advance(in_a + i, A_ALONG_DEPTH, rows));
        }
        const __global B* from_b = b + in_b.index;
        const VECTOR(B) next_of_b = fetch_from_b(from_b, advance(&in_b, B_ALONG_DEPTH, columns));
        if (first > 0) {
            add_tiles(sums, tiles_of_a[side ^ 1] + down, tiles_of_b[side ^ 1] + across);
        }
#pragma unroll
        for (int i = 0; i < FETCHES_FROM_A; ++i) {
            if (fetches_a) {
                put_in_tile(TO_FLOAT8(A)(next_of_a[i]), tiles_of_a[side], item + i * GROUP, A_ALONG_DEPTH,
                            TILE_ROWS);
            }
        }
        if (fetches_b) {
            put_in_tile(TO_FLOAT8(B)(next_of_b), tiles_of_b[side], item, B_ALONG_DEPTH, TILE_COLUMNS);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS / 4; ++i) {
        const int row = corner.row + i % ROWS / 4 * 64 + 4 * down + i % 4;
        const int column = corner.column + i / ROWS * 64 + 4 * across;
        const float4 four = sums[i % ROWS][i / ROWS];
        if (row < rows && column < columns) {
            __global OUT* to = out + ((index_t)corner.matrix * rows + row) * columns + column;
            if (OUT_ALIGNED && BYTES(OUT) == 4) {
                *(__global float4*)to = four;
            } else {
                store_lanes(FROM_FLOAT8(OUT)((float8)(four, four)), to, min(4, columns - column));
            }
        }
    }
}
