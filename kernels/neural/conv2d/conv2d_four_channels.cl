// How the patch kernels read an input of up to four channels, in any layout.
//
// IMAGES  The images in a patch. With more than 1, some may lie past the tile's last.

// A pixel padded to four halves, or zeros outside the image.
INLINE uint2 load_pixel(const __global IN* in, Tile source, int n, int y, int x) {
    ushort4 pixel = 0;
    if ((uint)(y - source.origin.h) < source.size.h && (uint)x < source.whole.w &&
        (IMAGES == 1 || n < source.origin.n + source.size.n)) {
        const __global IN* from = in + index_in(source, n, 0, y, x);
        const int stride = source.stride.c;
        pixel = (ushort4)(from[0], INPUTS > 1 ? from[stride] : 0, INPUTS > 2 ? from[2 * stride] : 0,
                          INPUTS > 3 ? from[3 * stride] : 0);
    }
    return as_uint2(pixel);
}
