// Reads eight neighbouring elements of IN as quickly as their address allows. It needs unaligned.cl.

INLINE VECTOR(IN) load_vector(const __global IN* from, bool is_aligned) {
    if (is_aligned) {
        return LOAD_ALIGNED8(IN)(from);
    }
#if BYTES(IN) == 4 || defined(__SSE2__)
    return LOAD_ANYWHERE(8, from);
#else
    uint covering[2 * BYTES(IN) + 1];
    load_covering(covering, from, 2 * BYTES(IN));
    uint words[2 * BYTES(IN)];
#pragma unroll
    for (int i = 0; i < 2 * BYTES(IN); ++i) {
        words[i] = word_at(covering, i, bytes_past_word(from));
    }
    return LOAD_WORDS8(IN)(words);
#endif
}

// The first `count` of eight elements that lie `step` apart. The other lanes repeat the last.
INLINE VECTOR(IN) gather_vector(const __global IN* from, index_t step, int count) {
    IN lanes[8];
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        lanes[lane] = from[min(lane, count - 1) * step];
    }
    return vload8(0, lanes);
}
