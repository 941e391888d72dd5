// Direct convolution on Hopper's wgmma for a network's first layer, which has up to four input channels and
// up to 64 outputs. A persistent work-group keeps all the weights in local memory. Each of its warpgroups
// takes one tile of TILE_WIDTH by TILE_HEIGHT output pixels after another, and copies that tile's patch of
// the input.
//
// A slot of the patch holds two neighbouring pixels of four channels, and the slots in a row are STRIDE
// pixels apart. Eight slots in a row are then two taps of eight outputs, so wgmma reads its operand straight
// from the patch. With a stride of 2 and seven taps:
//
//     pairs    │ 0 1 │ 2 3 │ 4 5 │ 6 7 │ 8 9 │ ...     Output 0 reads 0 1, 2 3, 4 5 and 6 ·.
//     singles  │ 0 · │ 2 · │ 4 · │ 6 · │ 8 · │ ...     Output 1 reads each one slot further on.
//
// The last tap of a row comes from the singles, because a padding weight of 0 times infinity would be NaN.
//
// STRIDE      1 or 2, both across and down.
// WARPGROUPS  The warpgroups in a work-group.
//
// WIDTH is one less than a multiple of 4. The host pads the weights to four channels and WIDTH + 1 columns,
// and stores them as swizzled lines.

#define TILE_WIDTH 8
#define TILE_HEIGHT (PRODUCT_WIDTH / TILE_WIDTH)

#define SLOTS_IN_ROW (TILE_WIDTH + (WIDTH - 1) / STRIDE)
#define SLOTS (((TILE_HEIGHT - 1) * STRIDE + HEIGHT) * SLOTS_IN_ROW)
#define SLOTS_EACH ((SLOTS + WARPGROUP - 1) / WARPGROUP)

// A product takes four taps, and a line of weights serves four products.
#define PRODUCTS_IN_ROW ((WIDTH + 1) / 4)
#define PRODUCTS (HEIGHT * PRODUCTS_IN_ROW)
#define WEIGHT_BYTES ((PRODUCTS + 3) / 4 * BLOCK * LINE_BYTES)

typedef struct {
    uint4 pairs[SLOTS];
    uint4 singles[SLOTS];
} Patch;

// A tile's first output pixel.
typedef struct {
    int n, y, x;
} Corner;

INLINE Corner corner_of(uint tile, Tile target) {
    const uint across = (target.size.w + TILE_WIDTH - 1U) / TILE_WIDTH;
    const uint down = (target.size.h + TILE_HEIGHT - 1U) / TILE_HEIGHT;
    const Corner corner = {target.origin.n + tile / across / down,
                           target.origin.h + tile / across % down * TILE_HEIGHT, tile % across * TILE_WIDTH};
    return corner;
}

INLINE void fetch_slots(uint4* slots, Corner corner, const __global IN* in, Tile source, Convolution conv) {
#pragma unroll
    for (int i = 0; i < SLOTS_EACH; ++i) {
        const uint slot = i * WARPGROUP + get_local_id(0);
        const int y = corner.y * STRIDE - conv.top + slot / SLOTS_IN_ROW;
        const int x = (corner.x + slot % SLOTS_IN_ROW) * STRIDE - conv.left;
        if (slot < SLOTS) {
            slots[i] =
                (uint4)(load_pixel(in, source, corner.n, y, x), load_pixel(in, source, corner.n, y, x + 1));
        }
    }
}

INLINE void fill_patch(__local Patch* patch, const uint4* slots) {
#pragma unroll
    for (int i = 0; i < SLOTS_EACH; ++i) {
        const uint slot = i * WARPGROUP + get_local_id(0);
        if (slot < SLOTS) {
            patch->pairs[slot] = slots[i];
            patch->singles[slot] = (uint4)(slots[i].lo, 0, 0);
        }
    }
    show_copies_to_products();
    warpgroup_barrier(get_local_id(1));
}

INLINE void start_products(float* sums, uint weights, uint patch) {
    open_batch_of_products();
#pragma unroll
    for (int product = 0; product < PRODUCTS; ++product) {
        const uint slot = product / PRODUCTS_IN_ROW * SLOTS_IN_ROW + product % PRODUCTS_IN_ROW * 4 / STRIDE;
        const bool ends_row = (product + 1) % PRODUCTS_IN_ROW == 0;
        const uint to_second_slot = 2 / STRIDE + (ends_row ? SLOTS : 0);
        start_product(sums, matrix_at(weights + product / 4 * BLOCK * LINE_BYTES + product % 4 * 32),
                      plain_matrix_at(patch + 16 * slot, 16 * to_second_slot, 16 * STRIDE * SLOTS_IN_ROW),
                      product > 0);
    }
    close_batch_of_products();
}

INLINE void find_places(int* places, Corner corner, Tile target) {
#pragma unroll
    for (int i = 0; i < PLACES; ++i) {
        const uint pixel = pixel_of_place(get_local_id(0), i);
        const int y = corner.y + pixel / TILE_WIDTH;
        const int x = corner.x + pixel % TILE_WIDTH;
        const bool is_inside = y < target.origin.h + target.size.h && x < target.size.w;
        places[i] = is_inside ? index_in(target, corner.n, 0, y, x) : -1;
    }
}

typedef struct {
    uchar weights[WEIGHT_BYTES];
    uchar turning[WARPGROUPS][TURNING_BYTES];
    Patch patches[WARPGROUPS];
} Buffers;

__kernel __attribute__((reqd_work_group_size(WARPGROUP, WARPGROUPS, 1))) void conv2d_wgmma_patch(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uchar* restrict weights, const __global float* restrict bias, Convolution conv,
    int tiles EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    __local Buffers buffers __attribute__((aligned(1024)));
    const uint warpgroup = uniform_in_warp(get_local_id(1));
    for (uint byte = 16 * (warpgroup * WARPGROUP + get_local_id(0)); byte < WEIGHT_BYTES;
         byte += 16 * WARPGROUP * WARPGROUPS) {
        start_copy(local_address(buffers.weights) + byte, weights + byte, 16, true);
    }
    close_batch_of_copies();

    // Consecutive tiles go to different work-groups, so that a small layer spreads over the multiprocessors.
    int tile = warpgroup * get_num_groups(0) + get_group_id(0);
    Corner next = corner_of(min(tile, tiles - 1), target);
    uint4 slots[SLOTS_EACH];
    fetch_slots(slots, next, in, source, conv);
    const float2 biases = own_biases(bias);
    AWAIT_ALL_BATCHES_BUT(0);
    show_copies_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);

    float sums[SUMS] = {0.0f};
    while (tile < tiles) {
        fill_patch(&buffers.patches[warpgroup], slots);
        start_products(sums, local_address(buffers.weights), local_address(&buffers.patches[warpgroup]));
        int places[PLACES];
        find_places(places, next, target);
        // The next tile's pixels arrive while this one's are multiplied.
        tile += WARPGROUPS * get_num_groups(0);
        if (tile < tiles) {
            next = corner_of(tile, target);
            fetch_slots(slots, next, in, source, conv);
        }
        await_all_products(sums);
        store_results(sums, biases, buffers.turning[warpgroup], places, out, 0, target, conv CONTEXT);
    }
    SUBMIT_TALLIES;
}
