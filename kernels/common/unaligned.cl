// Moves narrow elements as whole words where their address is not that of a word. A GPU would otherwise take
// one access for each element. No word is read that holds none of the wanted bytes.

INLINE int bytes_past_word(const __global void* address) {
    return (size_t)address & 3;
}

// Reads the `count` + 1 words that cover `count` words at `from`.
INLINE void load_covering(uint* words, const __global void* from, int count) {
    const int skew = bytes_past_word(from);
    const __global uint* aligned = (const __global uint*)((const __global uchar*)from - skew);
#pragma unroll
    for (int i = 0; i < count; ++i) {
        words[i] = aligned[i];
    }
    words[count] = skew == 0 ? 0 : aligned[count];
}

// Word `index` of what load_covering was asked for.
INLINE uint word_at(const uint* words, int index, int skew) {
    return upsample(words[index + 1], words[index]) >> (8 * skew & 31);
}

#ifdef HAS_PTX
// Each hexadecimal digit of `which` picks one of the eight bytes.
INLINE uint bytes_of(uint low, uint high, uint which) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(which));
    return low;
}
#endif

// A byte placed in the low bits of 2^23 is that float plus the byte. This is quicker than a GPU's conversion.
INLINE float byte_to_float(uint word, int index) {
#ifdef HAS_PTX
    word = bytes_of(word, 0x4B000000, 0x7540 + index);
#else
    word = (word >> 8 * index & 0xFF) | 0x4B000000;
#endif
    return as_float(word) - 0x1p23f;
}

// Vector `index` of what load_covering was asked for, as floats.
INLINE float8 floats_at(const uint* words, int index, int skew) {
    uint own[2 * BYTES(IN)];
#pragma unroll
    for (int i = 0; i < 2 * BYTES(IN); ++i) {
        own[i] = word_at(words, index * 2 * BYTES(IN) + i, skew);
    }
#if PASTE(IS_BYTE_, IN)
    float values[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        values[i] = byte_to_float(own[i / 4], i % 4);
    }
    return vload8(0, values);
#else
    return TO_FLOAT8(IN)(LOAD_WORDS8(IN)(own));
#endif
}

INLINE void store_unaligned(VECTOR(OUT) value, __global OUT* to) {
    // LLVM 15 to 17 crash on a test of an address's lowest bit for AMD, whose GPUs store at any address
    // anyway.
#if BYTES(OUT) == 1 && !defined(__SSE2__) && !defined(__AMDGCN__)
    const ulong bits = as_ulong(value);
    const int head = -bytes_past_word(to) & 3;
    if (head & 1) {
        to[0] = value.s0;
    }
    if (head & 2) {
        *(__global ushort*)(to + (head & 1)) = bits >> 8 * (head & 1);
    }
    *(__global uint*)(to + head) = bits >> 8 * head;
    if (head == 0) {
        *(__global uint*)(to + 4) = bits >> 32;
    }
    if (head == 1 || head == 2) {
        *(__global ushort*)(to + 4 + head) = bits >> (32 + 8 * head);
    }
    if (head & 1) {
        to[7] = value.s7;
    }
#else
    STORE_ANYWHERE(8, value, to);
#endif
}

// Stores at `first` the lanes that fall within a row of `length`.
INLINE void store_inside(VECTOR(OUT) value, bool is_aligned, __global OUT* row, int first, int length) {
    if (first >= 0 && first + 8 <= length) {
        is_aligned ? STORE_ALIGNED8(OUT)(value, row + first) : store_unaligned(value, row + first);
        return;
    }
    OUT lanes[8];
    vstore8(value, 0, lanes);
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        if (first + lane >= 0 && first + lane < length) {
            row[first + lane] = lanes[lane];
        }
    }
}
