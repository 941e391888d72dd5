// Takes interleaved bytes through a tetrahedral 3-D table that lies in local memory, where scattered reads
// are cheap. It fits there only with entries of 16 bits, which leave a result up to 0.002 of a level off.
// That matters only next to a tie, so about one pixel in eighty is looked up again by lut3d.cl, and the bytes
// are that kernel's.
//
// A persistent work-group copies the table once. Each of its work-items then takes eight pixels after
// another.
//
// SIZE      the entries along a side. They and the domain lie from 0 to 1, and there is no 1-D table
// CHANNELS  3, or 4 with alpha
// GROUP     the work-items in a group

#define ENTRIES ((SIZE * SIZE * SIZE + 7) / 8 * 8)

typedef union {
    struct {
        uint red_green[ENTRIES];
        ushort blue[ENTRIES];
    } entries;
    uint4 pieces[6 * ENTRIES / 16];
} CoarseTable;

// The entries' rounding, and that of both ways' sums.
#define MOST_ERROR (0.5f * 255 / 65535 + 16 * 255 * 0x1p-24f)

// Adding this leaves a rounded number in a float's low bits, which is quicker than a conversion.
#define ROUNDING_SHIFT 0x1.8p23f

// An entry's bits are read as a subnormal float, which needs no conversion. The weights add up to this
// instead of 1, so that their products keep their digits.
#define WHOLE_WEIGHT 0x1p120f
#define LEVELS_PER_SUM (0x1p29f / 257)

// The same position as place_in gives. One that lies on an entry may count as the end of the cell before it.
INLINE Place place_of_levels(float8 levels) {
    const float8 share = levels * (1.0f / 255);
    const float8 shifted = smaller(fma(share, (float)(SIZE - 1), -0.5f), (float8)(SIZE - 2)) + ROUNDING_SHIFT;
    const Place place = {as_int8(shifted) - as_int(ROUNDING_SHIFT),
                         fma(shifted - ROUNDING_SHIFT, -WHOLE_WEIGHT, share * ((SIZE - 1) * WHOLE_WEIGHT))};
    return place;
}

// Takes levels to sums.
INLINE void estimate(float8* colors, const __local CoarseTable* table) {
    const Place places[3] = {place_of_levels(colors[0]), place_of_levels(colors[1]),
                             place_of_levels(colors[2])};
    int8 corners[4];
    float8 weights[4];
    find_corners(corners, weights, places, SIZE, WHOLE_WEIGHT);
    colors[0] = colors[1] = colors[2] = 0.0f;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const uint8 red_green = GATHER8(u32, table->entries.red_green, corners[i]);
        const uint8 blue = convert_uint8(GATHER8(u16, table->entries.blue, corners[i]));
        colors[0] = fma(as_float8(red_green & 0xFFFF), weights[i], colors[0]);
        colors[1] = fma(as_float8(red_green >> 16), weights[i], colors[1]);
        colors[2] = fma(as_float8(blue), weights[i], colors[2]);
    }
}

// Converts eight pixels, and returns a bit for each that may have been rounded the wrong way.
INLINE uint convert_coarsely(const __global uchar* in, __global uchar* out,
                             const __local CoarseTable* table) {
    uint words[2 * CHANNELS];
    uchar8 inputs[CHANNELS];
#pragma unroll
    for (int i = 0; i < CHANNELS; ++i) {
        vstore2(load_uint2(in + 8 * i), i, words);
        inputs[i] = u8_load_words8(words + 2 * i);
    }
    float levels[3][8];
#pragma unroll
    for (int i = 0; i < 3 * 8; ++i) {
        const int byte = i / 3 * CHANNELS + i % 3;
        levels[i % 3][i / 3] = byte_to_float(words[byte / 4], byte % 4);
    }
    float8 colors[3] = {vload8(0, levels[0]), vload8(0, levels[1]), vload8(0, levels[2])};
    estimate(colors, table);

    uchar8 channels[4];
    channels[3] = pick8(inputs, CHANNELS, LANES * CHANNELS + CHANNELS - 1);
    float8 farthest = 0.0f;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        const float8 shifted = fma(colors[c], LEVELS_PER_SUM, ROUNDING_SHIFT);
        channels[c] = u8_wrap8(as_uint8(shifted));
        farthest = larger(farthest, fabs(fma(colors[c], LEVELS_PER_SUM, ROUNDING_SHIFT - shifted)));
    }
#pragma unroll
    for (int i = 0; i < CHANNELS; ++i) {
        const int8 places = 8 * i + LANES;
        u8_store_aligned8(pick8(channels, CHANNELS, places % CHANNELS * 8 + places / CHANNELS), out + 8 * i);
    }
    const int8 bits = farthest > 0.5f - MOST_ERROR ? (int8)1 << LANES : 0;
    const int4 four = bits.lo | bits.hi;
    return four.s0 | four.s1 | four.s2 | four.s3;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void lut3d_local(
    const __global uchar* restrict in, __global uchar* out, const __global float4* restrict data,
    const __global uint4* restrict coarse_entries, long pixels) {
    __local CoarseTable table;
    for (int i = get_local_id(0); i < 6 * ENTRIES / 16; i += GROUP) {
        table.pieces[i] = coarse_entries[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const __global Table* cube = cube_of((const __global float*)data);
    const index_t count = pixels;
    for (index_t first = 8 * get_global_id(0); first < count; first += 8 * get_global_size(0)) {
        uint doubtful = first + 8 <= count
                            ? convert_coarsely(in + first * CHANNELS, out + first * CHANNELS, &table)
                            : (1 << (count - first)) - 1;
        while (doubtful != 0) {
            const int pixel = 31 - clz(doubtful);
            convert_exactly(in + (first + pixel) * CHANNELS, out + (first + pixel) * CHANNELS, cube);
            doubtful ^= 1 << pixel;
        }
    }
}
