// Element types and addressing. Every program starts with this file.
//
// The host names a type by its token, u8 to f32, and the macros below paste that onto a family of functions.
// f16 is held as its bits, so no kernel needs cl_khr_fp16.
//
// The device may define these before it:
// HAS_PTX    a probe has shown that NVIDIA's recent instructions build
// SLOW_FMA   the driver works `fma` out in software
// IN_PIECES  the launch may be cut into pieces, each with its global offset

#pragma OPENCL FP_CONTRACT OFF

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define INLINE static inline __attribute__((always_inline))

// a * b + c for a step that is not exact, rounded once or twice as suits the device.
#ifdef SLOW_FMA
#define MAD(a, b, c) ((a) * (b) + (c))
#else
#define MAD fma
#endif

// OpenCL adds a piece's offset to the numbers of its work-items, but not to those of its groups.
#ifdef IN_PIECES
#define get_group_id(axis) (get_group_id(axis) + (uint)get_global_offset(axis) / (uint)get_local_size(axis))
#endif

#define VECTOR(type) PASTE(type, x8)
#define TO_FLOAT(type) PASTE(type, _to_float)
#define TO_FLOAT8(type) PASTE(type, _to_float8)
// Round to nearest even. Integers saturate, and take NaN as 0.
#define FROM_FLOAT(type) PASTE(type, _from_float)
#define FROM_FLOAT8(type) PASTE(type, _from_float8)
// The low bits of each integer.
#define WRAP8(type) PASTE(type, _wrap8)
// Eight words as the 32-bit type that they hold.
#define FROM_BITS8(type) PASTE(type, _from_bits8)
#define u32_from_bits8 as_uint8
#define s32_from_bits8 as_int8
#define f32_from_bits8 as_float8
// These take a pointer that is aligned to the whole vector.
#define LOAD_ALIGNED8(type) PASTE(type, _load_aligned8)
#define STORE_ALIGNED8(type) PASTE(type, _store_aligned8)
// The vector in an array of private words.
#define LOAD_WORDS8(type) PASTE(type, _load_words8)
// From a comparison's int8 to what `select` takes for this type.
#define MASK8(type) PASTE(MASK_OF_, BYTES(type))
#define MASK_OF_1 convert_char8
#define MASK_OF_2 convert_short8
#define MASK_OF_4 convert_int8

#define BYTES(type) PASTE(type, _bytes)
#define u8_bytes 1
#define s8_bytes 1
#define u16_bytes 2
#define s16_bytes 2
#define f16_bytes 2
#define u32_bytes 4
#define s32_bytes 4
#define f32_bytes 4
#define IS_BYTE_u8 1

#define LANES (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#define GATHER8(type, table, i)                                                                         \
    (VECTOR(type))((table)[(i).s0], (table)[(i).s1], (table)[(i).s2], (table)[(i).s3], (table)[(i).s4], \
                   (table)[(i).s5], (table)[(i).s6], (table)[(i).s7])

// A vector at any address. On x86, PoCL's own functions would move narrow elements one at a time.
#ifdef __SSE2__
#define PACKED(vector)               \
    struct __attribute__((packed)) { \
        __typeof__(+(vector)) lanes; \
    }
#define LOAD_ANYWHERE(width, from) (((const __global PACKED(PASTE(vload, width)(0, from))*)(from))->lanes)
#define STORE_ANYWHERE(width, value, to) (void)(((__global PACKED(value)*)(to))->lanes = (value))
#else
#define LOAD_ANYWHERE(width, from) PASTE(vload, width)(0, from)
#define STORE_ANYWHERE(width, value, to) PASTE(vstore, width)(value, 0, to)
#endif

// Asks a processor to bring memory into its cache. The address may lie past the buffer's end.
INLINE void fetch_ahead(const __global void* from, int bytes) {
#ifdef __AVX2__
    for (int i = 0; i < bytes; i += 64) {
        __builtin_prefetch((const __global char*)from + i);
    }
#endif
}

// Asks a GPU to bring the 128 bytes around an address into its L2 cache, which takes no register.
INLINE void prefetch_line(const __global void* address) {
#ifdef HAS_PTX
    asm volatile("prefetch.global.L2 [%0];" ::"l"((ulong)address));
#endif
}

// For a loop that streams through memory. A processor's own guesses stop at each page, and come late.
INLINE void keep_streaming(const __global void* at, int bytes) {
    fetch_ahead((const __global char*)at + 1536, bytes);
}

// Vectors move as 32-bit words. NVIDIA's compiler would still split one of narrow elements into several
// accesses, which costs a third of the memory's speed, so it is given the instructions.
#define DEFINE_WORD_ACCESS(words)                               \
    INLINE words load_##words(const __global void* from) {      \
        return *(const __global words*)from;                    \
    }                                                           \
    INLINE void store_##words(words value, __global void* to) { \
        *(__global words*)to = value;                           \
    }

