// Finds the largest finite magnitude in a flat buffer of floats, and counts the other values. Floats without
// their sign sort as their bits do, so IN is the unsigned type of their size.
//
// INFINITY_BITS  the bits of positive infinity
// GROUP          work-items in a group, which read neighbouring vectors
// FINDS_LEAST    whether it finds the smallest magnitude but 0, as the negative of its bits

#define SIGN_BIT (1U << (8 * BYTES(IN) - 1))

#define RANK(bits) (FINDS_LEAST ? 0U - (bits) : (bits))

// Each work-item reads `rounds` vectors, and writes its largest magnitude and its count.
__kernel void extent(const __global IN* restrict in, __global uint2* restrict out, long count, long rounds) {
    const long first = 8 * (get_group_id(0) * rounds * GROUP + get_local_id(0));
    const long end = min(count, first + 8 * rounds * GROUP);
    uint8 largest = 0;
    uint8 others = 0;
    long at = first;
    for (; at + 8 <= end; at += 8 * GROUP) {
        const uint8 bits = convert_uint8(LOAD_ALIGNED8(IN)(in + at)) & ~SIGN_BIT;
        largest = max(largest, bits < (uint)INFINITY_BITS ? RANK(bits) : 0U);
        others += (bits + (SIGN_BIT - INFINITY_BITS)) / SIGN_BIT;
    }
    for (; at < end; ++at) {
        const uint bits = in[at] & ~SIGN_BIT;
        largest.s0 = max(largest.s0, bits < INFINITY_BITS ? RANK(bits) : 0U);
        others.s0 += bits < INFINITY_BITS ? 0 : 1;
    }
    const uint4 four_largest = max(largest.lo, largest.hi);
    const uint4 four_counts = others.lo + others.hi;
    out[get_global_id(0)] =
        (uint2)(max(max(four_largest.s0, four_largest.s1), max(four_largest.s2, four_largest.s3)),
                four_counts.s0 + four_counts.s1 + four_counts.s2 + four_counts.s3);
}
