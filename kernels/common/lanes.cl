// For kernels whose work-items take LANE_COUNT neighbouring pixels at once: 8 on a CPU, often 1 on a GPU.

#if LANE_COUNT == 8
#define IN_LANES(type) PASTE(type, 8)
#define LANE_NUMBERS LANES
#define LOAD_LANES(from) LOAD_ANYWHERE(8, from)
#define GATHER_LANES GATHER8
#define OWN_LANES(eight) (eight)
#ifdef __AVX2__
// PoCL's own `all` tests lane after lane.
#define ALL_LANES(holds) (__builtin_ia32_movmskps256(as_float8(holds)) == 0xFF)
#else
#define ALL_LANES all
#endif
#else
#define IN_LANES(type) type
#define LANE_NUMBERS 0
#define LOAD_LANES(from) (*(from))
#define GATHER_LANES(type, table, i) (VECTOR(type))((table)[i])
#define OWN_LANES(eight) (eight).s0
#define ALL_LANES(holds) (holds)
#endif

typedef IN_LANES(float) Floats;
typedef IN_LANES(int) Ints;
#define CONVERT_LANES(type) PASTE(convert_, IN_LANES(type))
#define AS_LANES(type) PASTE(as_, IN_LANES(type))

// The first column of each of this work-item's runs of lanes.
#define FOR_EACH_RUN(x, tile) \
    for (int x = get_global_id(0) * LANE_COUNT; x < (tile).size.w; x += get_global_size(0) * LANE_COUNT)

// 2^x for x up to 127, by a series of `terms` terms; seven give what a float holds. Below -120 it is 0.
INLINE Floats power_of_two(Floats x, int terms) {
    // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
    const Floats shifted = x + 0x1.8p23f;
    const Floats rest = x - (shifted - 0x1.8p23f);
    const float factors[7] = {1.0f,          0.69314718f,   0.24022651f,  0.055504109f,
                              0.0096181291f, 0.0013333558f, 0.0001540353f};
    Floats series = factors[terms - 1];
#pragma unroll
    for (int i = terms - 2; i >= 0; --i) {
        series = MAD(series, rest, (Floats)factors[i]);
    }
    return x < -120.0f ? 0.0f : series * AS_LANES(float)((AS_LANES(int)(shifted) << 23) + 0x3F800000);
}
