// Filters bytes on NVIDIA's integer tensor cores, as a product with a Toeplitz matrix. A warp walks down a
// strip of 128 bytes, which it sees as 16 segments of 8. For each row of the kernel, the segments' windows
// are the rows of one matrix, and the other has that row's weights on its diagonals:
//
//                  ┌─ REACH ─┬─ segment ─┬───────┐        ┌─ 8 results ─┐
//     16 windows   │      PIECES × 16 bytes      │    ×   │ w           │
//                  └─────────────────────────────┘        │   w         │   a weight every STEP rows
//                                                         │ w   w       │
//                                                         └─────────────┘
//
// A weight is a whole number of four signed bytes, and each of these digits has a product of its own. So the
// pixels need no conversion, and the sums are exact.
//
// HEIGHT, WIDTH, STEP  the kernel's size, and the bytes from one pixel to the next
// REACH, PIECES        the bytes of a window before its segment, in whole words, and its length in 16s
// ALIGNED              whether rows start on whole words
// FILLS                whether the tables can hold OUTSIDE. The fill value is then a byte
// AHEAD                how many rows are being read while one is summed

#define STRIP 128
#define DIGITS 4
// A work-item holds a word of each piece, of two neighbouring windows.
#define WORDS (2 * PIECES)
#define LINES (HEIGHT + AHEAD)

// sums (16×8) += the windows · one digit of one row's weights.
INLINE int4 add_products(int4 sums, const uint* windows, const uint* weights) {
    int s0 = sums.s0, s1 = sums.s1, s2 = sums.s2, s3 = sums.s3;
#pragma unroll
    for (int piece = 0; piece < PIECES; piece += 2) {
        const uint* a = windows + 2 * piece;
        if (piece + 1 < PIECES) {
            asm volatile(
                "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                "{%0,%1,%2,%3};"
                : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
                : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(weights[piece]), "r"(weights[piece + 1]));
        } else {
            asm volatile(
                "mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
                : "r"(a[0]), "r"(a[1]), "r"(weights[piece]));
        }
    }
    return (int4)(s0, s1, s2, s3);
}

// The sums of the two high digits and of the two low ones each fit an int.
INLINE float8 joined(int4 high, int4 low) {
    return fma(convert_float4(high), 65536.0f, convert_float4(low)).s01230123;
}

INLINE uint word_of_lane(uint word, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 0x1f, 0xffffffff;" : "+r"(word) : "r"(lane));
    return word;
}

// Each hexadecimal digit of `which` picks one of the eight bytes.
INLINE uint bytes_of(uint low, uint high, uint which) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(which));
    return low;
}

// A work-item's words of one row. Until `settle`, the reads may be under way.
typedef struct {
    uint words[WORDS];
    uint following[WORDS];
    int skew;
    bool is_outside;
} Line;

INLINE void fetch(Line* line, const __global uchar* in, int row, Planes planes) {
    const __global uchar* from = in + (index_t)(FILLS ? max(row, 0) : row) * planes.row_length;
    line->is_outside = FILLS && row == OUTSIDE;
    line->skew = ALIGNED ? 0 : bytes_past_word(from);
    const __global uint* words = (const __global uint*)(from - line->skew);
#pragma unroll
    for (int i = 0; i < WORDS; ++i) {
        line->words[i] = words[2 * i];
        line->following[i] = ALIGNED ? 0 : words[2 * i + 1];
    }
}

INLINE void settle(Line* line, Filter filter) {
#pragma unroll
    for (int i = 0; i < WORDS; ++i) {
        const uint word = ALIGNED
                              ? line->words[i]
                              : bytes_of(line->words[i], line->following[i], 0x3210 + 0x1111 * line->skew);
        line->words[i] = line->is_outside ? (uint)filter.fill * 0x01010101 : word;
    }
}

// A work-item has two results of each of two segments. It trades them for the four at `to`.
INLINE void store_strip(uint results, __global uchar* to, uint lane, bool is_wanted) {
    const uint giver = lane / 4 * 4 + lane % 2 * 2;
    const uint own = bytes_of(word_of_lane(results, giver), word_of_lane(results, giver + 1),
                              lane % 4 < 2 ? 0x5410 : 0x7632);
    const int skew = ALIGNED ? 0 : bytes_past_word(to);
    const uint shifted = ALIGNED ? own : bytes_of(word_of_lane(own, lane - 1), own, 0x7654 - 0x1111 * skew);
    if (is_wanted && (ALIGNED || lane > 0)) {
        *(__global uint*)(to - skew) = shifted;
    }
    if (is_wanted && !ALIGNED && (lane == 0 || lane == 31)) {
        vstore4(as_uchar4(own), 0, to);
    }
}

