// Takes interleaved bytes through a tetrahedral 3-D table on NVIDIA's GPUs, in the fixed point of
// lut3d_passes.cl, and with the same results. Its entries of 16 bits fit in local memory, where scattered
// reads are cheap. About one pixel in eighty lies next to a tie, and is summed again from the float entries.
//
// A persistent work-group copies the table once. Each of its work-items then takes PIXELS pixels after
// another.
//
// SIZE      the entries along a side. They and the domain lie from 0 to 1, and there is no 1-D table
// HALF      half of the entries, rounded up to a whole round of the 32 banks
// CHANNELS  3, or 4 with alpha
// GROUP     the work-items in a group

#define PIXELS 16
#define WORDS (PIXELS * CHANNELS / 4)
// The index of a cell's far corner from its first.
#define FAR (1 + SIZE + SIZE * SIZE)
#define PIECES ((3 * HALF + FAR + 3) / 4)

typedef union {
    struct {
        uint red_green[2 * HALF];
        // For the cells of the first half and for those of the second, side by side. So an entry's blue lies
        // in the same bank as its red.
        ushort blue[HALF + FAR][2];
    } entries;
    uint4 pieces[PIECES];
} CoarseTable;

// `sum` plus each half of `halves` times a byte: the two low ones of `bytes`, or the two high ones.
INLINE uint add_low_products(uint sum, uint halves, uint bytes) {
    asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    return sum;
}

INLINE uint add_high_products(uint sum, uint halves, uint bytes) {
    asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    return sum;
}

INLINE uint rotated_right(uint word, uint bits) {
    asm("shf.r.wrap.b32 %0, %0, %0, %1;" : "+r"(word) : "r"(bits));
    return word;
}

// The four entries around a colour.
typedef struct {
    uint cell;
    // 16 bits for each: its index from the cell's first corner.
    uint2 corners;
    // A byte for each. They add up to 255.
    uint weights;
} Path;

// This lane's place, if its warp were sorted by the top two bits of the bank of `word`: a radix sort, by
// votes.
INLINE uint rank_of(uint word) {
    uint below;
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
#pragma unroll
    for (int bit = 3; bit < 5; ++bit) {
        asm volatile(
            "{ .reg .pred is_set; .reg .b32 clear; setp.ne.u32 is_set, %1, 0; "
            "vote.sync.ballot.b32 clear, !is_set, 0xffffffff; "
            "@is_set or.b32 %0, %0, clear; @!is_set and.b32 %0, %0, clear; }"
            : "+r"(below)
            : "r"(word & 1 << bit));
    }
    return popcount(below);
}

// The time goes to bank conflicts. With a side of 17 or 33, a path's entries lie in banks that follow each
// other, modulo 4. So `staggers` lets lanes whose cells are in nearby banks start at different places along
// their paths. On random pixels, a read then takes 2.8 turns instead of 3.5.
INLINE Path path_of(const uint levels[3], bool staggers) {
    // Times this, a level has its cell in the top byte, and below that the 255ths by which it is across. The
    // last level lies at the start of a cell past the table, whose other corners weigh nothing.
    const uint scale = ((SIZE - 1) << 24) / 255 + 1;
    const uint steps[3] = {1, SIZE, SIZE * SIZE};
    uint cell = 0;
    uint keys[3];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        cell = add_high_products(cell, steps[c] << 16, levels[c] * scale);
        keys[c] = bytes_of(levels[c] * scale, steps[c], 0x7254);
    }
    // The path goes along the largest fraction first, and the smallest last. A key is a fraction above its
    // step.
    const uint most = max(max(keys[0], keys[1]), keys[2]);
    const uint least = min(min(keys[0], keys[1]), keys[2]);
    const uint middle = keys[0] + keys[1] + keys[2] - most - least;
    const uint fractions = bytes_of(bytes_of(most, middle, 0x3362), least, 0x3610);
    const uint first_and_second = most << 16;
    const uint fourth_and_third = FAR * 0x10001 - (least << 16);

    const uint turn = staggers ? 8 * (rank_of(cell) - cell) : 0;
    const uint order = rotated_right(0x54763210, turn);
    const Path path = {cell,
                       (uint2)(bytes_of(first_and_second, fourth_and_third, order),
                               bytes_of(first_and_second, fourth_and_third, order >> 16)),
                       rotated_right((fractions << 8) + 255 - fractions, turn)};
    return path;
}

// `start` plus `size` times the corner's index in its cell.
INLINE uint corner_of(Path path, int corner, uint start, uint size) {
    return add_low_products(start, corner < 2 ? path.corners.s0 : path.corners.s1, size << corner % 2 * 8);
}

