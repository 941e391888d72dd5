// From one plane, with luma above chroma of half its height and width, to RGB. Eight pixels at a time.
//
// PAIR_PITCH  the elements from one pair of pixels' chroma to the next
// IS_CPU      whether narrow elements are best read as vectors
// IS_DENSE    whether w and then c are innermost

// Where a pair of pixels has its two chroma samples, counted in elements from the start of the chroma.
typedef struct {
    int row_pitch;
    int blue, red;
    // The row of the buffer at which the chroma would start, if no row before those samples were left out.
    int blue_row, red_row;
} Chroma;

// The row of samples that starts `place` elements after the start of the buffer's row `first_row`.
INLINE const __global IN* samples_at(const __global IN* image, Tile source, int first_row, int place) {
    const int width = source.whole.w;
    return image + (first_row + place / width) * (index_t)source.stride.h +
           place % width * (index_t)source.stride.w;
}

// Those of the pixels from `x` on, of which `count` exist. Each serves `sharers` pixels.
INLINE float8 load_samples(const __global IN* samples, Tile source, int x, int count, int sharers,
                           int pitch) {
    const index_t step = IS_DENSE ? 1 : source.stride.w;
    samples += (uint)x / sharers * pitch * step;
    // A vector of chroma reaches up to four samples past those that it gives.
    if (IS_DENSE && IS_CPU && count >= 16) {
        const VECTOR(IN) near = LOAD_ANYWHERE(8, samples);
        return pick_floats(&near, 1, LANES / sharers * pitch);
    }
    const int8 lanes = count >= 8 ? LANES : min(LANES, (int8)(count - 1));
    const long8 places = convert_long8(lanes / sharers * pitch) * (long)step;
    return TO_FLOAT8(IN)(GATHER8(IN, samples, places));
}

INLINE void convert_pixels(__global OUT* out, Tile target, const __global IN* const* planes, Tile source,
                           int x, int count, const __global float* matrix, int8* tallies) {
    float8 colors[3] = {load_samples(planes[0], source, x, count, 1, 1),
                        load_samples(planes[1], source, x, count, 2, PAIR_PITCH),
                        load_samples(planes[2], source, x, count, 2, PAIR_PITCH)};
    apply_matrix(colors, matrix);
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        TALLY_RESULTS(colors[c], LANES < count);
    }
    VECTOR(OUT) pixels[3];
    interleave_channels(pixels, colors, 3);
    if (IS_DENSE && count >= 8) {
        keep_streaming(out + 3 * x, 24 * BYTES(OUT));
#pragma unroll
        for (int i = 0; i < 3; ++i) {
            store_unaligned(pixels[i], out + 3 * x + 8 * i);
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < 3 * 8; ++i) {
        if (i / 3 < count) {
            out[(x + i / 3) * (index_t)target.stride.w + i % 3 * (index_t)target.stride.c] = pick(pixels, i);
        }
    }
}

__kernel void video_frame(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                          Tile target, const __global float* restrict matrix,
                          Chroma chroma COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    in += index_in(source, row.n, 0, source.origin.h, 0);
    out += index_in(target, row.n, 0, row.y, 0);
    const int chroma_row = row.y / 2 * chroma.row_pitch;
    const __global IN* planes[3] = {samples_at(in, source, row.y - source.origin.h, 0),
                                    samples_at(in, source, chroma.blue_row, chroma_row + chroma.blue),
                                    samples_at(in, source, chroma.red_row, chroma_row + chroma.red)};
    DECLARE_TALLIES;
    int x = get_global_id(0) * 8;
    // A constant count leaves the usual case without any test.
    for (; x + 16 <= target.size.w; x += get_global_size(0) * 8) {
        convert_pixels(out, target, planes, source, x, 16, matrix, tallies);
    }
    for (; x < target.size.w; x += get_global_size(0) * 8) {
        convert_pixels(out, target, planes, source, x, target.size.w - x, matrix, tallies);
    }
    SUBMIT_TALLIES;
}
