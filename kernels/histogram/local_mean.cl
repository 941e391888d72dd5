// A threshold at the mean of the square around each pixel, with the border replicated. Both passes keep a
// running sum of levels, so their cost does not follow the square's size.
//
// INVERTS  whether it gives white at and below the threshold
// RUN      the columns that a work-item slides along in the first pass
// EACH     the columns that it keeps in the second

// `sums` has a row for each of the plane's.
__kernel void sum_across(const __global IN* restrict in, __global uint* restrict sums, Tile source,
                         const __global LevelScale* restrict scales, int radius) {
    const int first = get_global_id(0) * RUN;
    const int last = source.size.w - 1;
    LevelScale scale = {0.0f, 0.0f};
    if (IS_FLOAT) {
        scale = scales[get_global_id(2)];
    }
    in = plane_in(in, source) + get_global_id(1) * (index_t)source.stride.h;
    sums += (get_global_id(2) * source.size.h + get_global_id(1)) * source.size.w;
#define LEVEL_AT(x) level_of(in[min(max(x, 0), last) * APART(source)], scale)
    uint sum = 0;
    for (int x = first - radius; x < first + radius && first <= last; ++x) {
        sum += LEVEL_AT(x);
    }
    for (int x = first; x < min(first + RUN, source.size.w); ++x) {
        sum += LEVEL_AT(x + radius);
        sums[x] = sum;
        sum -= LEVEL_AT(x - radius);
    }
}

// The third dimension counts alpha too. `offset` is in stored values.
__kernel void threshold_down(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                             Tile target, const __global LevelScale* restrict scales,
                             const __global uint* restrict sums, int radius, int rows_each, float offset) {
    const int first = get_global_id(0) * EACH;
    const int count = min(EACH, target.size.w - first);
    const int top = target.origin.h + get_global_id(1) * rows_each;
    const int image = (uint)get_global_id(2) / target.size.c;
    const int c = (uint)get_global_id(2) % target.size.c;
    const size_t plane = (size_t)image * COLORS + min(c, COLORS - 1);
    LevelScale scale = {0.0f, 2.0f};
    if (IS_FLOAT) {
        scale = scales[plane];
    }
    const int margin = ceil(clamp(offset * 0.5f * scale.scale, -0x1p17f, 0x1p17f));
    const uint area = (2 * radius + 1) * (2 * radius + 1);
#define SUMS_AT(y) (sums + (plane * source.size.h + clamp(y, 0, source.size.h - 1)) * source.size.w + first)
    uint totals[EACH] = {0};
    for (int y = top - radius; y < top + radius; ++y) {
        const __global uint* joining = SUMS_AT(y);
        for (int i = 0; i < count; ++i) {
            totals[i] += joining[i];
        }
    }
    for (int y = top; y < min(top + rows_each, target.origin.h + target.size.h); ++y) {
        const __global uint* joining = SUMS_AT(y + radius);
        const __global uint* leaving = SUMS_AT(y - radius);
        const __global IN* from = in + index_in(source, target.origin.n + image, c, y, first);
        __global OUT* to = out + index_in(target, target.origin.n + image, c, y, first);
        for (int i = 0; i < count; ++i) {
            const uint total = totals[i] + joining[i];
            totals[i] = total - leaving[i];
            const IN value = from[i * APART(source)];
            // This asks whether the raised level is above the rounded mean, without a division.
            const int raised = level_of(value, scale) + margin;
            const uint limited = raised < 0 ? 0 : raised > LAST_LEVEL ? LAST_LEVEL + 1 : raised;
            const bool is_above = limited * area > total + area / 2;
            to[i * APART(target)] = c == COLORS || is_nan_element(value)
                                        ? value
                                        : element_at_level(is_above != INVERTS ? LAST_LEVEL : 0);
        }
    }
}
