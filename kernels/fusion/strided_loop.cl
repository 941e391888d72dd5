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
// TAKES_TURNS  whether neighbouring groups work on different rounds of the outermost loop. What all of those
//            read, such as a batch's one mask, then comes from memory once and from the cache after that
// GROUP, VECTORS  work-items in a group, and vectors for each of them

// The work-items of a GPU would each store wide interleaved pixels far from their neighbours'. Such results
// go through local memory, and leave it in pieces that lie side by side.
#define IS_STAGED \
    (GROUP > 1 && VECTORS == 1 && LANE_STEP > 1 && ALIGNED && RESULTS * BYTES(OUT) > 3 && RESULTS <= 4)
#define NOT_STAGED -1
#if BYTES(OUT) == 1
typedef uint2 Piece;
#define STORE_PIECE store_uint2
#else
typedef uint4 Piece;
#define STORE_PIECE store_uint4
#endif
#define PIECES (int)(RESULTS * sizeof(VECTOR(OUT)) / sizeof(Piece))

typedef struct {
    VECTOR(OUT) vectors[IS_STAGED ? GROUP * RESULTS : 1];
    // Where each work-item's pixels start in the output.
    index_t starts[IS_STAGED ? GROUP : 1];
} Staging;

INLINE void store_results(const VECTOR(OUT) * results, __global OUT* out, Operand target, Place place,
                          int count, __local Staging* staging) {
    const index_t step = LANE_STEP < 0 ? target.step[0] : LANE_STEP;
    const index_t start = start_of_row(target, place) + place.index[0] * step;
    if (LANE_STEP > 1) {
        keep_streaming(out + start, 1);
    }
#pragma unroll
    for (int i = 0; i < RESULTS; ++i) {
        __global OUT* channel = out + start + i * (index_t)target.channel_step;
        const int8 places = 8 * i + LANES;
        const VECTOR(OUT) interleaved = pick8(results, RESULTS, places % RESULTS * 8 + places / RESULTS);
        if (LANE_STEP < 0 || count < 8) {
            OUT lanes[8];
            vstore8(results[i], 0, lanes);
#pragma unroll
            for (int lane = 0; lane < 8; ++lane) {
                if (lane < count) {
                    channel[lane * step] = lanes[lane];
                }
            }
        } else if (LANE_STEP == 1) {
            store_inside(results[i], ALIGNED, channel, 0, 8);
        } else if (IS_STAGED) {
            staging->vectors[get_local_id(0) * RESULTS + i] = interleaved;
            staging->starts[get_local_id(0)] = start;
        } else {
            store_inside(interleaved, ALIGNED, out + start + 8 * i, 0, 8);
        }
    }
}

INLINE void store_staged(const __local Staging* staging, __global OUT* out) {
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < PIECES; ++i) {
        const int piece = i * GROUP + get_local_id(0);
        const index_t start = staging->starts[piece / PIECES];
        if (start != NOT_STAGED) {
            STORE_PIECE(((const __local Piece*)staging->vectors)[piece],
                        (__global Piece*)(out + start) + piece % PIECES);
        }
    }
}

// Makes the `count` elements from `place` on.
INLINE void make_vector(INPUT_PARAMETERS(), __global OUT* out, const CONSTANTS uint* constants,
                        const Nest* nest, Place place, int count, int8* tallies, __local Staging* staging) {
    const int8 wanted = LANES < count;
    VECTOR(OUT) results[RESULTS];
    BODY;
    store_results(results, out, nest->operands[OPERANDS], place, count, staging);
}
#define MAKE_VECTOR(place, count) \
    make_vector(INPUT_ARGUMENTS, out, constants, &nest, place, count, tallies, &staging)

// Cuts the rows into runs of `length` elements, and numbers those along a row and then row after row. Returns
// how many elements that run has, which is 0 past the last.
INLINE int find_run(const Nest* nest, index_t number, int length, Place* place) {
    const index_t runs = ((index_t)nest->length[0] + length - 1) / length;
    bool exists = true;
#pragma unroll
    for (int loop = 0; loop < LOOPS; ++loop) {
        const index_t count = loop == 0 ? runs : nest->length[loop];
        exists = number < count;
        place->index[loop] = loop == LOOPS - 1 ? number : number % count;
        number /= count;
    }
    place->index[0] *= length;
    return exists ? min((index_t)nest->length[0] - place->index[0], (index_t)length) : 0;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void strided_loop(
    INPUT_PARAMETERS(restrict), __global OUT* restrict out, const __global uint* restrict all_constants,
    Nest nest COUNTERS_PARAMETER) {
    STAGE_CONSTANTS(constants, all_constants);
    __local Staging staging;
    DECLARE_TALLIES;
    // In both cases, a constant count leaves the whole vectors without any test.
#if GROUP == 1
    Place place = {{0, 0, 0, 0}};
    int left = find_run(&nest, get_global_id(0), 8 * VECTORS, &place);
    for (; left >= 8; left -= 8, place.index[0] += 8) {
        MAKE_VECTOR(place, 8);
    }
    if (left > 0) {
        MAKE_VECTOR(place, left % 8);
    }
#else
    const index_t turns = TAKES_TURNS ? nest.length[LOOPS - 1] : 1;
    const index_t launched = get_group_id(0);
    const index_t group = launched % turns * (index_t)nest.groups_per_turn + launched / turns;
    const index_t first = group * (GROUP * VECTORS) + (index_t)get_local_id(0);
    Place places[VECTORS];
    int fewest = 8;
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        fewest = min(fewest, find_run(&nest, first + i * GROUP, 8, places + i));
    }
    if (fewest == 8) {
#pragma unroll
        for (int i = 0; i < VECTORS; ++i) {
            MAKE_VECTOR(places[i], 8);
        }
    } else {
#pragma unroll 1
        for (int i = 0; i < VECTORS; ++i) {
            Place place;
            const int count = find_run(&nest, first + i * GROUP, 8, &place);
            if (count > 0) {
                MAKE_VECTOR(place, VECTORS == 1 ? count % 8 : count);
            }
        }
    }
#if IS_STAGED
    if (fewest < 8) {
        staging.starts[get_local_id(0)] = NOT_STAGED;
    }
    store_staged(&staging, out);
#endif
#endif
    SUBMIT_TALLIES;
}
