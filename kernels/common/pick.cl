// Takes lanes out of an array of vectors of IN. With constant places, they never leave the registers.

INLINE IN pick(const VECTOR(IN) * vectors, int place) {
    IN lanes[8];
    vstore8(vectors[place / 8], 0, lanes);
    return lanes[place % 8];
}

INLINE VECTOR(IN) pick8(const VECTOR(IN) * vectors, int count, int8 places) {
#if defined(__SSSE3__) && BYTES(IN) == 1
    // The compiler does not find these shuffles by itself.
    char16 bytes = 0;
#pragma unroll
    for (int i = 0; i < count; i += 2) {
        const int8 own = places - 8 * i;
        const char16 pair = (char16)(as_char8(vectors[i]), as_char8(vectors[i + 1 < count ? i + 1 : i]));
        bytes |= __builtin_ia32_pshufb128(
            pair, (char16)(convert_char8(own >= 0 && own < 16 ? own : -1), (char8)-1));
    }
    return __builtin_astype(bytes.lo, VECTOR(IN));
#elif defined(__SSSE3__) && BYTES(IN) == 2
    char16 bytes = 0;
#pragma unroll
    for (int i = 0; i < count; ++i) {
        const int8 own = places - 8 * i;
        const int8 pairs = own >= 0 && own < 8 ? own * 0x0202 + 0x0100 : -1;
        bytes |= __builtin_ia32_pshufb128(as_char16(vectors[i]), as_char16(convert_short8(pairs)));
    }
    return __builtin_astype(bytes, VECTOR(IN));
#elif defined(HAS_PTX) && defined(PICKS_WITH_PRMT) && BYTES(IN) == 1
    // The compiler would take each word apart into bytes and put those together again. That suits only a
    // kernel that converts the bytes at once.
    int at[8];
    vstore8(places, 0, at);
    uint pairs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const uint2 first = as_uint2(vectors[at[2 * i] / 8]);
        const uint2 second = as_uint2(vectors[at[2 * i + 1] / 8]);
        asm("prmt.b32 %0, %1, %2, %3;"
            : "=r"(pairs[i])
            : "r"(at[2 * i] % 8 < 4 ? first.s0 : first.s1),
              "r"(at[2 * i + 1] % 8 < 4 ? second.s0 : second.s1),
              "r"(at[2 * i] % 4 + 16 * (4 + at[2 * i + 1] % 4)));
    }
    uint words[2];
    asm("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(words[0]) : "r"(pairs[0]), "r"(pairs[1]));
    asm("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(words[1]) : "r"(pairs[2]), "r"(pairs[3]));
    return LOAD_WORDS8(IN)(words);
#else
    return (VECTOR(IN))(pick(vectors, places.s0), pick(vectors, places.s1), pick(vectors, places.s2),
                        pick(vectors, places.s3), pick(vectors, places.s4), pick(vectors, places.s5),
                        pick(vectors, places.s6), pick(vectors, places.s7));
#endif
}
