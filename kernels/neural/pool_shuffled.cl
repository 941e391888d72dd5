// For CPUs: pools 16 elements of a row at a time, where no window reaches past the left or the right edge.

// The sums of up to 128 bytes fit into shorts, which are quicker than floats and as exact.
#if KIND == AVERAGE && BYTES(IN) == 1
typedef short8 Pooled;
#define POOLED(element) convert_short8(element)
#define COMBINE(pooled, value) (pooled + value)
#define VALUE convert_float8
#else
typedef Value Pooled;
#define POOLED(element) term_of(element, shrink)
#define COMBINE combine
#define VALUE
#endif

INLINE VECTOR(OUT) result_of(Pooled pooled, float count, float shrink) {
#if KIND == AVERAGE
    return NARROW(average_of(VALUE(pooled), count, shrink));
#else
    return NARROW(pooled);
#endif
}

INLINE void pool_row(const __global IN* in, __global OUT* out, Tile source, int start, int length,
                     index_t top, int height, int width, float count, float shrink,
                     const __global Term* terms, Shuffles shuffles) {
    for (int first = start; first < length; first += 16) {
        Pooled pooled[2] = {(Pooled)0, (Pooled)0};
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; ++x) {
                VECTOR(IN) values[2];
                gather_unit(values, in, top + y * (index_t)source.stride.h, terms,
                            (long)(first / 16) * width + x, shuffles);
#pragma unroll
                for (int i = 0; i < 2; ++i) {
                    pooled[i] = KIND != AVERAGE && x + y == 0 ? POOLED(values[i])
                                                              : COMBINE(pooled[i], POOLED(values[i]));
                }
            }
        }
        store_unit(result_of(pooled[0], count, shrink), result_of(pooled[1], count, shrink), out + first,
                   length - first);
    }
}

#if KIND == AVERAGE && PASTE(IS_BYTE_, IN)
// Halving a picture, all in shorts. Ties go to the even value.
INLINE void average_fours(const __global uchar* row, long pitch, __global uchar* out, int units,
                          const __global Term* terms, int term_count) {
    for (int unit = 0; unit < units; ++unit, terms += 2 * term_count) {
        keep_streaming(row + unit % 2 * pitch + terms->window, 1);
        ushort16 sum = 0;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            sum +=
                convert_ushort16(gather_piece(row + i / 2 * pitch, terms + i % 2 * term_count, term_count));
        }
        const uchar16 average =
            convert_uchar16((sum + (ushort)1 + (sum >> (ushort)2 & (ushort)1)) >> (ushort)2);
        STORE_ANYWHERE(16, average, out + 16 * unit);
    }
}
#endif

__kernel void pool_shuffled(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                            Tile target, Pool pool, const __global Term* restrict terms, Shuffles shuffles) {
    const int start = output_y(target) * pool.stride_y - pool.top;
    const int height = min(start + pool.height, source.whole.h) - max(start, 0);
    const index_t top = input_row(source, target, max(start, 0));
    const float count = counted_rows(pool, start) * pool.width;
    out += (index_t)get_global_id(1) * target.stride.h;
    const long last_row = (top + (height - 1) * source.stride.h) * BYTES(IN);
    int done = 0;
#if KIND == AVERAGE && PASTE(IS_BYTE_, IN)
    if (height == 2 && pool.width == 2 && count == 4 && last_row <= shuffles.last_safe_row) {
        WITH_KNOWN(
            shuffles, last_row,
            average_fours(in + top, source.stride.h, out, target.stride.h / 16, terms, known.term_count));
        done = target.stride.h / 16 * 16;
    }
#endif
    WITH_KNOWN(shuffles, last_row,
               pool_row(in, out, source, done, target.stride.h, top, height, pool.width, count, pool.shrink,
                        terms, known));
}
