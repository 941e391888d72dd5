// Filters bytes on Hopper's integer tensor cores, as a product with a Toeplitz matrix. A warp walks down a
// strip, which it sees as 16 segments. For each row that it reads, the segments' windows are the rows of one
// matrix, in registers. The other, in local memory, has the weights for that row on its diagonals:
//
//                  ┌─ REACH ─┬─ SEGMENT ─┬───────┐        ┌─ 16 results ─┬─ ... ─┐
//     16 windows   │      PIECES × 32 bytes      │    ×   │ w            │       │
//                  └─────────────────────────────┘        │   w          │       │   a weight every STEP rows
//                                                         │ w   w        │       │
//                                                         └─── digit 0 ──┴───────┘
//
// The 16 results are one row of 16 bytes, or two rows of eight where that makes the window fit fewer pieces.
//
// A weight is a whole number of four signed bytes, and each of these digits has columns of its own. So the
// pixels need no conversion, and the sums are exact. The host orders the columns so that a work-item ends
// with four neighbouring results of each of two segments.
//
// HEIGHT, WIDTH, STEP  the kernel's size, and the bytes from one pixel to the next
// SEGMENT              16 or 8 bytes
// REACH, PIECES        the bytes of a window before its segment, in whole words, and its length in 32s
// ALIGNED              whether rows start on whole words
// FILLS                whether the tables can hold OUTSIDE. The fill value is then a byte
// LINES                the rows in registers, in whole rounds. Those past the window are still being read
//
// This file follows warpgroups.cl.

#define STRIP (16 * SEGMENT)
// A round makes ROWS rows from WINDOW_ROWS rows.
#define ROWS (16 / SEGMENT)
#define WINDOW_ROWS (HEIGHT + ROWS - 1)
#define MATRIX_BYTES (64 * 32)
#define MATRICES (WINDOW_ROWS * PIECES)
// Of each piece, a work-item holds two words of each of two windows.
#define WORDS (4 * PIECES)

#define FOUR_SUMS(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define ALL_SUMS                                                                                          \
    FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20), FOUR_SUMS(24), \
        FOUR_SUMS(28)

// Starts sums += one piece of the windows · its weights. Without `adds`, it overwrites the sums.
INLINE void start_byte_product(int* sums, const uint* piece, ulong weights, uint adds) {
    asm volatile(
        SM_90A
        "{ .reg .pred adds; setp.ne.u32 adds, %37, 0; wgmma.mma_async.sync.aligned.m64n64k32.s32.u8.s8 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
        "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, adds; }\n"
        : ALL_SUMS
        : "r"(piece[0]), "r"(piece[1]), "r"(piece[2]), "r"(piece[3]), "l"(weights), "r"(adds));
}

INLINE void await_byte_products(int* sums) {
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;\n" : ALL_SUMS::"memory");
}

// The sums of the two high digits and of the two low ones each fit an int.
INLINE float8 joined(int8 high, int8 low) {
    return fma(convert_float8(high), 65536.0f, convert_float8(low));
}

INLINE uint word_of_lane(uint word, uint lane) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 0x1f, 0xffffffff;" : "+r"(word) : "r"(lane));
    return word;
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
        const int place = i % 2 * STRIP / 8 + i / 2 * 4;
        line->words[i] = words[place];
        line->following[i] = ALIGNED ? 0 : words[place + 1];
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

// Four neighbouring lanes share a segment. These give the row of a lane's results, and their word in it.
INLINE int row_of_lane(uint lane) {
    return SEGMENT == 16 ? 0 : lane / 2 % 2;
}

INLINE int word_in_row(uint lane) {
    return SEGMENT == 16 ? lane : lane / 4 * 2 + lane % 2;
}

// A warp stores the words of half a strip side by side.
INLINE void store_words(uint own, __global uchar* to, uint lane, bool is_wanted) {
    const int skew = ALIGNED ? 0 : bytes_past_word(to);
    const int word = word_in_row(lane);
    const uint left_lane = SEGMENT == 8 && word % 2 == 0 ? lane - 3 : lane - 1;
    const uint shifted = ALIGNED ? own : bytes_of(word_of_lane(own, left_lane), own, 0x7654 - 0x1111 * skew);
    if (is_wanted && (ALIGNED || word > 0)) {
        *(__global uint*)(to - skew) = shifted;
    }
    if (is_wanted && !ALIGNED && (word == 0 || word == STRIP / 8 - 1)) {
        vstore4(as_uchar4(own), 0, to);
    }
}

