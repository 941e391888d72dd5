// For GPUs and small kernels. A work-item walks down a strip eight elements wide. Each row that it reads goes
// into the sums of all HEIGHT output rows that it touches, so there is no local memory and no barrier.
//
// HEIGHT, WIDTH, STEP  the kernel's size, and the elements from one pixel to the next
// ALIGNED              whether rows start on whole vectors
// FILLS                whether the tables can hold OUTSIDE
// AHEAD                how many rows are being read while one is summed
// SUBNORMAL_BYTES      whether a byte's bits are read as a subnormal float, which needs no conversion. The
//                      host has then scaled the weights, the fill value and the scale to suit

#define PADDING (WIDTH / 2 * STEP)
#define SPAN (8 + (WIDTH - 1) * STEP)
// The span is read as whole vectors, which start SLACK elements before it.
#define SLACK (-PADDING & 7)
#define VECTORS ((SLACK + SPAN + 7) / 8)
#define WORDS (2 * BYTES(IN) * VECTORS)
// A larger kernel's arithmetic covers the wait for memory.
#define PREFETCHES (HEIGHT * WIDTH <= 9)

// As an argument, the weights are operands in constant memory and cost no loads. Mesa 22 gets the size of a
// two-dimensional array wrong there.
typedef struct {
    float at[HEIGHT * WIDTH];
} Weights;

// A row's span as it was read, and not yet looked at, so that the reads can be under way.
typedef struct {
    uint words[WORDS + 1];
    int skew;
    bool is_outside;
} Fetched;

INLINE void fetch(Fetched* fetched, const __global IN* in, int row, Planes planes) {
    const __global IN* from = in + (index_t)(FILLS ? max(row, 0) : row) * planes.row_length;
    fetched->is_outside = FILLS && row == OUTSIDE;
    fetched->skew = ALIGNED || BYTES(IN) == 4 ? 0 : bytes_past_word(from);
    if (!ALIGNED) {
        load_covering(fetched->words, from, WORDS);
        return;
    }
    fetched->words[WORDS] = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i += BYTES(IN) == 1 ? 2 : 4) {
        if (BYTES(IN) == 1) {
            vstore2(load_uint2((const __global uint*)from + i), 0, fetched->words + i);
        } else {
            vstore4(load_uint4((const __global uint*)from + i), 0, fetched->words + i);
        }
    }
}

// Vector `index` of a span.
INLINE float8 floats_of(const Fetched* fetched, int index) {
#if SUBNORMAL_BYTES
    uint bits[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        bits[i] = bytes_of(word_at(fetched->words, 2 * index + i / 4, fetched->skew), 0, 0x4440 + i % 4);
    }
    return as_float8(vload8(0, bits));
#else
    return floats_at(fetched->words, index, fetched->skew);
#endif
}

// sums[ky] has had the kernel's rows 0 to ky, so each sum moves up one place as it takes this row.
INLINE void add_row(float sums[HEIGHT][8], const float* line, const float* weights) {
#pragma unroll
    for (int ky = HEIGHT - 1; ky >= 0; --ky) {
#pragma unroll
        for (int lane = 0; lane < 8; ++lane) {
            float sum = ky == 0 ? 0.0f : sums[max(ky - 1, 0)][lane];
#pragma unroll
            for (int kx = 0; kx < WIDTH; ++kx) {
                sum = MAD(line[SLACK + lane + kx * STEP], weights[ky * WIDTH + kx], sum);
            }
            sums[ky][lane] = sum;
        }
    }
}