// The coarse entries leave a sum up to 255 65536ths of a level low. The rest of this covers the rounding
// errors of the float sum, so that both ways give the same level.
#define MARGIN 8
#define MOST_EXCESS (255 + MARGIN)

// Each channel's level, in 65536ths, at its highest and with a half added.
INLINE void sum_coarsely(uint sums[3], Path path, const __local CoarseTable* table) {
    const __local char* red_greens = (const __local char*)table->entries.red_green;
    const __local char* blues = (const __local char*)table->entries.blue;
    // In the first half, the difference wraps around to a large number.
    const uint blue_start = min(4 * path.cell, 4 * path.cell - (4 * HALF - 2));
    uint red_green[4], blue[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        red_green[i] = *(const __local uint*)(red_greens + corner_of(path, i, 4 * path.cell, 4));
        blue[i] = *(const __local ushort*)(blues + corner_of(path, i, blue_start, 4));
    }
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        const uint* values = c < 2 ? red_green : blue;
        const uint halves = c == 1 ? 0x7632 : 0x5410;
        sums[c] = add_low_products(32768 + MOST_EXCESS, bytes_of(values[0], values[1], halves), path.weights);
        sums[c] = add_high_products(sums[c], bytes_of(values[2], values[3], halves), path.weights);
    }
}

// Converts PIXELS pixels, and returns a bit for each that may have been rounded the wrong way.
INLINE uint convert_coarsely(const __global uchar* in, __global uchar* out,
                             const __local CoarseTable* table) {
    uint words[WORDS];
#pragma unroll
    for (int i = 0; i < WORDS; i += 4) {
        vstore4(load_uint4(in + 4 * i), 0, words + i);
    }
    uint results[PIXELS * CHANNELS];
    uint doubtful = 0;
#pragma unroll
    for (int pixel = 0; pixel < PIXELS; ++pixel) {
        uint levels[4];
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            const int byte = pixel * CHANNELS + c;
            levels[c] = bytes_of(words[byte / 4], 0, 0x4440 + byte % 4);
            // Alpha stays as it is, and the colours are overwritten.
            results[byte] = levels[c] << 16;
        }
        uint* sums = results + pixel * CHANNELS;
        sum_coarsely(sums, path_of(levels, true), table);
        const uint nearest = min(min(sums[0] << 16, sums[1] << 16), sums[2] << 16);
        doubtful |= nearest < (MOST_EXCESS + MARGIN) << 16 ? 1 << pixel : 0;
    }
#pragma unroll
    for (int i = 0; i < WORDS; ++i) {
        const uint* four = results + 4 * i;
        words[i] = bytes_of(bytes_of(four[0], four[1], 0x62), bytes_of(four[2], four[3], 0x62), 0x5410);
    }
#pragma unroll
    for (int i = 0; i < WORDS; i += 4) {
        store_uint4(vload4(0, words + i), out + 4 * i);
    }
    return doubtful;
}

INLINE void convert_finely(const __global uchar* in, __global uchar* out, const __global float4* entries) {
    const uint levels[3] = {in[0], in[1], in[2]};
    const Path path = path_of(levels, false);
    float4 sum = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const uint corner = min(corner_of(path, i, path.cell, 1), (uint)SIZE * SIZE * SIZE - 1);
        sum = fma(entries[corner], (float4)(path.weights >> 8 * i & 0xFF), sum);
    }
    const uchar8 results = u8_from_float8((float8)(sum, sum));
    out[0] = results.s0;
    out[1] = results.s1;
    out[2] = results.s2;
    if (CHANNELS == 4) {
        out[3] = in[3];
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void lut3d_local(
    const __global uchar* restrict in, __global uchar* out, const __global float4* restrict data,
    const __global uint4* restrict coarse_entries, long pixels) {
    __local CoarseTable table;
    for (int i = get_local_id(0); i < PIECES; i += GROUP) {
        table.pieces[i] = coarse_entries[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const __global float4* entries = entries_of(cube_of((const __global float*)data));
    const index_t count = pixels;
    for (index_t first = PIXELS * get_global_id(0); first < count; first += PIXELS * get_global_size(0)) {
        prefetch_line(in + min(first + (index_t)(PIXELS * get_global_size(0)), count - 1) * CHANNELS);
        // The votes need a whole warp, so one that reaches past the end takes its pixels singly.
        uint doubtful = (first | (32 * PIXELS - 1)) < count
                            ? convert_coarsely(in + first * CHANNELS, out + first * CHANNELS, &table)
                            : (1 << min(count - first, (index_t)PIXELS)) - 1;
        while (doubtful != 0) {
            const int pixel = 31 - clz(doubtful);
            convert_finely(in + (first + pixel) * CHANNELS, out + (first + pixel) * CHANNELS, entries);
            doubtful ^= 1 << pixel;
        }
    }
}