// Does the bytes inner.x to inner.y of each row, whose reads stay inside it. The host pads `rows`.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void filter_tensor(
    const __global uchar* restrict in, __global uchar* restrict out, const __global int* restrict rows,
    const __global uint4* restrict all_matrices, Filter filter, Planes planes,
    int2 inner COUNTERS_PARAMETER) {
    __local uint4 matrices[MATRICES * MATRIX_BYTES / 16] __attribute__((aligned(128)));
    const uint lane = get_local_id(0) % 32;
    const int fresh = inner.x + (int)(get_global_id(0) / 32) * STRIP;
    const int top = get_global_id(1) * planes.rows_per_item;
    // The last strips start early, since every warp must take part. They make some bytes a second time.
    const int start = min(fresh, inner.y - STRIP);
    const int own = start + 4 * word_in_row(lane);
    const int count = min(planes.rows_per_item, planes.out_rows - top);
    // The four lanes of a segment read four neighbouring words, whichever row they make.
    in +=
        (index_t)get_global_id(2) * planes.in_rows * planes.row_length + own - REACH + 8 * row_of_lane(lane);
    out += ((index_t)get_global_id(2) * planes.out_rows + top + row_of_lane(lane)) * planes.row_length + own;
    rows += top;

    Line lines[LINES];
#pragma unroll
    for (int i = 0; i < LINES - ROWS; ++i) {
        fetch(lines + i, in, rows[i], planes);
    }
    for (int i = get_local_id(0); i < MATRICES * MATRIX_BYTES / 16; i += GROUP) {
        matrices[i] = all_matrices[i];
    }
    show_copies_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < HEIGHT - 1; ++i) {
        settle(lines + i, filter);
    }

    DECLARE_TALLIES;
    const ulong first_matrix = plain_matrix_at(local_address(matrices), 128, 256);
    int sums[32] = {0};
    int next_rows[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
        next_rows[r] = rows[LINES - ROWS + r];
    }
    for (int y = 0; y < count; y += LINES) {
#pragma unroll
        for (int i = 0; i < LINES; i += ROWS, out += ROWS * (index_t)planes.row_length) {
#pragma unroll
            for (int r = 0; r < ROWS; ++r) {
                fetch(lines + (i + r + LINES - ROWS) % LINES, in, next_rows[r], planes);
                prefetch_below(in + lane * SEGMENT / 4, next_rows[r], planes.in_rows - 1, planes);
                next_rows[r] = rows[y + i + r + LINES];
                settle(lines + (i + r + HEIGHT - 1) % LINES, filter);
            }
            open_batch_of_products();
#pragma unroll
            for (int k = 0; k < MATRICES; ++k) {
                start_byte_product(sums, lines[(i + k / PIECES) % LINES].words + k % PIECES * 4,
                                   first_matrix + k * MATRIX_BYTES / 16, k > 0);
            }
            close_batch_of_products();
            await_byte_products(sums);

            const float8 results = finish(
                joined(256 * vload8(3, sums) + vload8(2, sums), 256 * vload8(1, sums) + vload8(0, sums))
                    .s01452367,
                filter);
            const bool has_row = y + i + row_of_lane(lane) < count;
            const bool wants_first = has_row && own >= fresh;
            const bool wants_second = has_row && own + STRIP / 2 >= fresh;
            TALLY_RESULTS(results, tallied_lanes(own, wants_first ? 4 : 0, planes));
            TALLY_RESULTS(results.s45674567, tallied_lanes(own + STRIP / 2, wants_second ? 4 : 0, planes));
            const uint2 words = as_uint2(u8_from_float8(results));
            store_words(words.s0, out, lane, has_row && fresh < inner.y);
            store_words(words.s1, out + STRIP / 2, lane, has_row && fresh < inner.y);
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
