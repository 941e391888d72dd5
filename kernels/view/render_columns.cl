// For CPUs, where all of a row's elements are shown. Zoomed out, nearly all of the work is to sum each column
// of elements over a pixel's rows, which takes whole vectors. A pixel then adds up its few columns.
//
// STEP  the elements from one of the tensor's pixels to the next

#define PLANES (SHOWN / STEP)
#define RUN 1024
// The vectors for each plane. One more lets four floats be read from the last column.
#define RUN_VECTORS (RUN * STEP / 8 + 1)

// Sums `groups` times eight columns. A value that is not finite makes its column's sum NaN.
INLINE void sum_columns(float8* sums, const __global IN* corner, index_t pitch, int height, int groups,
                        const __global Range* ranges) {
    // Eight pixels are STEP vectors.
    float8 half_low[STEP];
    float8 scale[STEP];
#pragma unroll
    for (int i = 0; i < STEP; ++i) {
        const int8 at = 2 * ((8 * i + LANES) % STEP);
        half_low[i] = GATHER8(f32, &ranges->half_low, at);
        scale[i] = GATHER8(f32, &ranges->scale, at);
    }
    for (int group = 0; group < groups; ++group) {
        float8 sum[STEP] = {(float8)0.0f};
        const __global IN* from = corner + group * 8 * STEP;
        for (int y = 0; y < height; ++y, from += pitch) {
            keep_streaming(from, 8 * STEP * sizeof(IN));
#pragma unroll
            for (int i = 0; i < STEP; ++i) {
                const float8 value = TO_FLOAT8(IN)(LOAD_ANYWHERE(8, from + 8 * i));
                float8 level = MAD(value, (float8)0.5f, -half_low[i]) * scale[i];
                level = level > 0.0f ? level : 0.0f;
                level = level < 1.0f ? level : 1.0f;
                sum[i] += IS_FLOAT ? MAD(value, (float8)0.0f, level) : level;
            }
        }
#pragma unroll
        for (int i = 0; i < STEP; ++i) {
            sums[group * STEP + i] = sum[i];
        }
    }
    sums[groups * STEP] = 0.0f;
}

// The lanes past SHOWN hold other columns' sums.
INLINE float4 sum_across(const float8* sums, int first, int end) {
    float4 sum = 0.0f;
    const float* from = (const float*)sums + first * STEP;
    for (int x = first; x < end; ++x, from += STEP) {
        const int pitch = PLANES > 1 ? 8 * RUN_VECTORS : 1;
        const int last = PLANES > 1 ? SHOWN - 1 : 3;
        sum += (float4)(from[0], from[pitch], from[min(2, last) * pitch], from[last * pitch]);
    }
    return sum;
}

__kernel void render_columns(const __global IN* restrict in, __global uchar4* restrict out, Tile source,
                             Tile picture, const __global Span* restrict rows,
                             const __global Span* restrict columns, const __global Cell* restrict cells,
                             int cells_across, const __global Range* restrict ranges,
                             const __global uchar4* restrict palette, float power) {
    Row row;
    if (!find_row(picture, &row)) {
        return;
    }
    const Span down = rows[row.y];
    out += (index_t)row.y * picture.size.w;
    float8 sums[PLANES * RUN_VECTORS];
    for (int column = 0; column < picture.size.w;) {
        const Span start = columns[column];
        const Cell cell = cell_at(cells, cells_across, down, start);
        if (cell.image < 0) {
            out[column++] = 0;
            continue;
        }
        const __global IN* plane = in + index_in(source, cell.image, cell.channel, 0, 0);
        const int longest = min(RUN, (source.size.w - start.first) / 8 * 8);
        int end = column;
        while (end < picture.size.w && columns[end].cell == start.cell &&
               columns[end].end - start.first <= longest) {
            ++end;
        }
        const int groups = end > column ? (columns[end - 1].end - start.first + 7) / 8 : 0;
        for (int p = 0; p < PLANES; ++p) {
            sum_columns(sums + p * RUN_VECTORS, plane + index_in(source, 0, p, down.first, start.first),
                        source.stride.h, down.end - down.first, groups, ranges + cell.channel + p);
        }
        // A pixel that is too wide for a run, or lies in a row's last few columns, is drawn by itself.
        for (end = max(end, column + 1); column < end; ++column) {
            const Span across = columns[column];
            const float4 sum =
                groups > 0 ? sum_across(sums, across.first - start.first, across.end - start.first) : NAN;
            const float2 halves = sum.lo + sum.hi;
            out[column] = halves.s0 + halves.s1 >= 0.0f ? color_of(mean_of(sum, down, across, power), palette)
                                                        : draw_pixel(plane, source, down, across,
                                                                     ranges + cell.channel, palette, power);
        }
    }
}
