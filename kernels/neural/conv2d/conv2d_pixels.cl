// For kernels that treat a tile's pixels as one list, in the order in which they lie in memory.

typedef struct {
    int count;
    // How far apart in the list neighbours along each axis are.
    int pitch_n, pitch_y, pitch_x;
} Pixels;

typedef struct {
    int n, y, x;
} Pixel;

INLINE Pixel pixel_at(uint index, Pixels pixels, Tile tile) {
    const Pixel pixel = {tile.origin.n + index / pixels.pitch_n % tile.size.n,
                         tile.origin.h + index / pixels.pitch_y % tile.size.h,
                         index / pixels.pitch_x % tile.size.w};
    return pixel;
}
