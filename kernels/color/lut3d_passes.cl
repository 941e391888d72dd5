// Takes interleaved bytes through a tetrahedral 3-D table on a CPU, in fixed point. A byte lies a whole
// number of 255ths across its cell, so the weights are exact integers. The entries are cut to 16 bits, which
// lets a table of 33³ stay in the second-level cache, and leaves a result up to 0.004 of a level low. That
// matters only next to a tie, so about one pixel in eighty is summed again from the float entries.
//
// Done eight pixels at a time, this is one long chain of waits. So a block of pixels goes through short
// passes, whose rounds the processor overlaps: one finds the corners, one sums their entries, and one mends
// the ties.
//
// CHANNELS  3, or 4 with alpha
// PIXELS    those of a work-item: a multiple of BLOCK
//
// The entries and the domain lie from 0 to 1, there is no 1-D table, and a side has at most 255 entries.

#define BLOCK 256

// The path from a cell's first corner to its far one goes along the largest fraction first, and the smallest
// last.
typedef struct __attribute__((aligned(64))) {
    uint cells[BLOCK];
    ushort first_steps[BLOCK];
    ushort last_steps[BLOCK];
    // Those of the path's first two corners, and of its last two. The four add up to 255.
    ushort2 weights[2][BLOCK];
} Paths;

INLINE void store_weights(ushort16 first, ushort16 second, ushort2* to) {
    ((ushort16*)to)[0] = ((ushort16)(first.lo, second.lo)).s08192a3b4c5d6e7f;
    ((ushort16*)to)[1] = ((ushort16)(first.hi, second.hi)).s08192a3b4c5d6e7f;
}

// For the sixteen pixels from `first` on.
INLINE void find_paths(Paths* paths, int first, const ushort16 levels[3], ushort size) {
    ushort16 cells[3];
    ushort16 fractions[3];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        const ushort16 position = levels[c] * (ushort)(size - 1);
        cells[c] = min(position / (ushort)255, (ushort16)(size - 2));
        fractions[c] = position - cells[c] * (ushort)255;
    }
    const ushort16 r = fractions[0], g = fractions[1], b = fractions[2];
    const ushort16 most = max(r, max(g, b));
    const ushort16 least = min(r, min(g, b));
    const ushort16 middle = r + g + b - most - least;
    // A constant 1 would compile to a widening of booleans that Oclgrind gets wrong.
    const ushort16 red = min(size, (ushort)1), green = size, blue = green * green;
    *(uint16*)(paths->cells + first) =
        convert_uint16(cells[0] + cells[1] * green) + convert_uint16(cells[2]) * (uint)(size * size);
    *(ushort16*)(paths->first_steps + first) = r == most ? red : g == most ? green : blue;
    *(ushort16*)(paths->last_steps + first) = b == least ? blue : g == least ? green : red;
    store_weights((ushort)255 - most, most - middle, paths->weights[0] + first);
    store_weights(middle - least, least, paths->weights[1] + first);
}

INLINE void find_block(Paths* paths, const __global uchar* in, ushort size) {
    for (int first = 0; first < BLOCK; first += 16, in += 16 * CHANNELS) {
        keep_streaming(in, 1);
        uchar8 inputs[2 * CHANNELS];
#pragma unroll
        for (int i = 0; i < 2 * CHANNELS; ++i) {
            inputs[i] = u8_load_aligned8(in + 8 * i);
        }
        ushort16 levels[3];
#pragma unroll
        for (int c = 0; c < 3; ++c) {
            const int8 places = LANES * CHANNELS + c;
            levels[c] = convert_ushort16(
                (uchar16)(pick8(inputs, CHANNELS, places), pick8(inputs + CHANNELS, CHANNELS, places)));
        }
        find_paths(paths, first, levels, size);
    }
}

// The index of one of the four entries on a pixel's path. `far` is that of a cell's far corner from its
// first.
INLINE size_t corner_of(const Paths* paths, int pixel, int corner, size_t far) {
    const size_t steps[4] = {0, paths->first_steps[pixel], far - paths->last_steps[pixel], far};
    return paths->cells[pixel] + steps[corner];
}

// Sums the products of each two neighbouring lanes.
INLINE int8 dot_pairs(short16 a, short16 b) {
#ifdef __AVX2__
    return __builtin_ia32_pmaddwd256(a, b);
#else
    return convert_int8(a.even) * convert_int8(b.even) + convert_int8(a.odd) * convert_int8(b.odd);
#endif
}

// Each channel of one corner's entry, beside that of the next corner's.
INLINE short8 load_pair(const __global short4* entries, const Paths* paths, int pixel, int corner,
                        size_t far) {
    const short8 both = (short8)(entries[corner_of(paths, pixel, corner, far)],
                                 entries[corner_of(paths, pixel, corner + 1, far)]);
    return both.s04152637;
}

// The sums of eight pixels, as four pairs: 0 and 4, 1 and 5, and so on.
INLINE void sum_coarsely(int8 sums[4], const __global short4* entries, const Paths* paths, int first,
                         size_t far) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        sums[i] = 0;
