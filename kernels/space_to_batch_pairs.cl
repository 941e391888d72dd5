// space_to_batch on a GPU, for blocks two pixels wide and no padding, with any per-element steps.
// A work-item deals 16 pixels out to the two images in its registers. Its results then change hands in local
// memory, so that neighbouring work-items store neighbouring vectors.
//
// PIXEL        the elements in a pixel: the channels if they are innermost, else 1
// APPLY_STEPS  an expression that takes `value` through the steps, given `channels` and `constants`

__kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void space_to_batch_pairs(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uint* restrict all_constants, int block_y) {
    STAGE_CONSTANTS(constants, all_constants);
    __local VECTOR(OUT) dealt[DOWN][2][ACROSS * PIXEL];
    const int plane = get_global_id(2);
    Row row;
    const bool has_row = find_row(source, &row);

    if (has_row && get_global_id(0) * 16 < source.size.w) {
        IN elements[16 * PIXEL];
        in += index_in(source, row.n, plane, row.y, get_global_id(0) * 16);
#pragma unroll
        for (int i = 0; i < 2 * PIXEL; ++i) {
            vstore8(LOAD_ALIGNED8(IN)(in + 8 * i), i, elements);
        }
#pragma unroll
        for (int i = 0; i < 2 * PIXEL; ++i) {
            const int8 places = i / 2 * 8 + LANES;
            const int8 sources = (places / PIXEL * 2 + i % 2) * PIXEL + places % PIXEL;
            const int8 channels = plane + places % PIXEL;
            const VECTOR(IN) value = GATHER8(IN, elements, sources);
            dealt[get_local_id(1)][i % 2][get_local_id(0) * PIXEL + i / 2] = APPLY_STEPS;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int y = row.y / block_y;
    const int first = get_group_id(0) * ACROSS * PIXEL;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
        const int n = (row.y % block_y * 2 + side) * source.whole.n + row.n;
        if (has_row && (uint)(n - target.origin.n) < target.size.n &&
            (uint)(y - target.origin.h) < target.size.h) {
#pragma unroll
            for (int i = 0; i < PIXEL; ++i) {
                const int vector = i * ACROSS + get_local_id(0);
                if ((first + vector) * 8 < target.size.w * PIXEL) {
                    STORE_ALIGNED8(OUT)(dealt[get_local_id(1)][side][vector],
                                        out + index_in(target, n, plane, y, 0) + (first + vector) * 8);
                }
            }
        }
    }
}
