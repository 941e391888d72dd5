// A work-item takes one line, eight elements at a time, in three passes: its largest value, the sum of the
// exponentials, and their shares of that.
//
// IS_DENSE  1 where a line's elements are neighbours in memory.

// Past the line's end, lanes hold -INFINITY, whose exponential adds nothing.
INLINE float8 load_line(const __global IN* line, int first, int length, index_t stride) {
    if (IS_DENSE && first + 8 <= length) {
        return TO_FLOAT8(IN)(LOAD_ANYWHERE(8, line + first));
    }
    const long8 offsets = convert_long8(min(first + LANES, (int8)(length - 1))) * (long)stride;
    return first + LANES < length ? TO_FLOAT8(IN)(GATHER8(IN, line, offsets)) : -INFINITY;
}

__kernel void softmax(const __global IN* restrict in, __global OUT* restrict out, long lines, int length,
                      long stride) {
    const index_t line = get_global_id(0);
    if (line >= lines) {
        return;
    }
    const index_t start = line / (index_t)stride * (index_t)stride * length + line % (index_t)stride;
    in += start;
    out += start;

    float8 most = -INFINITY;
    for (int first = 0; first < length; first += 8) {
        const float8 values = load_line(in, first, length, stride);
        most = values > most ? values : most;
    }
    const float4 most_of_pairs = fmax(most.lo, most.hi);
    const float largest =
        fmax(fmax(most_of_pairs.s0, most_of_pairs.s1), fmax(most_of_pairs.s2, most_of_pairs.s3));

    // Kahan's compensation keeps a long sum as good as a short one.
    float8 sums = 0.0f;
    float8 excess = 0.0f;
    for (int first = 0; first < length; first += 8) {
        const float8 term = exp(load_line(in, first, length, stride) - largest) - excess;
        const float8 next = sums + term;
        excess = (next - sums) - term;
        sums = next;
    }
    const float4 pairs = sums.lo + sums.hi;
    const float sum = (pairs.s0 + pairs.s1) + (pairs.s2 + pairs.s3);

    for (int first = 0; first < length; first += 8) {
        const VECTOR(OUT) shares =
            FROM_FLOAT8(OUT)(exp(load_line(in, first, length, stride) - largest) / sum);
        if (IS_DENSE && first + 8 <= length) {
            STORE_ANYWHERE(8, shares, out + first);
            continue;
        }
        OUT lanes[8];
        vstore8(shares, 0, lanes);
        for (int lane = 0; lane < min(8, length - first); ++lane) {
            out[(first + lane) * (index_t)stride] = lanes[lane];
        }
    }
}
