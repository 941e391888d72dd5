// A blur of hundreds or thousands of taps, in three launches. Between them a plane is held as floats in
// strips, eight elements wide, whose lines follow one another in memory. Each pass sums along the strips and
// writes its result turned, so both passes are the same loop.

#define OUTSIDE -1

typedef struct {
    int taps;
    // The input is divided by `headroom`, so that no sum overflows.
    float headroom, fill;
    // The result is blur * gain + input * center.
    float gain, center;
} Blur;

// Where this work-item's strip starts, among `strips` of `lines` lines in each plane.
INLINE size_t strip_at(int strip, int strips, int lines) {
    return (get_global_id(2) * strips + strip) * lines;
}

__kernel void blur_strips(const __global IN* restrict in, __global float8* restrict out, Tile source,
                          Tile target, Blur blur) {
    const int strip = get_global_id(0);
    const int strips = (source.size.w + 7) / 8;
    if (strip >= strips) {
        return;
    }
    const int n = source.origin.n + (uint)get_global_id(2) / source.size.c;
    in += index_in(source, n, (uint)get_global_id(2) % source.size.c, source.origin.h + get_global_id(1), 0);
    const PASTE(INDEX, 8) at =
        PASTE(convert_, PASTE(INDEX, 8))(min(8 * strip + LANES, (int8)(source.size.w - 1))) *
        (index_t)source.stride.w;
    out[strip_at(strip, strips, source.size.h) + get_global_id(1)] =
        TO_FLOAT8(IN)(GATHER8(IN, in, at)) * (1.0f / blur.headroom);
}

// Eight neighbouring lines of the result. `places` has the line that stands for each padded one.
INLINE void sum_lines(float8* sums, const __global float8* lines, const __global int* places,
                      const __global float* weights, Blur blur) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        sums[i] = 0.0f;
    }
    for (int tap = 0; tap < blur.taps + 7; ++tap) {
        const float8 line = places[tap] == OUTSIDE ? (float8)blur.fill : lines[places[tap]];
        if (tap >= 7 && tap < blur.taps) {
#pragma unroll
            for (int i = 0; i < 8; ++i) {
                sums[i] = MAD(line, (float8)weights[tap - i], sums[i]);
            }
            continue;
        }
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            sums[i] =
                tap >= i && tap - i < blur.taps ? MAD(line, (float8)weights[tap - i], sums[i]) : sums[i];
        }
    }
}

__kernel void blur_down(const __global float8* restrict in, __global float* restrict out, Tile source,
                        Tile target, Blur blur, const __global int* restrict rows,
                        const __global float* restrict weights) {
    const int band = get_global_id(0);
    const int bands = (target.size.h + 7) / 8;
    const int strips = (source.size.w + 7) / 8;
    if (band >= bands) {
        return;
    }
    float8 sums[8];
    sum_lines(sums, in + strip_at(get_global_id(1), strips, source.size.h), rows + 8 * band, weights, blur);
    out += 8 * (strip_at(band, bands, 8 * strips) + 8 * get_global_id(1));
#pragma unroll
    for (int y = 0; y < 8; ++y) {
        float lanes[8];
        vstore8(sums[y], 0, lanes);
#pragma unroll
        for (int x = 0; x < 8; ++x) {
            out[8 * x + y] = lanes[x];
        }
    }
}

// `centers` is the step's own input.
__kernel void blur_across(const __global float8* restrict in, __global OUT* restrict out, Tile source,
                          Tile target, Blur blur, const __global int* restrict columns,
                          const __global float* restrict weights,
                          const __global IN* restrict centers COUNTERS_PARAMETER) {
    const int left = 8 * get_global_id(0);
    const int top = 8 * get_global_id(1);
    if (left >= target.size.w) {
        return;
    }
    const int n = target.origin.n + (uint)get_global_id(2) / target.size.c;
    const int c = (uint)get_global_id(2) % target.size.c;
    float8 sums[8];
    sum_lines(sums, in + strip_at(get_global_id(1), (target.size.h + 7) / 8, (target.size.w + 7) / 8 * 8),
              columns + left, weights, blur);
    float blurred[64];
#pragma unroll
    for (int x = 0; x < 8; ++x) {
        vstore8(sums[x], x, blurred);
    }
    DECLARE_TALLIES;
    for (int y = 0; y < min(8, target.size.h - top); ++y) {
        for (int x = 0; x < min(8, target.size.w - left); ++x) {
            const int row = target.origin.h + top + y;
            float sum = blurred[8 * x + y] * blur.gain;
            if (blur.center != 0.0f) {
                sum += TO_FLOAT(IN)(centers[index_in(source, n, c, row, left + x)]) *
                       (blur.center / blur.headroom);
            }
            const float8 result = scale_up(sum, blur.headroom, 0.0f);
            TALLY_RESULTS(result, LANES < 1);
            out[index_in(target, n, c, row, left + x)] = FROM_FLOAT(OUT)(result.s0);
        }
    }
    SUBMIT_TALLIES;
}
