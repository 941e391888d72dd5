// A strided element-wise loop, as in NumPy's ufuncs. Each tensor has its own step along each loop, and a step
// of 0 broadcasts it. The host merges loops wherever all steps allow, so equal layouts make one flat loop.
//
// A few channels are no loop of their own. The body then makes all of them for eight pixels at once, and
// interleaved pixels change to planes and back in registers:
//
//     r0 g0 b0 r1 g1 b1 ... b7   ->   r0 r1 ... r7 | g0 g1 ... g7 | b0 b1 ... b7
//
// INPUT_PARAMETERS, INPUT_ARGUMENTS  the input buffers
// BODY       statements that fill `results`
// RESULTS    how many channels the body makes at once
// LANE_STEP, ALIGNED  as in strided_operand.cl, for the output
// VECTORS    how many vectors of a row one work-item makes

INLINE void store_results(const VECTOR(OUT) * results, __global OUT* out, Operand target, Place place,
                          int count) {
    const index_t step = LANE_STEP < 0 ? target.step[0] : LANE_STEP;
    out += start_of_row(target, place) + place.index[0] * step;
#pragma unroll
    for (int i = 0; i < RESULTS; ++i) {
        __global OUT* channel = out + i * (index_t)target.channel_step;
        if (LANE_STEP < 0 || count < 8) {
            OUT lanes[8];
            vstore8(results[i], 0, lanes);
            for (int lane = 0; lane < count; ++lane) {
                channel[lane * step] = lanes[lane];
            }
        } else if (LANE_STEP == 1) {
            store_inside(results[i], ALIGNED, channel, 0, 8);
        } else {
            const int8 places = 8 * i + LANES;
            store_inside(pick8(results, RESULTS, places % RESULTS * 8 + places / RESULTS), ALIGNED,
                         out + 8 * i, 0, 8);
        }
    }
}

// Makes the `count` elements from `place` on.
INLINE void make_vector(INPUT_PARAMETERS, __global OUT* out, const CONSTANTS uint* constants,
                        const Nest* nest, Place place, int count, int8* tallies) {
    const int8 wanted = LANES < count;
    VECTOR(OUT) results[RESULTS];
    BODY;
    store_results(results, out, nest->operands[OPERANDS], place, count);
}

__kernel void strided_loop(INPUT_PARAMETERS, __global OUT* restrict out,
                           const __global uint* restrict all_constants, Nest nest COUNTERS_PARAMETER) {
    STAGE_CONSTANTS(constants, all_constants);
    const index_t length = nest.length[0];
    // Work-items are numbered along a row, and then row after row.
    Place place = {{0, 0, 0, 0}};
    index_t rest = get_global_id(0);
#pragma unroll
    for (int loop = 0; loop < LOOPS; ++loop) {
        const index_t count = loop == 0 ? (length + 8 * VECTORS - 1) / (8 * VECTORS) : nest.length[loop];
        if (loop == LOOPS - 1 && rest >= count) {
            return;
        }
        place.index[loop] = loop == LOOPS - 1 ? rest : rest % count;
        rest /= count;
    }
    place.index[0] *= 8 * VECTORS;

    DECLARE_TALLIES;
    // A constant count leaves the usual case without any test.
    const int whole_vectors = min((length - place.index[0]) / 8, (index_t)VECTORS);
    for (int i = 0; i < whole_vectors; ++i, place.index[0] += 8) {
        make_vector(INPUT_ARGUMENTS, out, constants, &nest, place, 8, tallies);
    }
    if (whole_vectors < VECTORS && place.index[0] < length) {
        make_vector(INPUT_ARGUMENTS, out, constants, &nest, place, (length - place.index[0]) % 8, tallies);
    }
    SUBMIT_TALLIES;
}