// Makes `out_rows` rows of the eight elements from `first` on. All of its reads stay inside the row.
INLINE void walk_strip(const __global IN* in, __global OUT* out, const __global int* rows, int out_rows,
                       int first, const float* weights, Filter filter, Planes planes, int8* tallies) {
    const int count = out_rows + HEIGHT - 1;
    const int last_row = rows[count - 1];
    in += first - PADDING - SLACK;
    out += first - (HEIGHT - 1) * (index_t)planes.row_length;

    float sums[HEIGHT][8] = {{0.0f}};
    Fetched ahead[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; ++i) {
        fetch(ahead + i, in, rows[min(i, count - 1)], planes);
    }
#pragma unroll
    for (int i = 0; PREFETCHES && i < PREFETCHED_ROWS; ++i) {
        prefetch_below(in + PADDING + SLACK, rows[0] + AHEAD + i - PREFETCHED_ROWS, last_row, planes);
    }
    for (int y = 0; y < count; y += AHEAD) {
#pragma unroll
        for (int i = 0; i < AHEAD; ++i, out += planes.row_length) {
            float line[VECTORS * 8];
#pragma unroll
            for (int v = 0; v < VECTORS; ++v) {
                vstore8(ahead[i].is_outside ? (float8)filter.fill : floats_of(ahead + i, v), v, line);
            }
            const int next_row = rows[min(y + i + AHEAD, count - 1)];
            fetch(ahead + i, in, next_row, planes);
            if (PREFETCHES) {
                prefetch_below(in + PADDING + SLACK, next_row, last_row, planes);
            }
            add_row(sums, line, weights);
            if (y + i >= HEIGHT - 1 && y + i < count) {
                TALLY_RESULTS(finish(vload8(0, sums[HEIGHT - 1]), filter), tallied_lanes(first, 8, planes));
                store_results(vload8(0, sums[HEIGHT - 1]), out, 8, filter);
            }
        }
    }
}

// The same sum for element `index` of a row, by the tables.
INLINE float sum_at_margin(const __global IN* in, const __global int* rows, const __global int* columns,
                           int index, const float* weights, Filter filter, Planes planes) {
    float sum = 0.0f;
#pragma unroll
    for (int tap = 0; tap < HEIGHT * WIDTH; ++tap) {
        const int row = rows[tap / WIDTH];
        const int column = columns[index / STEP + tap % WIDTH];
        const IN element =
            in[(index_t)max(row, 0) * planes.row_length + max(column, 0) * STEP + index % STEP];
        const float value = SUBNORMAL_BYTES ? as_float((uint)element) : TO_FLOAT(IN)(element);
        sum = MAD(FILLS && (row == OUTSIDE || column == OUTSIDE) ? filter.fill : value, weights[tap], sum);
    }
    return sum;
}

// Strips cover the elements inner.x to inner.y of each row. The margins would hold up a strip's whole warp,
// so the first column of groups does only those, an element at a time.
__kernel void filter_registers(const __global IN* restrict in, __global OUT* restrict out,
                               const __global int* restrict rows, const __global int* restrict columns,
                               Weights given, Filter filter, Planes planes, int2 inner COUNTERS_PARAMETER) {
    const int top = get_global_id(1) * planes.rows_per_item;
    const int out_rows = min(planes.rows_per_item, planes.out_rows - top);
    if (out_rows <= 0) {
        return;
    }
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length;
    out += ((index_t)get_global_id(2) * planes.out_rows + top) * planes.row_length;
    rows += top;

    // Mesa 22 unrolls only short loops, and crashes where a longer one indexes an argument.
    float weights[HEIGHT * WIDTH];
#pragma unroll
    for (int ky = 0; ky < HEIGHT; ++ky) {
#pragma unroll
        for (int kx = 0; kx < WIDTH; ++kx) {
            weights[ky * WIDTH + kx] = given.at[ky * WIDTH + kx];
        }
    }

    DECLARE_TALLIES;
    const int first = ((int)get_global_id(0) - (int)get_local_size(0)) * 8;
    if (first >= inner.x && first < inner.y) {
        walk_strip(in, out, rows, out_rows, first, weights, filter, planes, tallies);
    } else if (first < 0) {
        const int margins = planes.row_length - (inner.y - inner.x);
        for (int i = get_local_id(0); i < out_rows * margins; i += get_local_size(0)) {
            const int y = i / margins;
            const int index = i % margins + (i % margins < inner.x ? 0 : inner.y - inner.x);
            const float8 result =
                finish(sum_at_margin(in, rows + y, columns, index, weights, filter, planes), filter);
            TALLY_RESULTS(result, tallied_lanes(index, 1, planes));
            out[(index_t)y * planes.row_length + index] = FROM_FLOAT(OUT)(result.s0);
        }
    }
    SUBMIT_TALLIES;
}
