// space_to_batch on a GPU, for blocks two pixels wide and no padding at the top or the left.
// A work-item deals 16 pixels out to the two images in its registers. Its results then change hands in local
// memory, so that neighbouring work-items store neighbouring vectors.
//
// PIXEL    the elements in a pixel: the channels if they are innermost, else 1
// ALIGNED  whether all rows start on whole vectors

#define UNIT (16 * PIXEL)
#define WORDS (UNIT * BYTES(IN) / 4)

// Reads at most `count` elements.
INLINE void load_unit(IN* elements, const __global IN* from, int count) {
    if (count < UNIT) {
#pragma unroll
        for (int i = 0; i < UNIT; ++i) {
            elements[i] = i < count ? from[i] : 0;
        }
        return;
    }
    uint words[WORDS + 1];
    if (!ALIGNED) {
        load_covering(words, from, WORDS);
#pragma unroll
        for (int i = 0; i < WORDS; ++i) {
            words[i] = word_at(words, i, bytes_past_word(from));
        }
    }
#pragma unroll
    for (int i = 0; i < UNIT / 8; ++i) {
        vstore8(ALIGNED ? LOAD_ALIGNED8(IN)(from + 8 * i) : LOAD_WORDS8(IN)(words + 2 * BYTES(IN) * i), i,
                elements);
    }
}

// Elements past `count` become the fill value.
INLINE void deal_unit(__local VECTOR(OUT) (*dealt)[ACROSS * PIXEL], const __global IN* from, int count,
                      MOVED fill, const CONSTANTS uint* constants) {
    IN elements[UNIT];
    load_unit(elements, from, count);
#pragma unroll
    for (int i = 0; i < 2 * PIXEL; ++i) {
        const int8 places = i / 2 * 8 + LANES;
        const int8 sources = (places / PIXEL * 2 + i % 2) * PIXEL + places % PIXEL;
        dealt[i % 2][get_local_id(0) * PIXEL + i / 2] =
            transform(GATHER8(IN, elements, sources), sources >= count, fill,
                      (int)get_global_id(2) + places % PIXEL, constants);
    }
}

// Stores `count` bytes of a group's row at any address: single ones at the two ends, and aligned vectors
// between them.
INLINE void store_bytes(__global uchar* to, const __local ulong* from, int count) {
    const int item = get_local_id(0);
    const int head = min((int)(-(size_t)to & 7), count);
    const int vectors = (count - head) / 8;
#pragma unroll
    for (int i = 0; i < PIXEL; ++i) {
        const int vector = i * ACROSS + item;
        if (vector < vectors) {
            const ulong bits =
                head == 0 ? from[vector] : from[vector] >> 8 * head | from[vector + 1] << (64 - 8 * head);
            store_uint2(as_uint2(bits), to + head + 8 * vector);
        }
    }
    const int single = item < head ? item : item + 8 * vectors;
    if (single < count) {
        to[single] = ((const __local uchar*)from)[single];
    }
}

// `padded` is the source with the rows of padding below it.
__kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void space_to_batch_pairs(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target, Tile padded,
    const __global uint* restrict all_constants, int block_y, MOVED fill) {
    STAGE_CONSTANTS(constants, all_constants);
    __local VECTOR(OUT) dealt[DOWN][2][ACROSS * PIXEL];
    const int plane = get_global_id(2);
    const int x = get_global_id(0) * 16;
    Row row;
    const bool has_row = find_row(padded, &row);

    // A tile of a few output images holds only the rows that those need.
    const bool is_held = (uint)(row.y - source.origin.h) < source.size.h;

    if (has_row && x < 2 * target.size.w && (is_held || !ALIGNED)) {
        const int count = is_held ? (source.size.w - x) * PIXEL : 0;
        const __global IN* from = in + index_in(source, row.n, plane, row.y, x);
        // With a constant count, no element is tested.
        if (ALIGNED || count >= UNIT) {
            deal_unit(dealt[get_local_id(1)], from, UNIT, fill, constants);
        } else {
            deal_unit(dealt[get_local_id(1)], from, count, fill, constants);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int side = 0; side < 2; ++side) {
        const int n = (row.y % block_y * 2 + side) * source.whole.n + row.n;
        if (!has_row || (uint)(n - target.origin.n) >= target.size.n) {
            continue;
        }
        const int start = get_group_id(0) * ACROSS * PIXEL * 8;
        const int count = min(target.size.w * PIXEL - start, ACROSS * PIXEL * 8);
        __global OUT* to = out + index_in(target, n, plane, row.y / block_y, 0) + start;
        if (!ALIGNED && BYTES(OUT) == 1) {
            store_bytes((__global uchar*)to, (const __local ulong*)dealt[get_local_id(1)][side], count);
            continue;
        }
#pragma unroll
        for (int i = 0; i < PIXEL; ++i) {
            const int vector = i * ACROSS + get_local_id(0);
            if (8 * vector < count) {
                store_inside(dealt[get_local_id(1)][side][vector], ALIGNED, to, 8 * vector,
                             ALIGNED ? 8 * vector + 8 : count);
            }
        }
    }
}
