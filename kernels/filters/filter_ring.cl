// For CPUs. A work-item walks down a strip of a plane and keeps the last rows, as floats, in a ring that fits
// the first-level cache. Each element is thus converted once. With SEPARABLE, rows enter the ring already
// filtered, and `weights` holds the row's taps and then the column's.
//
// A strip's rows lie too far apart for a processor to see them coming. Each chunk fetches the one below it,
// since a whole row at once would be more than the processor can wait for.

// Eight independent sums keep both multiply-add units busy.
#define SUMS 8
#define CHUNK (SUMS * 8)

// Converts `count` elements of a padded row, from `first` on.
INLINE void load_line(__local float* line, const __global IN* row, const __global int* columns, int first,
                      int count, Planes planes, Filter filter) {
    const int padding = filter.width / 2 * planes.step;
    const int inner_end = min(count, padding + planes.row_length - first);
    int i = 0;
    for (; i < min(count, padding - first); ++i) {
        line[i] = padded_element(row, columns, first + i, planes.step, filter.fill);
    }
    const __global IN* from = row + first - padding + i;
    const long vectors = max(inner_end - i, 0) / 8;
#pragma unroll 4
    for (long v = 0; v < vectors; ++v) {
        vstore8(TO_FLOAT8(IN)(LOAD_ANYWHERE(8, from + 8 * v)), v, line + i);
    }
    i += 8 * vectors;
    for (; i < inner_end; ++i) {
        line[i] = TO_FLOAT(IN)(row[first - padding + i]);
    }
    for (; i < count; ++i) {
        line[i] = padded_element(row, columns, first + i, planes.step, filter.fill);
    }
}

INLINE void clear(float8* sums) {
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
        sums[i] = 0.0f;
    }
}

INLINE void accumulate(float8* sums, const __local float* line, const __global float* taps, int count,
                       int step) {
    for (int tap = 0; tap < count; ++tap, line += step) {
        const float8 weight = taps[tap];
#pragma unroll
        for (int i = 0; i < SUMS; ++i) {
            sums[i] = MAD(vload8(i, line), weight, sums[i]);
        }
    }
}

#if defined(__AVX2__) && PASTE(IS_BYTE_, OUT)
INLINE void store_chunk(const float8* sums, __global OUT* to, Filter filter) {
#pragma unroll
    for (int i = 0; i < SUMS; i += 4) {
        const int8 words = pack_bytes(finish(sums[i], filter), finish(sums[i + 1], filter),
                                      finish(sums[i + 2], filter), finish(sums[i + 3], filter))
                               .s04152637;
        STORE_ANYWHERE(8, words, to + 8 * i);
    }
}
#else
INLINE void store_chunk(const float8* sums, __global OUT* to, Filter filter) {
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
        const VECTOR(OUT) results = FROM_FLOAT8(OUT)(finish(sums[i], filter));
        STORE_ANYWHERE(8, results, to + 8 * i);
    }
}
#endif

INLINE void store_sums(const float8* sums, __global OUT* to, int count, Filter filter) {
    if (count >= CHUNK) {
        store_chunk(sums, to, filter);
        return;
    }
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
        store_lanes(FROM_FLOAT8(OUT)(finish(sums[i], filter)), to + i * 8, count - i * 8);
    }
}

// `ring` has filter.height lines of `pitch` floats and, with SEPARABLE, one padded line after them.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void filter_ring(
    const __global IN* restrict in, __global OUT* restrict out, const __global int* restrict rows,
    const __global int* restrict columns, const __global float* restrict weights, Filter filter,
    Planes planes, int strip, int pitch, __local float* ring COUNTERS_PARAMETER) {
    const int first = get_global_id(0) * strip;
    const int length = min(strip, planes.row_length - first);
    const int padding = filter.width / 2 * planes.step;
    const int padded_length = length + (filter.width - 1) * planes.step;
    const int top = get_global_id(1) * planes.rows_per_item;
    const int bottom = min(top + planes.rows_per_item, planes.out_rows);
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length;
    out += (index_t)get_global_id(2) * planes.out_rows * planes.row_length + first;

    DECLARE_TALLIES;
    float8 sums[SUMS];
    int slot = 0;
    for (int y = top; y < bottom + filter.height - 1; ++y) {
        __local float* line = ring + (SEPARABLE ? filter.height : slot) * pitch;
        const __global IN* next_row = in + (index_t)(rows[y] + 1) * planes.row_length + first - padding;
        fetch_ahead(next_row + length, 2 * padding * sizeof(IN) + 64);
        int loaded = 0;
        if (rows[y] != OUTSIDE) {
            load_line(line, in + (index_t)rows[y] * planes.row_length, columns, first, padded_length, planes,
                      filter);
            loaded = padded_length;
        }
        // The last chunk reads past the row; stale bits there could be subnormal, and slow.
        for (int i = loaded; i < padded_length + (-length & (CHUNK - 1)); ++i) {
            line[i] = filter.fill;
        }
        for (int x = 0; SEPARABLE && x < length; x += CHUNK) {
            fetch_ahead(next_row + x, CHUNK * sizeof(IN));
            clear(sums);
            accumulate(sums, line + x, weights, filter.width, planes.step);
#pragma unroll
            for (int i = 0; i < SUMS; ++i) {
                vstore8(sums[i], i, ring + slot * pitch + x);
            }
        }
        slot = slot + 1 == filter.height ? 0 : slot + 1;

        // `slot` is now the oldest line, which is the top one for this output row.
        const int out_y = y - (filter.height - 1);
        for (int x = 0; out_y >= top && x < length; x += CHUNK) {
            fetch_ahead(next_row + x, SEPARABLE ? 0 : CHUNK * sizeof(IN));
            fetch_ahead(out + (index_t)(out_y + 1) * planes.row_length + x + CHUNK - 1, CHUNK * sizeof(OUT));
            clear(sums);
            if (SEPARABLE) {
                const __global float* taps = weights + filter.width;
                accumulate(sums, ring + slot * pitch + x, taps, filter.height - slot, pitch);
                accumulate(sums, ring + x, taps + filter.height - slot, slot, pitch);
            } else {
                for (int ky = 0; ky < filter.height; ++ky) {
                    const int at = slot + ky < filter.height ? slot + ky : slot + ky - filter.height;
                    accumulate(sums, ring + at * pitch + x, weights + ky * filter.width, filter.width,
                               planes.step);
                }
            }
#if ADDS_CENTER
            const __global IN* center =
                in + (index_t)rows[out_y + filter.height / 2] * planes.row_length + first + x;
#pragma unroll
            for (int i = 0; i < SUMS; ++i) {
                sums[i] = add_center(sums[i], center + 8 * i, length - x - 8 * i, filter);
            }
#endif
#pragma unroll
            for (int i = 0; i < SUMS; ++i) {
                TALLY_RESULTS(finish(sums[i], filter),
                              tallied_lanes(first + x + 8 * i, length - x - 8 * i, planes));
            }
            store_sums(sums, out + (index_t)out_y * planes.row_length + x, length - x, filter);
        }
    }
    SUBMIT_TALLIES;
}
