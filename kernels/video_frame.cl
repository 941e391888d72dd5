// From one plane, with luma above chroma of half its height and width, to RGB. Eight pixels at a time.
//
// PAIR_PITCH  the elements from one pair of pixels' chroma to the next
// IS_DENSE    whether w and then c are innermost

// Where a pair of pixels has its two chroma samples, counted in elements from the start of the chroma.
typedef struct {
    int row_pitch;
    int blue, red;
} Chroma;

// `place` counts along the rows, from the start of row `first_row`.
INLINE float8 samples(const __global IN* image, Tile source, int first_row, int place, int8 offsets) {
    const int width = source.whole.w;
    const __global IN* row = image + (first_row + place / width - source.origin.h) * (index_t)source.stride.h;
    const long8 places = convert_long8(place % width + offsets) * (IS_DENSE ? 1 : source.stride.w);
    return TO_FLOAT8(IN)(GATHER8(IN, row, places));
}

INLINE void convert(float8* colors, const __global IN* image, Tile source, int height, int y, int x,
                    int8 lanes, Chroma chroma, const __global float* matrix) {
    const int row = y / 2 * chroma.row_pitch;
    const int8 pairs = (x / 2 + lanes / 2) * PAIR_PITCH;
    colors[0] = samples(image, source, y, 0, x + lanes);
    colors[1] = samples(image, source, height, row + chroma.blue, pairs);
    colors[2] = samples(image, source, height, row + chroma.red, pairs);
    apply_matrix(colors, matrix);
}

__kernel void video_frame(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                          Tile target, const __global float* restrict matrix, Chroma chroma) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    in += index_in(source, row.n, 0, source.origin.h, 0);
    out += index_in(target, row.n, 0, row.y, 0);
    for (int x = get_global_id(0) * 8; x < target.size.w; x += get_global_size(0) * 8) {
        const int count = target.size.w - x;
        float8 colors[3];
        if (count >= 8) {
            convert(colors, in, source, target.whole.h, row.y, x, LANES, chroma, matrix);
        } else {
            convert(colors, in, source, target.whole.h, row.y, x, min(LANES, (int8)(count - 1)), chroma,
                    matrix);
        }
        OUT planes[3 * 8];
#pragma unroll
        for (int c = 0; c < 3; ++c) {
            vstore8(FROM_FLOAT8(OUT)(colors[c]), c, planes);
        }
        if (IS_DENSE && count >= 8) {
#pragma unroll
            for (int i = 0; i < 3; ++i) {
                const int8 places = (8 * i + LANES) % 3 * 8 + (8 * i + LANES) / 3;
                store_unaligned(GATHER8(OUT, planes, places), out + 3 * x + 8 * i);
            }
            continue;
        }
#pragma unroll
        for (int i = 0; i < 3 * 8; ++i) {
            if (i % 8 < count) {
                out[(x + i % 8) * (index_t)target.stride.w + i / 8 * (index_t)target.stride.c] = planes[i];
            }
        }
    }
}
