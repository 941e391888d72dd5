// For GPUs and small kernels. A work-item walks down a strip eight elements wide. Each row that it reads goes
// into the sums of all HEIGHT output rows that it touches, so there is no local memory and no barrier.
//
// HEIGHT, WIDTH, STEP  the kernel's size, and the elements from one pixel to the next
// ALIGNED              whether rows start on whole vectors

#define PADDING (WIDTH / 2 * STEP)
#define SPAN (8 + (WIDTH - 1) * STEP)
// The span is read as whole vectors, which start SLACK elements before it.
#define SLACK (-PADDING & 7)
#define VECTORS ((SLACK + SPAN + 7) / 8)

// As an argument, the weights are operands in constant memory and cost no loads.
typedef struct {
    float at[HEIGHT][WIDTH];
} Weights;

INLINE void fetch(VECTOR(IN) vectors[VECTORS], const __global IN* from) {
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        vectors[i] = ALIGNED ? LOAD_ALIGNED8(IN)(from + i * 8) : vload8(i, from);
    }
}

__kernel void filter_registers(const __global IN* restrict in, __global OUT* restrict out,
                               const __global int* restrict rows, const __global int* restrict columns,
                               Weights weights, Filter filter, Planes planes) {
    const int first = get_global_id(0) * 8;
    const int top = get_global_id(1) * planes.rows_per_item;
    if (first >= planes.row_length || top >= planes.out_rows) {
        return;
    }
    const int end = min(top + planes.rows_per_item, planes.out_rows) + HEIGHT - 1;
    in += (index_t)get_global_id(2) * planes.in_rows * planes.row_length;
    out += (index_t)get_global_id(2) * planes.out_rows * planes.row_length + first;

    const int start = first - PADDING - SLACK;
    const bool is_inner = start >= 0 && start + VECTORS * 8 <= planes.row_length;
    const int last_padded = planes.row_length + (WIDTH - 1) * STEP - 1;

    float sums[HEIGHT][8] = {{0.0f}};
    VECTOR(IN) ahead[VECTORS];
    int next_row = rows[top];
    if (is_inner) {
        fetch(ahead, in + (index_t)max(next_row, 0) * planes.row_length + start);
    }

    for (int y = top; y < end; ++y) {
        const int row = next_row;
        next_row = rows[min(y + 1, end - 1)];
        float line[VECTORS * 8];
        if (is_inner) {
#pragma unroll
            for (int i = 0; i < VECTORS; ++i) {
                vstore8(TO_FLOAT8(IN)(ahead[i]), i, line);
            }
            // The next row arrives while this one is summed.
            fetch(ahead, in + (index_t)max(next_row, 0) * planes.row_length + start);
        }
        if (!is_inner || row == OUTSIDE) {
#pragma unroll
            for (int i = 0; i < SPAN; ++i) {
                line[SLACK + i] = row == OUTSIDE
                                      ? filter.fill
                                      : padded_element(in + (index_t)row * planes.row_length, columns,
                                                       min(first + i, last_padded), STEP, filter.fill);
            }
        }

        // sums[ky] has had the kernel's rows 0 to ky, so each sum moves up one place as it takes this row.
#pragma unroll
        for (int ky = HEIGHT - 1; ky >= 0; --ky) {
#pragma unroll
            for (int lane = 0; lane < 8; ++lane) {
                float sum = ky == 0 ? 0.0f : sums[max(ky - 1, 0)][lane];
#pragma unroll
                for (int kx = 0; kx < WIDTH; ++kx) {
                    sum = fma(line[SLACK + lane + kx * STEP], weights.at[ky][kx], sum);
                }
                sums[ky][lane] = sum;
            }
        }

        const int out_y = y - (HEIGHT - 1);
        if (out_y >= top) {
            const float8 sum = vload8(0, sums[HEIGHT - 1]);
            const VECTOR(OUT) result =
                FROM_FLOAT8(OUT)(fma(sum, (float8)filter.scale, (float8)filter.offset));
            __global OUT* to = out + (index_t)out_y * planes.row_length;
            if (ALIGNED) {
                STORE_ALIGNED8(OUT)(result, to);
            } else {
                store_lanes(result, to, planes.row_length - first);
            }
        }
    }
}
