// What the matrix products that go tile by tile share. They treat both factors alike: a factor has `depth`
// values for each place along its side, which is a's rows or b's columns.
//
// A_ALONG_DEPTH, B_ALONG_DEPTH  1 where a factor's neighbours in memory lie along the depth, and 0 along its
//                               side
// OUT_ALIGNED                   whether the result's rows are whole vectors

// Where a tile starts.
typedef struct {
    int matrix, row, column;
} Corner;

// Tiles go down bands of this many before they go across, so that those in flight share both factors in the
// cache.
#define BAND 16U

INLINE Corner corner_of(uint tile, int rows, int columns, uint tile_rows, uint tile_columns) {
    const uint down = (rows + tile_rows - 1) / tile_rows;
    const uint across = (columns + tile_columns - 1) / tile_columns;
    const uint in_matrix = tile % (down * across);
    const uint band_top = in_matrix / (BAND * across) * BAND;
    const uint in_band = in_matrix - band_top * across;
    const uint band_height = min(BAND, down - band_top);
    const Corner corner = {tile / (down * across), (band_top + in_band % band_height) * tile_rows,
                           in_band / band_height * tile_columns};
    return corner;
}

// Stores the first `count` lanes, one by one.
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
