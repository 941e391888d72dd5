// What the convolution kernels share.
//
// INPUTS, OUTPUTS  the channels of one group
// HALF_SUMS        whether each tap is rounded to half
// ACTIVATION       one of the functions below
//
// Each group's outputs are padded to blocks of eight. Weights are ordered block, ky, kx, input, output.

#define BLOCKS_PER_GROUP ((OUTPUTS + 7) / 8)

typedef struct {
    int height, width;
    int stride_y, stride_x;
    int dilation_y, dilation_x;
    int top, left;
    float alpha, low, high;
} Convolution;

typedef struct {
    int first_input;
    int first_output;
    int outputs;
} Block;

INLINE Block block_at(int index) {
    const int group = index / BLOCKS_PER_GROUP;
    const int first = index % BLOCKS_PER_GROUP * 8;
    const Block block = {group * INPUTS, group * OUTPUTS + first,
                         OUTPUTS % 8 == 0 ? 8 : min(8, OUTPUTS - first)};
    return block;
}

INLINE float8 activate_none(float8 x, Convolution conv) {
    return x;
}

INLINE float8 activate_relu(float8 x, Convolution conv) {
    return x < 0.0f ? 0.0f : x;
}

INLINE float8 activate_leaky_relu(float8 x, Convolution conv) {
    return x < 0.0f ? x * conv.alpha : x;
}

INLINE float8 activate_elu(float8 x, Convolution conv) {
    return x < 0.0f ? conv.alpha * expm1(x) : x;
}

INLINE float8 activate_sigmoid(float8 x, Convolution conv) {
    return 1.0f / (1.0f + exp(-x));
}

INLINE float8 activate_tanh(float8 x, Convolution conv) {
    return tanh(x);
}

INLINE float8 activate_clamp(float8 x, Convolution conv) {
    return x < conv.low ? conv.low : x > conv.high ? conv.high : x;
}

INLINE float8 add_tap(float8 sum, float8 x, float8 weight) {
    return HALF_SUMS ? half_fma(x, weight, sum) : fma(x, weight, sum);
}

INLINE VECTOR(OUT) finish(float8 sum, float8 bias, Convolution conv) {
    const float8 biased = HALF_SUMS ? round_to_half(sum + bias) : sum + bias;
    return FROM_FLOAT8(OUT)(ACTIVATION(biased, conv));
}

// Stores the first `count` lanes, `stride` elements apart.
INLINE void scatter(VECTOR(OUT) value, __global OUT* to, index_t stride, int count) {
    OUT lanes[8];
    vstore8(value, 0, lanes);
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        if (lane < count) {
            to[lane * stride] = lanes[lane];
        }
    }
}
