// Transposes a tile so that its channels are innermost, and pads them with zeros to PITCH. The pixels keep
// their order. A work-item transposes a block of RUN pixels by 8 channels in its registers.
//
// TOGETHER  How many neighbouring work-items take the same pixels, so that they write whole cache sectors.
// RUN       8 where that many pixels are one aligned vector of the input, and otherwise 1.

__kernel void conv2d_repack(const __global IN* restrict in, __global IN* restrict out, Tile source,
                            Pixels pixels) {
    const int first_pixel = get_global_id(0) / TOGETHER * RUN;
    const int first = (get_global_id(2) * TOGETHER + get_global_id(0) % TOGETHER) * 8;
    if (first_pixel >= pixels.count) {
        return;
    }
    const Pixel pixel = pixel_at(first_pixel, pixels, source);
    in += index_in(source, pixel.n, first, pixel.y, pixel.x);
    out += (index_t)first_pixel * PITCH + first;

    IN block[8 * 8];
#pragma unroll
    for (int c = 0; c < 8; ++c) {
        const __global IN* from = in + c * (index_t)source.stride.c;
        VECTOR(IN) values = 0;
        if (INPUTS % 8 == 0 || first + c < INPUTS) {
            values = RUN == 8 ? LOAD_ALIGNED8(IN)(from) : (VECTOR(IN))*from;
        }
        vstore8(values, c, block);
    }
#pragma unroll
    for (int i = 0; i < RUN; ++i) {
        const int8 column = LANES * 8 + i;
        const uint4 channels = as_uint4(GATHER8(IN, block, column));
        PITCH == 4 ? store_uint2(channels.lo, out + i * PITCH) : store_uint4(channels, out + i * PITCH);
    }
}
