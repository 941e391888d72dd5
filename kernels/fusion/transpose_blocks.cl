// For CPUs: a cache-blocked transposition, for when the output's rows run down the input's columns. A
// work-item takes BLOCK by BLOCK elements, in squares of eight by eight that are transposed in registers.
//
//              input              output
//          ┌──── y ────►      ┌──── x ────►
//          x  a b c           y  a d g
//          │  d e f           │  b e h
//          ▼  g h i           ▼  c f i

// One of the output's axes. The steps are in elements.
typedef struct {
    long length, in_step, out_step;
} Axis;

// x has the output's neighbours and y the input's. The other two count the planes.
typedef struct {
    Axis x, y, inner, outer;
    long first_input;
} Axes;

INLINE void transpose_square(const __global IN* from, long in_step, __global IN* to, long out_step) {
    VECTOR(IN) rows[2][8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        rows[0][i] = LOAD_ANYWHERE(8, from + i * in_step);
    }
    // Each round moves one bit of an element's column into its row, and one back.
#pragma unroll
    for (int round = 0; round < 3; ++round) {
        const VECTOR(IN)* before = rows[round % 2];
        VECTOR(IN)* after = rows[1 - round % 2];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            after[i] = (VECTOR(IN))(before[2 * i].even, before[2 * i + 1].even);
            after[i + 4] = (VECTOR(IN))(before[2 * i].odd, before[2 * i + 1].odd);
        }
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        STORE_ANYWHERE(8, rows[1][i], to + i * out_step);
    }
}

INLINE void transpose_singly(const __global IN* from, long in_step, __global IN* to, long out_step, int width,
                             int height) {
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            to[y * out_step + x] = from[x * in_step + y];
        }
    }
}

__kernel void transpose_blocks(const __global IN* restrict in, __global IN* restrict out, Axes axes) {
    const long first_x = (long)get_global_id(0) * BLOCK;
    const long first_y = (long)get_global_id(1) * BLOCK;
    const long inner = get_global_id(2) % axes.inner.length;
    const long outer = get_global_id(2) / axes.inner.length;
    const long in_step = axes.x.in_step;
    const long out_step = axes.y.out_step;
    in += axes.first_input + outer * axes.outer.in_step + inner * axes.inner.in_step + first_x * in_step +
          first_y;
    out += outer * axes.outer.out_step + inner * axes.inner.out_step + first_y * out_step + first_x;

    const int width = min((long)BLOCK, axes.x.length - first_x);
    const int height = min((long)BLOCK, axes.y.length - first_y);
    if (width < 8 || height < 8) {
        transpose_singly(in, in_step, out, out_step, width, height);
        return;
    }
    // The last square along each side steps back over the one before it.
    for (int top = 0; top < height; top += 8) {
        const int y = min(top, height - 8);
        for (int left = 0; left < width; left += 8) {
            const int x = min(left, width - 8);
            transpose_square(in + x * in_step + y, in_step, out + y * out_step + x, out_step);
        }
    }
}