#pragma unroll
        for (int side = 0; side < 2; ++side) {
            const uint8 all = *(const uint8*)(paths->weights[side] + first);
            const uint8 weights = i == 0   ? all.s00004444
                                  : i == 1 ? all.s11115555
                                  : i == 2 ? all.s22226666
                                           : all.s33337777;
            sums[i] += dot_pairs((short16)(load_pair(entries, paths, first + i, 2 * side, far),
                                           load_pair(entries, paths, first + i + 4, 2 * side, far)),
                                 as_short16(weights));
        }
    }
}

// A word for each pixel, with its channels' nearest levels once `excess` 65536ths of a level are added. The
// entries are stored less 32768, since they are multiplied as signed numbers.
INLINE uint8 round_sums(const int8 sums[4], int excess) {
    int8 levels[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        levels[i] = (sums[i] + (255 * 32768 + 32768 + excess)) >> 16;
    }
#ifdef __AVX2__
    return __builtin_astype(__builtin_ia32_packuswb256(__builtin_ia32_packssdw256(levels[0], levels[1]),
                                                       __builtin_ia32_packssdw256(levels[2], levels[3])),
                            uint8);
#else
    return (
        uint8)(as_uint4(convert_uchar16((int16)(levels[0].lo, levels[1].lo, levels[2].lo, levels[3].lo))),
               as_uint4(convert_uchar16((int16)(levels[0].hi, levels[1].hi, levels[2].hi, levels[3].hi))));
#endif
}

// A bit for each true lane.
INLINE uchar bits_of(int8 holds) {
#ifdef __AVX2__
    return __builtin_ia32_movmskps256(as_float8(holds));
#else
    const int8 bits = holds & (int8)1 << LANES;
    const int4 four = bits.lo | bits.hi;
    return four.s0 | four.s1 | four.s2 | four.s3;
#endif
}

// Converts eight pixels, and returns a bit for each that may have been rounded the wrong way.
INLINE uchar convert_coarsely(const __global uchar* in, __global uchar* out, const __global short4* entries,
                              const Paths* paths, int first, size_t far) {
    // This covers the rounding errors of the float sum, so that both ways give the same level.
    const int margin = 8;
    int8 sums[4];
    sum_coarsely(sums, entries, paths, first, far);
    const uint8 pixels = round_sums(sums, -margin);
    const uchar8 pairs[4] = {as_uchar8(pixels.s01), as_uchar8(pixels.s23), as_uchar8(pixels.s45),
                             as_uchar8(pixels.s67)};
#pragma unroll
    for (int i = 0; i < CHANNELS; ++i) {
        const int8 places = 8 * i + LANES;
        const uchar8 colors = pick8(pairs, 4, places / CHANNELS * 4 + places % CHANNELS);
        // An entry's fourth value is 0, which leaves room for alpha.
        const uchar8 alphas =
            CHANNELS == 4 ? u8_load_aligned8(in + 8 * i) & (uchar8)(0, 0, 0, 255, 0, 0, 0, 255) : (uchar8)0;
        u8_store_aligned8(colors | alphas, out + 8 * i);
    }
    return bits_of(pixels != round_sums(sums, 255 + margin));
}

// Writes one pixel's colour.
INLINE void convert_finely(__global uchar* out, const __global float4* entries, const Paths* paths, int pixel,
                           size_t far) {
    float4 sum = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const ushort2 weights = paths->weights[i / 2][pixel];
        sum = MAD(entries[corner_of(paths, pixel, i, far)], (float4)(i % 2 == 0 ? weights.s0 : weights.s1),
                  sum);
    }
    const uchar8 levels = u8_from_float8((float8)(sum, sum));
    out[0] = levels.s0;
    out[1] = levels.s1;
    out[2] = levels.s2;
}

__kernel void lut3d_passes(const __global uchar* restrict in, __global uchar* restrict out,
                           const __global float4* restrict data,
                           const __global short4* restrict coarse_entries, long pixels) {
    const __global Table* cube = cube_of((const __global float*)data);
    const ushort size = cube->size;
    const size_t far = 1 + size + size * size;
    const index_t start = (index_t)get_global_id(0) * PIXELS;
    int left = min((index_t)PIXELS, (index_t)pixels - start);
    in += start * CHANNELS;
    out += start * CHANNELS;
    Paths paths;
    for (; left >= BLOCK; left -= BLOCK, in += BLOCK * CHANNELS, out += BLOCK * CHANNELS) {
        find_block(&paths, in, size);
        ulong doubts[BLOCK / 64];
        for (int first = 0; first < BLOCK; first += 8) {
            ((uchar*)doubts)[first / 8] = convert_coarsely(in + first * CHANNELS, out + first * CHANNELS,
                                                           coarse_entries, &paths, first, far);
        }
        for (int word = 0; word < BLOCK / 64; ++word) {
            for (ulong bits = doubts[word]; bits != 0; bits &= bits - 1) {
                const int pixel = 64 * word + 63 - clz(bits & -bits);
                convert_finely(out + pixel * CHANNELS, entries_of(cube), &paths, pixel, far);
            }
        }
    }
    for (; left > 0; --left, in += CHANNELS, out += CHANNELS) {
        const ushort16 levels[3] = {(ushort16)in[0], (ushort16)in[1], (ushort16)in[2]};
        find_paths(&paths, 0, levels, size);
        out[CHANNELS - 1] = in[CHANNELS - 1];
        convert_finely(out, entries_of(cube), &paths, 0, far);
    }
}
