// A per-element step. `column` is where the channel's entries start in the table.
//
// HAS_ONE_BYTE_TABLE  whether one table takes every channel's u8 to bytes

#if INTERPOLATES

typedef struct {
    float low, high;
    float entries_per_unit, last_entry;
    // Outside low..high, a value is kept, replaced by `fill`, or else clamped.
    int keeps, fills;
    float fill;
    float alpha_scale;
} PASTE(STEP, _header);

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 column, uint8 is_alpha, const CONSTANTS uint* constants) {
    const CONSTANTS PASTE(STEP, _header)* lut = (const CONSTANTS PASTE(STEP, _header)*)constants;
    // Mesa 22 would drop the indices from a pointer that is cast from `lut + 1`.
    const CONSTANTS float* table = (const CONSTANTS float*)constants + sizeof *lut / sizeof(float);

    const float8 x = TO_FLOAT8(IN)(value);
    float8 position = (x - lut->low) * lut->entries_per_unit;
    position = position > 0.0f ? position : 0.0f;
    position = x < lut->high && position < lut->last_entry ? position : lut->last_entry;
    const int8 entry = convert_int8(position);
    // Each column ends with its last entry twice, so there is always a next one.
    const uint8 index = column + as_uint8(entry);
    const float8 below = GATHER8(f32, table, index);
    const float8 above = GATHER8(f32, table + 1, index);
    float8 y = fma(position - convert_float8(entry), above - below, below);

    if (lut->keeps || lut->fills) {
        y = x < lut->low || x > lut->high ? (lut->keeps ? x : (float8)lut->fill) : y;
    }
    y = x == x ? y : x;
    return FROM_FLOAT8(OUT)(is_alpha != 0U ? x * lut->alpha_scale : y);
}

#else

// The host tabulates every value of the input type, so no index can fall outside.
INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 column, const CONSTANTS uint* constants) {
#if defined(__AVX512BW__) && HAS_ONE_BYTE_TABLE
    // Two permutations each pick a pair of entries from half of the table.
    typedef short short32 __attribute__((ext_vector_type(32), aligned(4)));
    const CONSTANTS short32* quarters = (const CONSTANTS short32*)constants;
    const short8 bytes = convert_short8(value);
    short32 pair;
    pair.lo.lo = bytes >> (short)1;
    const short32 low = __builtin_ia32_vpermi2varhi512(quarters[0], pair, quarters[1]);
    const short32 high = __builtin_ia32_vpermi2varhi512(quarters[2], pair, quarters[3]);
    return WRAP8(OUT)((bytes < (short)128 ? low.lo.lo : high.lo.lo) >> ((bytes & (short)1) << (short)3));
#else
    // Lane by lane: a CPU is slow to take sums back out of a vector.
#define ENTRY(lane) ((const CONSTANTS OUT*)constants + column.lane)[value.lane]
    return (VECTOR(OUT))(ENTRY(s0), ENTRY(s1), ENTRY(s2), ENTRY(s3), ENTRY(s4), ENTRY(s5), ENTRY(s6),
                         ENTRY(s7));
#undef ENTRY
#endif
}

#endif
