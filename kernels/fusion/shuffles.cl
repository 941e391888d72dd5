// For CPUs: gathers any elements of a row with byte shuffles that the host has worked out.
//
// The result is made in pieces of 16 bytes. A piece is the union of `term_count` terms, and a term picks some
// bytes out of a window of 16 neighbouring ones.

typedef struct __attribute__((packed)) {
    // Negative for the bytes that other terms give.
    char16 picks;
    // In bytes from the start of the row.
    long window;
} Term;

typedef struct {
    // A row that starts past this byte of the input has windows that reach beyond the input's end.
    long last_safe_row;
    long term_count;
} Shuffles;

// Runs `work` on a `known` copy of `shuffles`. In the usual cases its members are constants, so that the loop
// over the terms is unrolled, and no row is tested. No row that `work` reads starts past `last_row` bytes.
#if defined(__SSSE3__) && (!defined(IN) || BYTES(IN) == 1)
#define UNROLLED_TERMS 3

#define WITH_KNOWN(shuffles, last_row, work)                                      \
    switch ((last_row) <= (shuffles).last_safe_row ? (shuffles).term_count : 0) { \
    case 1: {                                                                     \
        const Shuffles known = {LONG_MAX, 1};                                     \
        work;                                                                     \
    } break;                                                                      \
    case 2: {                                                                     \
        const Shuffles known = {LONG_MAX, 2};                                     \
        work;                                                                     \
    } break;                                                                      \
    case 3: {                                                                     \
        const Shuffles known = {LONG_MAX, 3};                                     \
        work;                                                                     \
    } break;                                                                      \
    default: {                                                                    \
        const Shuffles known = shuffles;                                          \
        work;                                                                     \
    }                                                                             \
    }
#else
// Elsewhere, that is not worth a build four times as long.
#define UNROLLED_TERMS 0
#define WITH_KNOWN(shuffles, last_row, work) \
    {                                        \
        const Shuffles known = shuffles;     \
        work;                                \
    }
#endif

INLINE uchar16 gather_term(const __global uchar* row, const __global Term* term) {
    const uchar16 window = LOAD_ANYWHERE(16, row + term->window);
#ifdef __SSSE3__
    return as_uchar16(__builtin_ia32_pshufb128(as_char16(window), term->picks));
#else
    return term->picks < (char)0 ? (uchar16)0 : shuffle(window, as_uchar16(term->picks));
#endif
}

INLINE uchar16 gather_piece(const __global uchar* row, const __global Term* terms, int term_count) {
    uchar16 piece = 0;
    // PoCL unrolls no loop by itself, however short.
#pragma unroll
    for (int i = 0; i < UNROLLED_TERMS; ++i) {
        piece |= i < term_count ? gather_term(row, terms + i) : (uchar16)0;
    }
    for (int i = UNROLLED_TERMS; i < term_count; ++i) {
        piece |= gather_term(row, terms + i);
    }
    return piece;
}

// Reads only the bytes that it gives.
static __attribute__((noinline)) uchar16 gather_piece_singly(const __global uchar* row,
                                                             const __global Term* terms, int term_count) {
    uchar bytes[16] = {0};
#pragma unroll 1
    for (int i = 0; i < 16 * term_count; ++i) {
        const char pick = ((const __global char*)(terms + i / 16))[i % 16];
        if (pick >= 0) {
            bytes[i % 16] = row[terms[i / 16].window + pick];
        }
    }
    return vload16(0, bytes);
}

#ifdef IN
// For kernels that give each row of each plane a work-item.
INLINE int output_y(Tile target) {
    return target.origin.h + get_global_id(1) % target.size.h;
}

// Where row `y` of this work-item's plane starts in the input.
INLINE index_t input_row(Tile source, Tile target, int y) {
    return ((index_t)(get_global_id(1) / target.size.h) * source.size.h + y - source.origin.h) *
           source.stride.h;
}

// The elements of unit number `unit`, which is 16 of them, from the row that starts at element `row` of `in`.
INLINE void gather_unit(VECTOR(IN) * halves, const __global IN* in, index_t row, const __global Term* terms,
                        long unit, Shuffles shuffles) {
    const __global uchar* bytes = (const __global uchar*)(in + row);
    uint words[4 * BYTES(IN)];
#pragma unroll
    for (int i = 0; i < BYTES(IN); ++i) {
        const __global Term* own = terms + (unit * BYTES(IN) + i) * shuffles.term_count;
        vstore4(as_uint4((long)row * BYTES(IN) <= shuffles.last_safe_row
                             ? gather_piece(bytes, own, shuffles.term_count)
                             : gather_piece_singly(bytes, own, shuffles.term_count)),
                i, words);
    }
    halves[0] = LOAD_WORDS8(IN)(words);
    halves[1] = LOAD_WORDS8(IN)(words + 2 * BYTES(IN));
}

// Stores at most `count` elements.
INLINE void store_unit(VECTOR(OUT) first, VECTOR(OUT) second, __global OUT* to, int count) {
    if (count >= 16) {
        STORE_ANYWHERE(8, first, to);
        STORE_ANYWHERE(8, second, to + 8);
        return;
    }
    const VECTOR(OUT) both[2] = {first, second};
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
        to[i] = ((const OUT*)both)[i];
    }
}
#endif
