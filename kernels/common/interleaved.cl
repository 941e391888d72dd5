// Takes eight interleaved pixels of IN to a vector of floats for each channel, and back. This file follows
// pick.cl.

#ifdef __AVX2__
// Shuffles the bytes within each half of a register. A negative place gives 0.
INLINE int8 shuffle_halves(int8 bytes, int8 places) {
    typedef char char32 __attribute__((ext_vector_type(32)));
    return as_int8(
        __builtin_ia32_pshufb256(__builtin_astype(bytes, char32), __builtin_astype(places, char32)));
}
#endif

// As pick8, to floats. The first four places lie in the first two vectors, and the others in the last two.
INLINE float8 pick_floats(const VECTOR(IN) * vectors, int count, int8 places) {
#if defined(__AVX2__) && PASTE(IS_BYTE_, IN)
    // One shuffle also widens them, if each half of the register holds its four pixels.
    const int skipped = max(count - 2, 0);
    const int8 halves = (int8)(as_int4((uchar16)(vectors[0], vectors[min(count - 1, 1)])),
                               as_int4((uchar16)(vectors[skipped], vectors[count - 1])));
    return convert_float8(
        shuffle_halves(halves, (int8)(places.lo, places.hi - 8 * skipped) | (int)0x80808000));
#else
    return TO_FLOAT8(IN)(pick8(vectors, count, places));
#endif
}

// Channel `c` of eight pixels whose `count` channels are interleaved. `count` is 2 to 4.
INLINE float8 pick_channel(const VECTOR(IN) * vectors, int count, int c) {
    return pick_floats(vectors, count, LANES * count + c);
}

// The reverse, for all of up to four channels: rounds them to IN, and interleaves them.
INLINE void interleave_channels(VECTOR(IN) * vectors, const float8* channels, int count) {
#if defined(__AVX2__) && PASTE(IS_BYTE_, IN)
    if (count >= 3) {
        // Each half of `packed` has four pixels, channel after channel.
        const int8 packed = pack_bytes(channels[0], channels[1], channels[2], channels[count - 1]);
        const int4 order = count == 3 ? (int4)(0x01080400, 0x06020905, 0x0B07030A, -1)
                                      : (int4)(0x0C080400, 0x0D090501, 0x0E0A0602, 0x0F0B0703);
        const int8 halves = shuffle_halves(packed, (int8)(order, order));
        const int8 words = count == 3 ? halves.s01245637 : halves;
        const int2 pairs[4] = {words.s01, words.s23, words.s45, words.s67};
#pragma unroll
        for (int i = 0; i < count; ++i) {
            vectors[i] = as_uchar8(pairs[i]);
        }
        return;
    }
#endif
    VECTOR(IN) rounded[4];
#pragma unroll
    for (int c = 0; c < count; ++c) {
        rounded[c] = FROM_FLOAT8(IN)(channels[c]);
    }
#pragma unroll
    for (int i = 0; i < count; ++i) {
        const int8 places = 8 * i + LANES;
        vectors[i] = pick8(rounded, count, places % count * 8 + places / count);
    }
}