#ifdef HAS_PTX
INLINE uint2 load_uint2(const __global void* from) {
    uint a, b;
    asm volatile("ld.global.nc.v2.u32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "l"(from));
    return (uint2)(a, b);
}
INLINE uint4 load_uint4(const __global void* from) {
    uint a, b, c, d;
    asm volatile("ld.global.nc.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(from));
    return (uint4)(a, b, c, d);
}
INLINE void store_uint2(uint2 value, __global void* to) {
    asm volatile("st.global.v2.u32 [%0], {%1,%2};" ::"l"(to), "r"(value.s0), "r"(value.s1));
}
INLINE void store_uint4(uint4 value, __global void* to) {
    asm volatile("st.global.v4.u32 [%0], {%1,%2,%3,%4};" ::"l"(to), "r"(value.s0), "r"(value.s1),
                 "r"(value.s2), "r"(value.s3));
}
#else
DEFINE_WORD_ACCESS(uint2)
DEFINE_WORD_ACCESS(uint4)
#endif
DEFINE_WORD_ACCESS(uint8)

#define DEFINE_TYPE(type, element, words, load_words)                           \
    typedef element type;                                                       \
    typedef element##8 type##x8;                                                \
    INLINE element##8 type##_load_words8(const uint* from) {                    \
        return as_##element##8(load_words(0, from));                            \
    }                                                                           \
    INLINE element##8 type##_load_aligned8(const __global element* from) {      \
        return as_##element##8(load_##words(from));                             \
    }                                                                           \
    INLINE void type##_store_aligned8(element##8 value, __global element* to) { \
        store_##words(as_##words(value), to);                                   \
    }

DEFINE_TYPE(u8, uchar, uint2, vload2)
DEFINE_TYPE(s8, char, uint2, vload2)
DEFINE_TYPE(u16, ushort, uint4, vload4)
DEFINE_TYPE(s16, short, uint4, vload4)
DEFINE_TYPE(u32, uint, uint8, vload8)
DEFINE_TYPE(s32, int, uint8, vload8)
DEFINE_TYPE(f16, ushort, uint4, vload4)
DEFINE_TYPE(f32, float, uint8, vload8)

#define u8_wrap8(x) convert_uchar8(x)
#define s8_wrap8(x) as_char8(convert_uchar8(x))
#define u16_wrap8(x) convert_ushort8(x)
#define s16_wrap8(x) as_short8(convert_ushort8(x))
#define u32_wrap8(x) convert_uint8(x)
#define s32_wrap8(x) as_int8(convert_uint8(x))

#define DEFINE_INTEGER_TO_FLOAT(type)            \
    INLINE float type##_to_float(type x) {       \
        return convert_float(x);                 \
    }                                            \
    INLINE float8 type##_to_float8(type##x8 x) { \
        return convert_float8(x);                \
    }

DEFINE_INTEGER_TO_FLOAT(u8)
DEFINE_INTEGER_TO_FLOAT(s8)
DEFINE_INTEGER_TO_FLOAT(u16)
DEFINE_INTEGER_TO_FLOAT(s16)
DEFINE_INTEGER_TO_FLOAT(u32)
DEFINE_INTEGER_TO_FLOAT(s32)

// Adding 1.5 * 2^23 leaves the rounded integer in the low bits, which is quicker than a conversion.
#define DEFINE_NARROW_FROM_FLOAT(type, lowest, highest) \
    INLINE type##x8 type##_from_float8(float8 x) {      \
        if (lowest < 0) {                               \
            x = x == x ? x : 0.0f;                      \
        }                                               \
        x = x > lowest ? x : lowest;                    \
        x = x < highest ? x : highest;                  \
        return type##_wrap8(as_uint8(x + 0x1.8p23f));   \
    }

#ifdef HAS_PTX
// One instruction rounds, saturates and packs two values.
INLINE uint push_bytes(uint earlier, float2 x) {
    uint word;
    asm("{ .reg .s32 a, b; cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2; cvt.pack.sat.u8.s32.b32 %0, a, b, "
        "%3; }"
        : "=r"(word)
        : "f"(x.s1), "f"(x.s0), "r"(earlier));
    return word;
}
INLINE uchar8 u8_from_float8(float8 x) {
    return as_uchar8(
        (uint2)(push_bytes(push_bytes(0, x.s23), x.s01), push_bytes(push_bytes(0, x.s67), x.s45)));
}
#elif defined(__AVX2__)
// NaN becomes the lowest int, which the packs then saturate to 0.
INLINE int8 rounded_for_packing(float8 x) {
    return __builtin_ia32_cvtps2dq256(__builtin_ia32_minps256((float8)255.0f, x));
}
// Four vectors at once take a third of the time. The words are those of a.lo to d.lo, then a.hi to d.hi.
INLINE int8 pack_bytes(float8 a, float8 b, float8 c, float8 d) {
    return as_int8(__builtin_ia32_packuswb256(
        __builtin_ia32_packssdw256(rounded_for_packing(a), rounded_for_packing(b)),
        __builtin_ia32_packssdw256(rounded_for_packing(c), rounded_for_packing(d))));
}
INLINE uchar8 u8_from_float8(float8 x) {
    const int8 whole = rounded_for_packing(x);
    const short8 narrow = __builtin_ia32_packssdw128(whole.lo, whole.hi);
    return as_uchar16(__builtin_ia32_packuswb128(narrow, narrow)).lo;
}
#else
DEFINE_NARROW_FROM_FLOAT(u8, 0.0f, 255.0f)
#endif
DEFINE_NARROW_FROM_FLOAT(s8, -128.0f, 127.0f)
DEFINE_NARROW_FROM_FLOAT(u16, 0.0f, 65535.0f)
DEFINE_NARROW_FROM_FLOAT(s16, -32768.0f, 32767.0f)

