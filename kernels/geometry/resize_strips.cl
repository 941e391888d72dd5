// For CPUs: the horizontal pass of Pillow's resize, on a strip of 16 rows at a time. The strip is transposed,
// so that a vector holds one column of it. Each tap is then a single multiply-add with no shuffle.
//
// STEP  the bytes from one pixel to the next: the channels if they are innermost, else 1
// SPAN  the most input bytes of a row that a work-item's run of output pixels reads, rounded up

INLINE void transpose(uchar16* lines) {
#pragma unroll
    for (int round = 0; round < 4; ++round) {
        uchar16 mixed[16];
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            const uchar16 a = lines[i];
            const uchar16 b = lines[i + 8];
            mixed[2 * i] = (uchar16)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4, a.s5, b.s5,
                                     a.s6, b.s6, a.s7, b.s7);
            mixed[2 * i + 1] = (uchar16)(a.s8, b.s8, a.s9, b.s9, a.sa, b.sa, a.sb, b.sb, a.sc, b.sc, a.sd,
                                         b.sd, a.se, b.se, a.sf, b.sf);
        }
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            lines[i] = mixed[i];
        }
    }
}

// Fills `columns` with the strip's bytes from `first` up to `end`. A short strip repeats its last row.
INLINE void load_columns(uchar16* columns, const __global uchar* strip, int length, int rows, int first,
                         int end) {
    for (int at = first; at < end; at += 16) {
        const int start = min(at, length - 16);
        uchar16 lines[16];
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            lines[i] = LOAD_ANYWHERE(16, strip + (index_t)min(i, rows - 1) * length + start);
        }
        transpose(lines);
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            columns[start - first + i] = lines[i];
        }
    }
}

INLINE void store_columns(const uchar16* columns, __global uchar* strip, int length, int rows, int count) {
    uchar16 lines[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) {
        lines[i] = columns[i];
    }
    transpose(lines);
    for (int i = 0; i < rows; ++i) {
        if (count >= 16) {
            STORE_ANYWHERE(16, lines[i], strip + (index_t)i * length);
        } else {
            for (int x = 0; x < count; ++x) {
                strip[(index_t)i * length + x] = ((const uchar*)(lines + i))[x];
            }
        }
    }
}

// `spans` has the first input byte and the end for each run of `run` output pixels.
__kernel void resize_strips(const __global uchar* restrict in, __global uchar* restrict out,
                            const __global Tap* restrict taps, const __global int2* restrict spans,
                            int tap_count, int in_length, int out_width, int all_rows, int run) {
    const int top = get_global_id(1) * 16;
    const int rows = min(16, all_rows - top);
    const int2 span = spans[get_global_id(0)];
    uchar16 columns[SPAN];
    load_columns(columns, in + (index_t)top * in_length, in_length, rows, span.x, span.y);
    const int end = min((int)(get_global_id(0) + 1) * run, out_width);
    for (int left = get_global_id(0) * run; left < end; left += 16) {
        uchar16 results[16 * STEP];
        for (int x = 0; x < 16; ++x) {
            const __global Tap* own = taps + (index_t)min(left + x, end - 1) * tap_count;
            int16 sums[STEP];
#pragma unroll
            for (int c = 0; c < STEP; ++c) {
                sums[c] = 1 << (SHIFT - 1);
            }
            for (int i = 0; i < tap_count; ++i) {
                const uchar16* pixel = columns + (own[i].index * STEP - span.x);
#pragma unroll
                for (int c = 0; c < STEP; ++c) {
                    sums[c] += convert_int16(pixel[c]) * own[i].weight;
                }
            }
#pragma unroll
            for (int c = 0; c < STEP; ++c) {
                results[x * STEP + c] = convert_uchar16(clamp(sums[c] >> SHIFT, (int16)0, (int16)255));
            }
        }
        for (int first = 0; first < min(16, end - left) * STEP; first += 16) {
            store_columns(results + first, out + ((index_t)top * out_width + left) * STEP + first,
                          out_width * STEP, rows, (end - left) * STEP - first);
        }
    }
}
