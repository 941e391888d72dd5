// What the convolution kernels share.
//
// INPUTS, OUTPUTS  the channels of one group: numbers, or the members of `conv` that hold them
// OUTPUT_MULTIPLE  the largest of 8, 4 and 1 that divides OUTPUTS
// HALF_SUMS        whether each tap is rounded to half
// ACTIVATION       one of the functions below
// HEIGHT, WIDTH    the kernel's size, for the kernels that are built for one
//
// Each group's outputs are padded to blocks of BLOCK. Weights are ordered block, ky, kx, input, output.

#define BLOCKS_PER_GROUP ((OUTPUTS + BLOCK - 1) / BLOCK)

typedef struct {
    int height, width;
    int stride_y, stride_x;
    int dilation_y, dilation_x;
    int top, left;
    float alpha, low, high;
    int inputs, outputs;
} Convolution;

typedef struct {
    int first_input;
    int first_output;
    int outputs;
} Block;

INLINE Block block_at(int index, Convolution conv) {
    const int group = index / BLOCKS_PER_GROUP;
    const int first = index % BLOCKS_PER_GROUP * BLOCK;
    const Block block = {group * INPUTS, group * OUTPUTS + first,
                         OUTPUTS % BLOCK == 0 ? BLOCK : min(BLOCK, OUTPUTS - first)};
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

#if NATIVE_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
INLINE float8 add_tap(float8 sum, float8 x, float8 weight) {
    return convert_float8(fma(convert_half8(x), convert_half8(weight), convert_half8(sum)));
}
#else
INLINE float8 add_tap(float8 sum, float8 x, float8 weight) {
    return HALF_SUMS ? half_fma(x, weight, sum) : MAD(x, weight, sum);
}
#endif

// Past `count`, lanes repeat the last element.
INLINE VECTOR(IN) load_lanes(const __global IN* from, int count) {
    if (count >= 8) {
        return vload8(0, from);
    }
    const int8 lanes = min(LANES, (int8)(count - 1));
    return GATHER8(IN, from, lanes);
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

INLINE void store_two(VECTOR(OUT) value, __global OUT* to) {
#if BYTES(OUT) == 2
    *(__global uint*)to = as_uint4(value).s0;
#else
    *(__global float2*)to = value.s01;
#endif
}

INLINE void store_four(VECTOR(OUT) value, int first, __global OUT* to) {
#if BYTES(OUT) == 2
    store_uint2(first == 0 ? as_uint4(value).lo : as_uint4(value).hi, to + first);
#else
    *(__global float4*)(to + first) = first == 0 ? value.lo : value.hi;
#endif
}

// In a concatenation's buffer, the layer's channels come after this many others.
INLINE int channels_before(Tile target) {
    return CHANNELS_INNERMOST ? -target.origin.c : 0;
}

// Stores the first `count` lanes as neighbouring output channels, in pieces as wide as their alignment
// allows.
INLINE void store_channels(VECTOR(OUT) value, __global OUT* to, Tile target, int count) {
    to += channels_before(target);
    if (!CHANNELS_INNERMOST || OUTPUT_MULTIPLE < 4) {
        scatter(value, to, CHANNELS_INNERMOST ? 1 : target.stride.c, count);
    } else if (count == 2) {
        store_two(value, to);
    } else if (OUTPUT_MULTIPLE == 8 && count >= 8) {
        STORE_ALIGNED8(OUT)(value, to);
    } else {
        for (int first = 0; first < 8; first += 4) {
            if (first < count) {
                store_four(value, first, to);
            }
        }
    }
}
