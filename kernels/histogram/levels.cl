// What the steps that look at a histogram share. A level is an integer's place in its type, or a float's
// among 65,536 steps over its plane's span. A plane is one colour of one image.
//
// COLORS       the channels that are worked on; a further one is alpha, which passes
// STEP         the elements from one pixel to the next, or 0 where the tiles say
// GROUP        work-items in a group

#define LAST_LEVEL (BYTES(IN) == 1 ? 255 : 65535)
#define APART(tile) (STEP > 0 ? STEP : (index_t)(tile).stride.w)
// A fixed stride lets a CPU's compiler make vectors of a row.
#define FOR_EACH_OF(x, first, end) \
    for (int x = (first) + (GROUP > 1 ? (int)get_local_id(0) : 0); x < (end); x += GROUP)

// A float's level is (value / 2 - half_low) * scale.
typedef struct {
    float half_low, scale;
} LevelScale;

INLINE bool is_nan_element(IN value) {
    return IS_FLOAT && isnan(TO_FLOAT(IN)(value));
}

INLINE float share_of(IN value, LevelScale scale, float most) {
    const float share = (TO_FLOAT(IN)(value) * 0.5f - scale.half_low) * scale.scale;
    return share > 0.0f ? (share < most ? share : most) : 0.0f;
}

INLINE int level_of(IN value, LevelScale scale) {
    return IS_FLOAT ? (int)(share_of(value, scale, LAST_LEVEL) + 0.5f) : key_of(value, 0);
}

// The type's black is level 0, and its white the last.
INLINE OUT element_at_level(int level) {
    return IS_FLOAT ? FROM_FLOAT(OUT)(level * (1.0f / LAST_LEVEL)) : element_of(level);
}

// The image of the plane that the launch's third dimension counts, at its first row.
INLINE const __global IN* plane_in(const __global IN* in, Tile source) {
    const uint plane = get_global_id(2);
    return in + index_in(source, source.origin.n + plane / COLORS, plane % COLORS, 0, 0);
}
