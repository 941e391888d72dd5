// What the kernels that draw a tensor share. The host has worked out, for each column and row of pixels,
// which elements it covers.
//
// COLORS, ALPHA  the colour channels in one cell, and whether opacity follows them
// HAS_GAMMA      whether the colours are raised to `power`

#define SHOWN (COLORS + ALPHA)

// A cell of the mosaic along one axis, or -1, and the elements first..end in it.
typedef struct {
    int cell, first, end;
} Span;

typedef struct {
    int image, channel;
} Cell;

// Maps a value to 0..1 as (value / 2 - half_low) * scale.
typedef struct {
    float half_low, scale;
} Range;

// After its 256 colours, the palette has those of NaN and of the two infinities.
#define NAN_COLOR 256
#define POSITIVE_INFINITY_COLOR 257
#define NEGATIVE_INFINITY_COLOR 258

INLINE float4 load_pixel(const __global IN* from, index_t stride) {
    VECTOR(IN) lanes = 0;
    lanes.s0 = from[0];
    lanes.s1 = SHOWN > 1 ? from[stride] : 0;
    lanes.s2 = SHOWN > 2 ? from[2 * stride] : 0;
    lanes.s3 = SHOWN > 3 ? from[3 * stride] : 0;
    return TO_FLOAT8(IN)(lanes).lo;
}

INLINE uchar4 color_of(float4 mean, const __global uchar4* palette) {
    const uchar4 levels = convert_uchar4(convert_int4(mean * 255.0f + 0.5f));
    uchar4 color = COLORS == 1 ? palette[levels.s0] : (uchar4)(levels.s01, COLORS == 3 ? levels.s2 : 0, 255);
    if (ALPHA) {
        color.s3 = COLORS == 1 ? levels.s1 : COLORS == 2 ? levels.s2 : levels.s3;
    }
    return color;
}

// Adds up a pixel's levels. `poison` is too small to overflow, so it stops being finite only when a value
// does.
INLINE float4 sum_pixel(const __global IN* plane, Tile source, Span down, Span across, float8 range,
                        float4* poison) {
    float4 sum = 0.0f;
    for (int y = down.first; y < down.end; ++y) {
        const __global IN* line = plane + y * (index_t)source.stride.h;
        float4 line_sum = 0.0f;
        for (int x = across.first; x < across.end; ++x) {
            const float4 value = load_pixel(line + x * (index_t)source.stride.w, source.stride.c);
            float4 level = (value * 0.5f - range.even) * range.odd;
            level = level > 0.0f ? level : 0.0f;
            line_sum += level < 1.0f ? level : 1.0f;
            *poison += IS_FLOAT ? value * 0x1p-48f : 0.0f;
        }
        sum += line_sum;
    }
    return sum;
}

INLINE float4 mean_of(float4 sum, Span down, Span across, float power) {
    const float4 mean = sum / ((float)(down.end - down.first) * (float)(across.end - across.first));
#if HAS_GAMMA
    return (int4)(0, 1, 2, 3) < COLORS ? pow(mean, (float4)power) : mean;
#else
    return mean;
#endif
}

// `plane` and `ranges` are at the cell's first channel.
INLINE uchar4 draw_pixel(const __global IN* plane, Tile source, Span down, Span across,
                         const __global Range* ranges, const __global uchar4* palette, float power) {
    // The host pads `ranges`, so four can be read from any channel.
    const float8 range = vload8(0, (const __global float*)ranges);
    float4 poison = 0.0f;
    const float4 sum = sum_pixel(plane, source, down, across, range, &poison);
    const float worst = poison.s0 + poison.s1 + poison.s2 + poison.s3;
    if (!isfinite(worst)) {
        return palette[isnan(worst)   ? NAN_COLOR
                       : worst > 0.0f ? POSITIVE_INFINITY_COLOR
                                      : NEGATIVE_INFINITY_COLOR];
    }
    return color_of(mean_of(sum, down, across, power), palette);
}

// Its image is -1 where the pixel shows nothing.
INLINE Cell cell_at(const __global Cell* cells, int cells_across, Span down, Span across) {
    const Cell none = {-1, 0};
    return down.cell < 0 || across.cell < 0 ? none : cells[down.cell * cells_across + across.cell];
}
