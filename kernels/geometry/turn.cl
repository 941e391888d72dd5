// Quarter turns of bytes on a GPU. A group copies a square of pixels to local memory along the input's rows,
// and takes it out along the output's.
//
// PIXEL  the bytes in a pixel: the channels if they are innermost, else 1

#define SIDE 64
#define ACROSS (SIDE * PIXEL / 8)
#define ROWS_EACH (SIDE / DOWN)
// An odd number of words spreads a column over the banks.
#define LINE_WORDS (2 * ACROSS + 1)

// The output's pixel (y, x) is in the input's row `row + x * row_step` and column `column + y * column_step`.
typedef struct {
    int row, row_step;
    int column, column_step;
} Turn;

// The words that cover eight bytes at `from`, of which only those with any of the first `count` are read.
INLINE void load_wanted(uint* words, const __global uchar* from, int count) {
    const int skew = bytes_past_word(from);
#pragma unroll
    for (int i = 0; i < 3; ++i) {
        words[i] = 4 * i < skew + min(count, 8) ? ((const __global uint*)(from - skew))[i] : 0;
    }
}

__kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void turn(const __global uchar* restrict in,
                                                                          __global uchar* restrict out,
                                                                          Tile source, Tile target,
                                                                          Turn turn) {
    // A line for each of the square's columns in the output.
    __local uint lines[SIDE][LINE_WORDS];
    const int planes = target.size.c / PIXEL;
    const int n = target.origin.n + (uint)get_group_id(2) / planes;
    const int plane = (uint)get_group_id(2) % planes;
    const int left = get_group_id(0) * SIDE;
    const int top = target.origin.h + get_group_id(1) * SIDE;
    const int width = min(SIDE, target.size.w - left);
    const int height = min(SIDE, target.origin.h + target.size.h - top);
    const int first = get_local_id(0) * 8;
    // The square's row that comes first in the input's memory.
    const int leading = turn.column_step > 0 ? 0 : height - 1;

    in += index_in(source, n, plane, turn.row + left * turn.row_step,
                   turn.column + (top + leading) * turn.column_step);
    const __global uchar* from[ROWS_EACH];
    uint words[ROWS_EACH][3];
#pragma unroll
    for (int i = 0; i < ROWS_EACH; ++i) {
        const int line = min(i * DOWN + (int)get_local_id(1), width - 1);
        from[i] = in + (line * turn.row_step * (index_t)source.stride.h + min(first, height * PIXEL - 1));
        load_wanted(words[i], from[i], max(height * PIXEL - first, 1));
    }
#pragma unroll
    for (int i = 0; i < ROWS_EACH; ++i) {
        const int skew = bytes_past_word(from[i]);
        vstore2((uint2)(word_at(words[i], 0, skew), word_at(words[i], 1, skew)), get_local_id(0),
                lines[i * DOWN + get_local_id(1)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int8 offsets = (first + LANES) / PIXEL * (4 * LINE_WORDS) + (first + LANES) % PIXEL;
    out += index_in(target, n, plane, top, left);
    for (int y = get_local_id(1); y < height; y += DOWN) {
        const __local uchar* pixels = (const __local uchar*)lines + (y - leading) * turn.column_step * PIXEL;
        __global uchar* row = out + y * (index_t)target.stride.h;
        store_inside(GATHER8(u8, pixels, offsets), target.stride.h % 8 == 0, row, first, width * PIXEL);
    }
}
