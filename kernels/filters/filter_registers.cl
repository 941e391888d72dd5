// For GPUs and small kernels. A work-item walks down a strip eight elements wide. Each row that it reads goes
// into the sums of all HEIGHT output rows that it touches, so there is no local memory and no barrier.
//
// HEIGHT, WIDTH, STEP  the kernel's size, and the elements from one pixel to the next
// ALIGNED              whether rows start on whole vectors
// FILLS                whether the tables can hold OUTSIDE
// AHEAD                how many rows are being read while one is summed

#define PADDING (WIDTH / 2 * STEP)
#define SPAN (8 + (WIDTH - 1) * STEP)
// The span is read as whole vectors, which start SLACK elements before it.
#define SLACK (-PADDING & 7)
#define VECTORS ((SLACK + SPAN + 7) / 8)
#define WORDS (2 * BYTES(IN) * VECTORS)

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

// sums[ky] has had the kernel's rows 0 to ky, so each sum moves up one place as it takes this row.
INLINE void add_row(float sums[HEIGHT][8], const float* line, const Weights* weights) {
#pragma unroll
    for (int ky = HEIGHT - 1; ky >= 0; --ky) {
#pragma unroll
        for (int lane = 0; lane < 8; ++lane) {
            float sum = ky == 0 ? 0.0f : sums[max(ky - 1, 0)][lane];
#pragma unroll
            for (int kx = 0; kx < WIDTH; ++kx) {
                sum = MAD(line[SLACK + lane + kx * STEP], weights->at[ky * WIDTH + kx], sum);
            }
            sums[ky][lane] = sum;
        }
    }
}

// Does the elements inner.x to inner.y of each row, whose reads stay inside it. The host pads `rows`.
__kernel void filter_registers(const __global IN* restrict in, __global OUT* restrict out,
                               const __global int* restrict rows, Weights weights, Filter filter,
                               Planes planes, int2 inner COUNTERS_PARAMETER) {
    const int first = get_global_id(0) * 8;
    const int top = get_global_id(1) * planes.rows_per_item;
    if (first < inner.x || first >= inner.y || top >= planes.out_rows) {
        return;
    }
    const int count = min(planes.rows_per_item, planes.out_rows - top) + HEIGHT - 1;
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length + first - PADDING - SLACK;
    out += ((index_t)get_global_id(2) * planes.out_rows + top - (HEIGHT - 1)) * planes.row_length + first;
    rows += top;

    DECLARE_TALLIES;
    float sums[HEIGHT][8] = {{0.0f}};
    Fetched ahead[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; ++i) {
        fetch(ahead + i, in, rows[i], planes);
    }
    for (int y = 0; y < count; y += AHEAD) {
#pragma unroll
        for (int i = 0; i < AHEAD; ++i, out += planes.row_length) {
            float line[VECTORS * 8];
#pragma unroll
            for (int v = 0; v < VECTORS; ++v) {
                vstore8(
                    ahead[i].is_outside ? (float8)filter.fill : floats_at(ahead[i].words, v, ahead[i].skew),
                    v, line);
            }
            fetch(ahead + i, in, rows[y + i + AHEAD], planes);
            if (HEIGHT * WIDTH <= 9) {
                prefetch_below(in + PADDING + SLACK, rows[y + i + AHEAD], planes);
            }
            add_row(sums, line, &weights);
            if (y + i >= HEIGHT - 1 && y + i < count) {
                TALLY_RESULTS(finish(vload8(0, sums[HEIGHT - 1]), filter), tallied_lanes(first, 8, planes));
                store_results(vload8(0, sums[HEIGHT - 1]), out, 8, filter);
            }
        }
    }
    SUBMIT_TALLIES;
}

// Does the rest, one element to a work-item, with the same sums. In the walk above they would hold up a warp.
__kernel void filter_margins(const __global IN* restrict in, __global OUT* restrict out,
                             const __global int* restrict rows, Weights weights, Filter filter, Planes planes,
                             int2 inner, const __global int* restrict columns COUNTERS_PARAMETER) {
    const int index = get_global_id(0) + (get_global_id(0) < inner.x ? 0 : inner.y - inner.x);
    const int y = get_global_id(1);
    if (index >= planes.row_length || y >= planes.out_rows) {
        return;
    }
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length + index % STEP;
    float sum = 0.0f;
#pragma unroll
    for (int tap = 0; tap < HEIGHT * WIDTH; ++tap) {
        const int row = rows[y + tap / WIDTH];
        const int column = columns[index / STEP + tap % WIDTH];
        const float value =
            TO_FLOAT(IN)(in[(index_t)max(row, 0) * planes.row_length + max(column, 0) * STEP]);
        sum = MAD(FILLS && (row == OUTSIDE || column == OUTSIDE) ? filter.fill : value, weights.at[tap], sum);
    }
    DECLARE_TALLIES;
    const float8 result = finish(sum, filter);
    TALLY_RESULTS(result, tallied_lanes(index, 1, planes));
    SUBMIT_TALLIES;
    out[((index_t)get_global_id(2) * planes.out_rows + y) * planes.row_length + index] =
        FROM_FLOAT(OUT)(result.s0);
}
