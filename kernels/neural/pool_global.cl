// Averages each whole image to one pixel, on a GPU, where the channels are aligned vectors. A work-group
// takes ACROSS vectors of one image. Each of its DOWN rows of work-items sums every DOWN-th pixel, and their
// results meet in a tree in local memory.

__kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void pool_global(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target, Pool pool) {
    __local float8 partials[DOWN][ACROSS];
    const int across = get_local_id(0);
    const int down = get_local_id(1);
    const int channel = min(8 * (int)get_global_id(0), CHANNELS - 8);
    const int pixels = pool.height * pool.width;
    in += (index_t)get_group_id(1) * pixels * CHANNELS + channel;

#define TERM(pixel) term_of(LOAD_ALIGNED8(IN)(in + (pixel) * CHANNELS), pool.shrink)
    float8 sum = 0;
    for (int first = down; first < pixels; first += 4 * DOWN) {
        float8 terms[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            terms[i] = TERM(min(first + i * DOWN, pixels - 1));
        }
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            sum += first + i * DOWN < pixels ? terms[i] : (float8)0;
        }
    }
    for (int apart = DOWN / 2; apart > 0; apart /= 2) {
        if (down >= apart && down < 2 * apart) {
            partials[down][across] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (down < apart) {
            sum += partials[down + apart][across];
        }
    }
    sum = average_of(sum, pixels, pool.shrink);
    if (down == 0 && 8 * get_global_id(0) < CHANNELS) {
        STORE_ALIGNED8(OUT)(NARROW(sum), out + (index_t)get_group_id(1) * CHANNELS + channel);
    }
}
