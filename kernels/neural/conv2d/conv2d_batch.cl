// Layouts with the batch innermost, such as yxfb. A work-item sums eight images, as one vector, for eight
// output channels of one pixel: each load then feeds 64 multiply-adds, and all lanes share their weights.
//
// SUB_GROUP_SIZE  where not 0, that many work-items read a tap's eight weights together, and pass them round

#if SUB_GROUP_SIZE > 0
#pragma OPENCL EXTENSION cl_intel_subgroups : enable
#define IN_SUB_GROUPS __attribute__((intel_reqd_sub_group_size(SUB_GROUP_SIZE)))
#if SUB_GROUP_SIZE == 8
#define READ_WEIGHTS(from) as_float(intel_sub_group_block_read((const __global uint*)(from)))
#else
// A block read of a wider sub-group would reach past the eight weights.
#define READ_WEIGHTS(from) (from)[get_sub_group_local_id() % 8]
#endif
#define WEIGHT(read, output) intel_sub_group_shuffle(read, output)
typedef float Read;
#else
#define IN_SUB_GROUPS
#define READ_WEIGHTS(from) (from)
#define WEIGHT(read, output) (read)[output]
typedef const __global float* Read;
#endif

__kernel IN_SUB_GROUPS void conv2d_batch(const __global IN* restrict in, __global OUT* restrict out,
                                         Tile source, Tile target, const __global float* restrict weights,
                                         const __global float* restrict bias, Convolution conv) {
    const int vectors = (target.size.n + 7) / 8;
    const int column = get_global_id(0) / vectors;
    const int row = target.origin.h + get_global_id(1);
    const int n = target.origin.n + get_global_id(0) % vectors * 8;
    const int images = target.origin.n + target.size.n - n;
    const Block block = block_at(get_global_id(2), conv);
    weights += (index_t)get_global_id(2) * conv.height * conv.width * INPUTS * 8;

    float8 sums[8] = {(float8)0.0f};
    for (int ky = 0; ky < conv.height; ++ky) {
        const int y = row * conv.stride_y - conv.top + ky * conv.dilation_y;
        for (int kx = 0; kx < conv.width && (uint)y < source.whole.h; ++kx) {
            const int x = column * conv.stride_x - conv.left + kx * conv.dilation_x;
            const bool is_inside = (uint)x < source.whole.w;
            // A sub-group reads together, so its work-items in the padding must go along.
            if (SUB_GROUP_SIZE == 0 && !is_inside) {
                continue;
            }
            const __global IN* pixel = in + index_in(source, n, block.first_input, y, is_inside ? x : 0);
            const __global float* taps = weights + (ky * conv.width + kx) * INPUTS * 8;
            for (int i = 0; i < INPUTS; ++i) {
                const float8 values = TO_FLOAT8(IN)(load_lanes(pixel + i * (index_t)source.stride.c, images));
                Read read = READ_WEIGHTS(taps + i * 8);
#pragma unroll
                for (int o = 0; o < min(8, OUTPUTS); ++o) {
                    const float8 sum = add_tap(sums[o], values, WEIGHT(read, o));
                    sums[o] = is_inside ? sum : sums[o];
                }
            }
        }
    }
#pragma unroll
    for (int o = 0; o < 8; ++o) {
        if (o < block.outputs && column < target.size.w) {
            scatter(finish(sums[o], bias[get_global_id(2) * 8 + o], conv),
                    out + index_in(target, n, block.first_output + o, row, column), 1, images);
        }
    }
}