// Does the bytes inner.x to inner.y of each row, whose reads stay inside it. The host pads `rows`, and stores
// `matrices` as the warp holds them. `fine_rows` has a bit for each row of the kernel that needs its least
// digit.
__kernel void filter_tensor(const __global uchar* restrict in, __global uchar* restrict out,
                            const __global int* restrict rows, const __global uint* restrict matrices,
                            Filter filter, Planes planes, int2 inner, uint fine_rows COUNTERS_PARAMETER) {
    const uint lane = get_local_id(0) % 32;
    const int fresh = inner.x + (int)(get_global_id(0) / 32) * STRIP;
    const int top = get_global_id(1) * planes.rows_per_item;
    if (fresh >= inner.y || top >= planes.out_rows) {
        return;
    }
    // The last strip starts early, and makes some bytes a second time.
    const int left = min(fresh, inner.y - STRIP);
    const int count = min(planes.rows_per_item, planes.out_rows - top);
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length + left + 4 * (int)lane - REACH;
    out += ((index_t)get_global_id(2) * planes.out_rows + top) * planes.row_length + left + 4 * (int)lane;
    rows += top;

    Line lines[LINES];
#pragma unroll
    for (int i = 0; i < LINES - 1; ++i) {
        fetch(lines + i, in, rows[i], planes);
    }
    uint weights[HEIGHT * DIGITS * PIECES];
#pragma unroll
    for (int i = 0; i < HEIGHT * DIGITS * PIECES; ++i) {
        weights[i] = matrices[32 * i + lane];
    }
#pragma unroll
    for (int i = 0; i < HEIGHT - 1; ++i) {
        settle(lines + i, filter);
    }

    DECLARE_TALLIES;
    int next_row = rows[LINES - 1];
    for (int y = 0; y < count; y += LINES) {
#pragma unroll
        for (int i = 0; i < LINES; ++i, out += planes.row_length) {
            fetch(lines + (i + LINES - 1) % LINES, in, next_row, planes);
            next_row = rows[y + i + LINES];
            settle(lines + (i + HEIGHT - 1) % LINES, filter);
            int4 sums[DIGITS] = {(int4)0};
#pragma unroll
            for (int ky = 0; ky < HEIGHT; ++ky) {
#pragma unroll
                for (int digit = DIGITS - 1; digit >= 0; --digit) {
                    if (digit > 0 || (fine_rows >> ky & 1)) {
                        sums[digit] = add_products(sums[digit], lines[(i + ky) % LINES].words,
                                                   weights + (ky * DIGITS + digit) * PIECES);
                    }
                }
            }
            const float8 results = finish(joined(256 * sums[3] + sums[2], 256 * sums[1] + sums[0]), filter);
            const int first = left + lane / 4 * 16 + lane % 4 * 2;
            const bool is_wanted = y + i < count;
            TALLY_RESULTS(results, tallied_lanes(first, is_wanted && first >= fresh ? 2 : 0, planes));
            TALLY_RESULTS(results.s23232323,
                          tallied_lanes(first + 8, is_wanted && first + 8 >= fresh ? 2 : 0, planes));
            store_strip(as_uint2(u8_from_float8(results)).s0, out, lane, is_wanted);
        }
    }
    SUBMIT_TALLIES;
}

// Does the rest, one byte to a work-item, with the same sums. `weights` has each one's high and low digits.
__kernel void filter_tensor_margins(const __global uchar* restrict in, __global uchar* restrict out,
                                    const __global int* restrict rows, const __global int2* restrict weights,
                                    Filter filter, Planes planes, int2 inner,
                                    const __global int* restrict columns COUNTERS_PARAMETER) {
    const int index = get_global_id(0) + (get_global_id(0) < inner.x ? 0 : inner.y - inner.x);
    const int y = get_global_id(1);
    if (index >= planes.row_length || y >= planes.out_rows) {
        return;
    }
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length + index % STEP;
    int2 sums = 0;
#pragma unroll
    for (int tap = 0; tap < HEIGHT * WIDTH; ++tap) {
        const int row = rows[y + tap / WIDTH];
        const int column = columns[index / STEP + tap % WIDTH];
        const int value = in[(index_t)max(row, 0) * planes.row_length + max(column, 0) * STEP];
        sums += weights[tap] * (FILLS && (row == OUTSIDE || column == OUTSIDE) ? (int)filter.fill : value);
    }
    DECLARE_TALLIES;
    const float8 result = finish(joined(sums.x, sums.y), filter);
    TALLY_RESULTS(result, tallied_lanes(index, 1, planes));
    SUBMIT_TALLIES;
    out[((index_t)get_global_id(2) * planes.out_rows + y) * planes.row_length + index] =
        u8_from_float(result.s0);
}
