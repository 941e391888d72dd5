// Direct convolution on mma.sync for up to four input channels, in any layout. A work-group copies its patch
// of the input to local memory, padded to four channels. A product then takes four taps, and each work-item
// gets its part of that operand by reading one pixel.
//
//     ┌ patch ────────────────────────┐
//     │  ┌──── 16 ────┬────────────┐  │
//     │  │    warp    │    warp    │  │ ROW_TILES rows of output pixels
//     │  ├────────────┼────────────┤  │
//     │  │    warp    │    warp    │  │
//     │  └────────────┴────────────┘  │
//     └───────────────────────────────┘
//
// IMAGES  1 where a warp's 16 pixels lie side by side, or 16 where they are one place in 16 images.
// SLOTS   The pixels from one column of the patch to the next. Spare ones avoid bank conflicts.

#define TAPS (HEIGHT * WIDTH)
#define STEPS ((TAPS + 3) / 4)
// A work-item has this many loads in flight before it stores the first.
#define BURST 4
#define WARP_COLUMNS (16 / IMAGES)

__kernel __attribute__((reqd_work_group_size(32 * WARPS_ACROSS, WARPS_DOWN, 1))) void conv2d_tensor_patch(
    const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
    const __global uint4* restrict weights, const __global float4* restrict bias, Convolution conv,
    int2 patch_size, __local uint2* patch EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    const int group_size = 32 * WARPS_ACROSS * WARPS_DOWN;
    const int n = target.origin.n + get_group_id(2) * IMAGES;
    const int top = target.origin.h + get_group_id(1) * WARPS_DOWN * ROW_TILES;
    const int left = get_group_id(0) * WARPS_ACROSS * WARP_COLUMNS;

    const int area = patch_size.x * patch_size.y * IMAGES;
    const float per_row = 1.0f / patch_size.x;
    for (int first = get_local_id(1) * 32 * WARPS_ACROSS + get_local_id(0); first < area;
         first += BURST * group_size) {
        uint2 pixels[BURST];
#pragma unroll
        for (int i = 0; i < BURST; ++i) {
            const uint index = min(first + i * group_size, area - 1);
            const int place = index / IMAGES;
            const int y = (place + 0.5f) * per_row;
            pixels[i] = load_pixel(in, source, n + index % IMAGES, top * conv.stride_y - conv.top + y,
                                   left * conv.stride_x - conv.left + place - y * patch_size.x);
        }
#pragma unroll
        for (int i = 0; i < BURST; ++i) {
            const uint index = first + i * group_size;
            if (index < area) {
                patch[index / IMAGES * SLOTS + index % IMAGES] = pixels[i];
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int lane = get_local_id(0) % 32;
    const int row = get_local_id(1) * ROW_TILES;
    const int column = get_local_id(0) / 32 * WARP_COLUMNS;
    const int row_pitch = conv.stride_y * patch_size.x * SLOTS;
    const int pixel_pitch = IMAGES == 1 ? conv.stride_x : 1;
    patch += row * row_pitch + column * conv.stride_x * SLOTS + lane / 4 * pixel_pitch;
    weights += lane;
    for (int first_channel = 0; first_channel < OUTPUTS; first_channel += BLOCK) {
        float4 sums[ROW_TILES][COLUMN_TILES] = {{(float4)0.0f}};
#pragma unroll 13
        for (int step = 0; step < STEPS; ++step, weights += COLUMN_TILES / 2 * 32) {
            const int tap = 4 * step + lane % 4;
            const __local uint2* from =
                patch +
                (tap / WIDTH * conv.dilation_y * patch_size.x + tap % WIDTH * conv.dilation_x) * SLOTS;
            uint4 pixels[ROW_TILES];
            uint4 tiles[COLUMN_TILES / 2];
#pragma unroll
            for (int i = 0; i < ROW_TILES; ++i) {
                pixels[i] = tap < TAPS
                                ? (uint4)(from[i * row_pitch], from[i * row_pitch + 8 * pixel_pitch]).s0213
                                : (uint4)0;
            }
#pragma unroll
            for (int i = 0; i < COLUMN_TILES / 2; ++i) {
                tiles[i] = weights[i * 32];
            }
            multiply_tiles(sums, pixels, tiles);
        }
        float8 biases[RUNS];
        load_biases(biases, bias, first_channel);

#pragma unroll
        for (int i = 0; i < 2 * ROW_TILES; ++i) {
            const int y = top + row + i / 2;
            const int pixel = lane / 4 + i % 2 * 8;
            const int x = left + column + pixel / IMAGES;
            const int image = n + pixel % IMAGES;
            if (y < target.origin.h + target.size.h && x < target.size.w &&
                (IMAGES == 1 || image < target.origin.n + target.size.n)) {
                store_pixel(sums[i / 2], i % 2 == 1, out, index_in(target, image, 0, y, x), first_channel,
                            target, biases, conv CONTEXT);
            }
        }
    }
    SUBMIT_TALLIES;
}
