// Takes interleaved bytes through a tetrahedral 3-D table on a CPU, in fixed point. A byte lies a whole
// number of 255ths across its cell, so the weights are exact integers. The entries are cut to 16 bits, which
// leaves a result up to 0.004 of a level low. That matters only next to a tie, so about one pixel in eighty
// is summed again from the float entries.
//
// The host lists the corners of each cell together, so that a pixel reads one cache line. Each of a cell's
// six tetrahedra has the near and the far corner, and two neighbours on the ring of the other six:
//
//     │ near and far, interleaved │ R │ RG │ G │ GB │ B │ BR │ R │     a corner is named by the axes on
//                                 └── 0 ───┘   └── 2 ───┘              which it is far, and has three
//                                     └── 1 ───┘    and so on          channels
//
// Done eight pixels at a time, this is one long chain of waits. So a block of pixels goes through short
// passes, whose rounds the processor overlaps: one finds the tetrahedra, one sums their corners, and one
// mends the ties.
//
// CHANNELS  3, or 4 with alpha
// PIXELS    those of a work-item: a multiple of BLOCK
//
// The entries and the domain lie from 0 to 1, there is no 1-D table, and a side has at most 65 entries.

#define BLOCK 512

// How many pixels early a cell is asked for. The cells of a table of 33³ lie in the third-level cache.
#define AHEAD 32

// Places in the list of cells count in shorts.
#define CELL_SIZE 32
#define RING_START 8

typedef struct __attribute__((aligned(64))) {
    // Where each pixel's two corners of the ring start.
    uint places[BLOCK];
    // Those of the near and the far corner, and those of the ring's two. The four add up to 255.
    ushort2 weights[2][BLOCK];
} Tetrahedra;

// Where a tetrahedron's two corners of the ring start in a cell. It is even where the tetrahedron's number
// is.
INLINE ushort16 place_of(int tetrahedron) {
    return (ushort)(RING_START + 3 * tetrahedron);
}

INLINE void store_weights(ushort16 first, ushort16 second, ushort2* to) {
    ((ushort16*)to)[0] = ((ushort16)(first.lo, second.lo)).s08192a3b4c5d6e7f;
    ((ushort16*)to)[1] = ((ushort16)(first.hi, second.hi)).s08192a3b4c5d6e7f;
}

// For the sixteen pixels from `first` on.
INLINE void find_tetrahedra(Tetrahedra* found, int first, const ushort16 levels[3], ushort size) {
    ushort16 indices[3];
    ushort16 fractions[3];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        const ushort16 position = levels[c] * (ushort)(size - 1);
        indices[c] = min(position / (ushort)255, (ushort16)(size - 2));
        fractions[c] = position - indices[c] * (ushort)255;
    }
    const ushort16 r = fractions[0], g = fractions[1], b = fractions[2];
    const ushort16 most = max(r, max(g, b));
    const ushort16 least = min(r, min(g, b));
    const ushort16 middle = r + g + b - most - least;
    // A choice between the tetrahedra's numbers would compile to a widening of booleans that Oclgrind gets
    // wrong.
    const ushort16 in_cell = r == most   ? (b == least ? place_of(0) : place_of(5))
                             : g == most ? (b == least ? place_of(1) : place_of(2))
                                         : (r == least ? place_of(3) : place_of(4));
    const uint16 cell =
        convert_uint16(indices[0] + indices[1] * size) + convert_uint16(indices[2]) * (uint)(size * size);
    *(uint16*)(found->places + first) = cell * CELL_SIZE + convert_uint16(in_cell);
    store_weights((ushort)255 - most, least, found->weights[0] + first);
    // An even tetrahedron starts at its corner that is far on one axis, and an odd one ends there.
    const short16 is_even = (in_cell & (ushort)1) == (ushort)0;
    const ushort16 leading = is_even ? most - middle : middle - least;
    store_weights(leading, most - least - leading, found->weights[1] + first);
}

INLINE void find_block(Tetrahedra* found, const __global uchar* in, ushort size) {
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
        find_tetrahedra(found, first, levels, size);
    }
}

// Sums the products of each two neighbouring lanes.
INLINE int8 dot_pairs(short16 a, short16 b) {
#ifdef __AVX2__
    return __builtin_ia32_pmaddwd256(a, b);
#else
    return convert_int8(a.even) * convert_int8(b.even) + convert_int8(a.odd) * convert_int8(b.odd);
#endif
}

// Each channel of one corner beside that of the other: the near and the far one, or those of the ring.
INLINE short16 load_corners(const __global short* cells, uint place, uint other_place, bool of_ring) {
    if (!of_ring) {
        return (short16)(*(const __global short8*)(cells + (place & -CELL_SIZE)),
                         *(const __global short8*)(cells + (other_place & -CELL_SIZE)));
    }
    const short16 both = (short16)(LOAD_ANYWHERE(8, cells + place), LOAD_ANYWHERE(8, cells + other_place));
    return (short16)(both.s0314, both.s25, 0, 0, both.s8b9c, both.sad, 0, 0);
}

