// For window.cl. STORED is the OpenCL type that holds the elements, and KEY one whose order is theirs.
// A float's bits become such a key once those of negative ones are flipped; NaN is the largest.

// OpenCL's widest vector of bytes would fill only half of a register of AVX2's.
#if defined(__AVX2__) && PASTE(IS_BYTE_, IN) && WIDE == 16
#undef WIDE
#define WIDE 32
typedef uchar uchar32 __attribute__((ext_vector_type(32), aligned(1)));
#endif

typedef PASTE(STORED, WIDE) Values;
typedef Values Results;

#if defined(HAS_PTX) && PASTE(IS_BYTE_, IN) && WIDE == 4
// As the bits of halves, bytes keep their order, and one instruction compares two of them.
typedef uint2 Keys;
#define keys_of(values) ((uint2)(as_uint(values), as_uint(values) >> 8) & 0x00FF00FFU)
#define values_of(keys) as_uchar4((keys).s0 | (keys).s1 << 8)
#define DEFINE_OF_HALVES(name, instruction)                                  \
    INLINE Keys name(Keys a, Keys b) {                                       \
        uint even, odd;                                                      \
        asm(instruction " %0, %1, %2;" : "=r"(even) : "r"(a.s0), "r"(b.s0)); \
        asm(instruction " %0, %1, %2;" : "=r"(odd) : "r"(a.s1), "r"(b.s1));  \
        return (uint2)(even, odd);                                           \
    }
DEFINE_OF_HALVES(lesser, "min.f16x2")
DEFINE_OF_HALVES(greater, "max.f16x2")
#else
typedef PASTE(KEY, WIDE) Keys;
#if WIDE == 32
#define lesser(a, b) ((a) < (b) ? (a) : (b))
#define greater(a, b) ((a) > (b) ? (a) : (b))
#else
#define lesser min
#define greater max
#endif
#if IS_FLOAT
#define MAGNITUDE ((KEY)(BYTES(IN) == 2 ? 0x7FFF : 0x7FFFFFFF))
#define FLIPPED(bits) ((bits) < (KEY)0 ? (bits) ^ MAGNITUDE : (bits))
INLINE Keys keys_of(Values values) {
    const Keys bits = PASTE(as_, PASTE(KEY, WIDE))(values);
    return (bits & MAGNITUDE) > (KEY)(BYTES(IN) == 2 ? 0x7C00 : 0x7F800000) ? (Keys)MAGNITUDE : FLIPPED(bits);
}
#define values_of(keys) PASTE(as_, PASTE(STORED, WIDE))(FLIPPED(keys))
#else
#define keys_of(values) (values)
#define values_of(keys) (keys)
#endif
#endif

INLINE void order(Keys* low, Keys* high) {
    const Keys least = lesser(*low, *high);
    *high = greater(*low, *high);
    *low = least;
}

// Among more than half of the values, neither the least nor the greatest is the median. So both are dropped
// and the next value joins, until three are left.
#define KEPT (SIDE * SIDE / 2 + 2)

INLINE Results of_window(const Values* values, int8* tallies, int8 wanted) {
    Keys kept[KEPT];
#pragma unroll
    for (int i = 1; i < KEPT; ++i) {
        kept[i] = keys_of(values[i - 1]);
    }
#pragma unroll
    for (int count = KEPT; count >= 3; --count) {
        kept[0] = keys_of(values[2 * KEPT - 1 - count]);
#pragma unroll
        for (int i = 0; i < KEPT / 2; ++i) {
            if (i < count / 2) {
                order(kept + i, kept + count - 1 - i);
            }
        }
#pragma unroll
        for (int i = 1; i < (KEPT + 1) / 2; ++i) {
            if (i < (count + 1) / 2) {
                order(kept, kept + i);
                order(kept + count - 1 - i, kept + count - 1);
            }
        }
    }
    return values_of(kept[1]);
}