// Saturating conversions differ between drivers at the ends of the range, so those never reach them.
INLINE uint8 u32_from_float8(float8 x) {
    const uint8 inside = convert_uint8(rint(x > 0.0f && x < 0x1p32f ? x : 0.0f));
    return x >= 0x1p32f ? (uint8)UINT_MAX : inside;
}

INLINE int8 s32_from_float8(float8 x) {
    const int8 inside = convert_int8(rint(fabs(x) < 0x1p31f ? x : 0.0f));
    return x >= 0x1p31f ? (int8)INT_MAX : x <= -0x1p31f ? (int8)INT_MIN : inside;
}

INLINE float8 f16_to_float8(ushort8 x) {
    return vload_half8(0, (const half*)&x);
}

INLINE ushort8 f16_from_float8(float8 x) {
    ushort8 bits;
    vstore_half8_rte(x, 0, (half*)&bits);
    return bits;
}

// CPU drivers convert whole vectors in hardware but single halves in software; on a GPU the spare lanes
// vanish.
INLINE float f16_to_float(ushort x) {
    return f16_to_float8((ushort8)x).s0;
}

#define f32_to_float(x) (x)
#define f32_to_float8(x) (x)
#define f32_from_float8(x) (x)

#define DEFINE_SCALAR_FROM_FLOAT(type)           \
    INLINE type type##_from_float(float x) {     \
        return type##_from_float8((float8)x).s0; \
    }

DEFINE_SCALAR_FROM_FLOAT(u8)
DEFINE_SCALAR_FROM_FLOAT(s8)
DEFINE_SCALAR_FROM_FLOAT(u16)
DEFINE_SCALAR_FROM_FLOAT(s16)
DEFINE_SCALAR_FROM_FLOAT(u32)
DEFINE_SCALAR_FROM_FLOAT(s32)
DEFINE_SCALAR_FROM_FLOAT(f16)
DEFINE_SCALAR_FROM_FLOAT(f32)

// sum * scale + offset, for a sum that was scaled down so that it could not overflow. A result that only
// rounding errors take past the largest float stays there: that is a usual value for missing data.
INLINE float8 scale_up(float8 sum, float scale, float offset) {
    const float8 result = fma(sum, (float8)scale, (float8)offset);
    const int8 is_barely_past = (fabs(result) == INFINITY) & (fabs(sum * (scale * 0x1.fffep-1f)) < INFINITY);
    return is_barely_past ? (result < 0.0f ? (float8)-FLT_MAX : (float8)FLT_MAX) : result;
}

INLINE float8 round_to_half(float8 x) {
    return f16_to_float8(f16_from_float8(x));
}

// a * b + c on half values, rounded to half once. Their product is exact in float. Their sum is rounded to
// odd, so that the rounding to half still sees which side of a tie the true sum is on.
INLINE float8 half_fma(float8 a, float8 b, float8 c) {
    const float8 product = a * b;
    const float8 sum = product + c;
    const float8 c_in_sum = sum - product;
    const float8 error = (product - (sum - c_in_sum)) + (c - c_in_sum);
    const int8 toward_zero = as_int8(sum) + ((as_int8(sum) ^ as_int8(error)) >> 31);
    return round_to_half(fabs(error) > 0.0f ? as_float8(toward_zero | 1) : sum);
}

typedef INDEX index_t;

typedef struct {
    int n, c, h, w;
} Dims;

// The part of a tensor that a buffer holds. Kernels think in the coordinates of the whole tensor.
typedef struct {
    struct {
        long n, c, h, w;
    } stride;
    Dims origin;
    Dims size;
    Dims whole;
} Tile;

INLINE index_t index_in(Tile tile, int n, int c, int y, int x) {
    return (n - tile.origin.n) * (index_t)tile.stride.n + c * (index_t)tile.stride.c +
           (y - tile.origin.h) * (index_t)tile.stride.h + x * (index_t)tile.stride.w;
}

typedef struct {
    int n, y;
} Row;

// Launches over a tile number its rows, image after image, along their second dimension.
INLINE bool find_row(Tile tile, Row* row) {
    const uint index = get_global_id(1);
    row->n = tile.origin.n + index / tile.size.h;
    row->y = tile.origin.h + index % tile.size.h;
    return row->n < tile.origin.n + tile.size.n;
}

// A row is shared by the work-items along the first dimension: a CPU gives it one, a GPU one for each column.
#define FOR_EACH_COLUMN(x, tile) for (int x = get_global_id(0); x < (tile).size.w; x += get_global_size(0))