// The sums of eight pixels, as four pairs: 0 and 4, 1 and 5, and so on.
INLINE void sum_coarsely(int8 sums[4], const __global short* cells, const Tetrahedra* found, int first) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        fetch_ahead(cells + found->places[(first + AHEAD) % BLOCK + i], 1);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        sums[i] = 0;
#pragma unroll
        for (int pair = 0; pair < 2; ++pair) {
            const uint8 all = *(const uint8*)(found->weights[pair] + first);
            const uint8 weights = i == 0   ? all.s00004444
                                  : i == 1 ? all.s11115555
                                  : i == 2 ? all.s22226666
                                           : all.s33337777;
            sums[i] += dot_pairs(
                load_corners(cells, found->places[first + i], found->places[first + i + 4], pair == 1),
                as_short16(weights));
        }
    }
}

// A word for each pixel, with its channels' nearest levels once `excess` 65536ths of a level are added. The
// entries are stored less 32768, since they are multiplied as signed numbers.
INLINE uint8 round_sums(const int8 sums[4], int excess) {
    const int offset = 255 * 32768 + 32768 + excess;
    int8 levels[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        levels[i] = (sums[i] + (int8)((int3)offset, 0, (int3)offset, 0)) >> 16;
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
INLINE uchar convert_coarsely(const __global uchar* in, __global uchar* out, const __global short* cells,
                              const Tetrahedra* found, int first) {
    // This covers the rounding errors of the float sum, so that both ways give the same level.
    const int margin = 8;
    int8 sums[4];
    sum_coarsely(sums, cells, found, first);
    const uint8 pixels = round_sums(sums, -margin);
    const uchar8 pairs[4] = {as_uchar8(pixels.s01), as_uchar8(pixels.s23), as_uchar8(pixels.s45),
                             as_uchar8(pixels.s67)};
#pragma unroll
    for (int i = 0; i < CHANNELS; ++i) {
        const int8 places = 8 * i + LANES;
        const uchar8 colors = pick8(pairs, 4, places / CHANNELS * 4 + places % CHANNELS);
        // A pixel's fourth level is 0, which leaves room for alpha.
        const uchar8 alphas =
            CHANNELS == 4 ? u8_load_aligned8(in + 8 * i) & (uchar8)(0, 0, 0, 255, 0, 0, 0, 255) : (uchar8)0;
        u8_store_aligned8(colors | alphas, out + 8 * i);
    }
    return bits_of(pixels != round_sums(sums, 255 + margin));
}

// Writes one pixel's colour.
INLINE void convert_finely(__global uchar* out, const __global float4* entries, const Tetrahedra* found,
                           int pixel, uint size) {
    const uint red = 1, green = size, blue = size * size;
    const uint ring[7] = {red, red + green, green, green + blue, blue, blue + red, red};
    const uint cell = found->places[pixel] / CELL_SIZE;
    const uint tetrahedron = (found->places[pixel] % CELL_SIZE - RING_START) / 3;
    // The sum goes from the near corner to the far one, so that it rounds as the other kernels' does.
    const uint odd = tetrahedron % 2;
    const uint corners[4] = {0, ring[tetrahedron + odd], ring[tetrahedron + 1 - odd], red + green + blue};
    const ushort* of_ends = (const ushort*)(found->weights[0] + pixel);
    const ushort* of_ring = (const ushort*)(found->weights[1] + pixel);
    const ushort weights[4] = {of_ends[0], of_ring[odd], of_ring[1 - odd], of_ends[1]};
    float4 sum = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        sum = MAD(entries[cell + corners[i]], (float4)weights[i], sum);
    }
    const uchar8 levels = u8_from_float8((float8)(sum, sum));
    out[0] = levels.s0;
    out[1] = levels.s1;
    out[2] = levels.s2;
}

__kernel void lut3d_passes(const __global uchar* restrict in, __global uchar* restrict out,
                           const __global float4* restrict data, const __global short* restrict cells,
                           long pixels) {
    const __global Table* cube = cube_of((const __global float*)data);
    const ushort size = cube->size;
    const index_t start = (index_t)get_global_id(0) * PIXELS;
    int left = min((index_t)PIXELS, (index_t)pixels - start);
    in += start * CHANNELS;
    out += start * CHANNELS;
    Tetrahedra found;
    for (; left >= BLOCK; left -= BLOCK, in += BLOCK * CHANNELS, out += BLOCK * CHANNELS) {
        find_block(&found, in, size);
        ulong doubts[BLOCK / 64];
        for (int first = 0; first < BLOCK; first += 8) {
            ((uchar*)doubts)[first / 8] =
                convert_coarsely(in + first * CHANNELS, out + first * CHANNELS, cells, &found, first);
        }
        for (int word = 0; word < BLOCK / 64; ++word) {
            for (ulong bits = doubts[word]; bits != 0; bits &= bits - 1) {
                const int pixel = 64 * word + 63 - clz(bits & -bits);
                convert_finely(out + pixel * CHANNELS, entries_of(cube), &found, pixel, size);
            }
        }
    }
    for (; left > 0; --left, in += CHANNELS, out += CHANNELS) {
        const ushort16 levels[3] = {(ushort16)in[0], (ushort16)in[1], (ushort16)in[2]};
        find_tetrahedra(&found, 0, levels, size);
        out[CHANNELS - 1] = in[CHANNELS - 1];
        convert_finely(out, entries_of(cube), &found, 0, size);
    }
}
