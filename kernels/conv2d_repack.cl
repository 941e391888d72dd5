// Brings a tile's channels innermost, and pads them with zeros to PITCH. Pixels keep their order.
// A work-item writes 16 channels, which is one whole sector of a GPU's cache.

__kernel void conv2d_repack(const __global IN* restrict in, __global IN* restrict out, Tile source,
                            Pixels pixels) {
    if (get_global_id(0) >= pixels.count) {
        return;
    }
    const Pixel pixel = pixel_at(get_global_id(0), pixels, source);
    const int first = get_global_id(2) * 16;
    in += index_in(source, pixel.n, first, pixel.y, pixel.x);
    out += (index_t)get_global_id(0) * PITCH + first;
    IN values[16];
#pragma unroll
    for (int c = 0; c < 16; ++c) {
        values[c] = INPUTS % 16 == 0 || first + c < INPUTS ? in[c * (index_t)source.stride.c] : 0;
    }
    STORE_ALIGNED8(IN)(vload8(0, values), out);
    if (first + 8 < PITCH) {
        STORE_ALIGNED8(IN)(vload8(1, values), out + 8);
    }
}
