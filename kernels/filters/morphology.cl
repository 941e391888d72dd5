// Erodes or dilates a segment of a row, at a cost that follows the radius and not the area.
//
// The shape's columns grow from its side to its middle. So one line of the columns' extremes takes in ever
// more rows, and each output picks from that line at ever smaller distances.
//
// DILATES     whether the largest value wins
// STEP        how many interleaved channels a line holds
// CONTIGUOUS  whether its elements lie side by side
// GROUP       work-items, which share the line
// EACH        outputs of one work-item
// SUBTRACTS   0 for the result itself, 1 for `other` - result, and -1 for result - `other`

#define SEGMENT (GROUP * EACH)
#define LARGEST_RADIUS 255
// A NaN always wins, and what lies outside never does.
#define WINNER (DILATES ? LAST_KEY : (KEY)0)
#define LOSER ((KEY)~WINNER)
#define APART(tile) (CONTIGUOUS ? 1 : (index_t)(tile).stride.w)

#if GROUP > 1
#define SHARED __local
#define WAIT_FOR_GROUP barrier(CLK_LOCAL_MEM_FENCE)
#define OWN_START (int)get_local_id(0)
#else
#define SHARED
#define WAIT_FOR_GROUP
#define OWN_START 0
#endif
#define FOR_EACH_SHARED(i, first, end) for (int i = (first) + OWN_START; i < (end); i += GROUP)
// A fixed count keeps a GPU's outputs in registers.
#define FOR_EACH_OWN(k, count) for (int k = 0; k < (GROUP > 1 ? EACH : (count)); ++k)

INLINE KEY extreme_of(KEY a, KEY b) {
    return (DILATES ? a > b : a < b) ? a : b;
}

// `larger` is never the smaller one, so only a signed type can overflow.
INLINE OUT difference_of(IN larger, IN smaller, int8* tallies, bool is_tallied) {
#if IS_FLOAT
    return FROM_FLOAT(OUT)(TO_FLOAT(IN)(larger) - TO_FLOAT(IN)(smaller));
#else
    const KEY gap = (KEY)larger - (KEY)smaller;
    const bool overflows = IS_SIGNED && gap >= SIGN_BIT;
    TALLY_RESULTS((float8)(overflows ? INFINITY : 0.0f), LANES < (is_tallied ? 1 : 0));
    return overflows ? SIGN_BIT - 1 : gap;
#endif
}

// `heights` has, for each distance from the middle, how far the shape's column reaches up and down.
__kernel void morphology(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target,
                         const __global int* restrict heights, int radius, const __global IN* other,
                         Tile other_tile, int alpha COUNTERS_PARAMETER) {
    SHARED KEY columns[SEGMENT + 2 * LARGEST_RADIUS * STEP];
    KEY extremes[EACH];
    const int n = target.origin.n + (uint)get_global_id(2) / (target.size.c / STEP);
    const int c = (uint)get_global_id(2) % (target.size.c / STEP);
    const int y = target.origin.h + get_global_id(1);
    const int length = target.size.w * STEP;
    const int first = get_group_id(0) * SEGMENT;
    const int count = min(SEGMENT, length - first);
    // Entry i of `columns` is element i + start of the line. Those from `begin` to `end` are inside it.
    const int halo = radius * STEP;
    const int start = first - halo;
    const int begin = max(-start, 0);
    const int end = min(count + 2 * halo, length - start);

    const __global IN* middle = in + index_in(source, n, c, y, 0);
    // A CPU would otherwise wait for the one new row and for the output in turn, with its arithmetic idle.
    for (int i = 0; GROUP == 1 && CONTIGUOUS && i < count; i += 64 / BYTES(IN)) {
        fetch_ahead(in + index_in(source, n, c, y + radius, 0) + first + i, 1);
        fetch_ahead(out + index_in(target, n, c, y, 0) + first + i, 1);
    }
    FOR_EACH_SHARED(i, 0, begin) {
        columns[i] = LOSER;
    }
    FOR_EACH_SHARED(i, begin, end) {
        columns[i] = key_of(middle[(i + start) * APART(source)], WINNER);
    }
    FOR_EACH_SHARED(i, end, (GROUP > 1 ? SEGMENT : count) + 2 * halo) {
        columns[i] = LOSER;
    }
    FOR_EACH_OWN(k, count) {
        extremes[k] = LOSER;
    }

    int reached = 0;
    for (int distance = radius; distance >= 0; --distance) {
        WAIT_FOR_GROUP;
        while (reached < heights[distance]) {
            ++reached;
            // A row outside is replaced by the edge, which the column has anyway.
            const __global IN* above = in + index_in(source, n, c, max(y - reached, 0), 0);
            const __global IN* below = in + index_in(source, n, c, min(y + reached, source.whole.h - 1), 0);
            FOR_EACH_SHARED(i, begin, end) {
                const index_t at = (i + start) * APART(source);
                columns[i] =
                    extreme_of(columns[i], extreme_of(key_of(above[at], WINNER), key_of(below[at], WINNER)));
            }
        }
        WAIT_FOR_GROUP;
        FOR_EACH_OWN(k, count) {
            const int i = halo + OWN_START + k * GROUP;
            extremes[k] = extreme_of(extremes[k],
                                     extreme_of(columns[i - distance * STEP], columns[i + distance * STEP]));
        }
    }

    DECLARE_TALLIES;
    out += index_in(target, n, c, y, 0);
    other += index_in(other_tile, n, c, y, 0);
    FOR_EACH_OWN(k, count) {
        const int i = first + OWN_START + k * GROUP;
        if (GROUP == 1 || i < length) {
            const IN result = element_of(extremes[k]);
#if SUBTRACTS == 0
            out[i * APART(target)] = result;
#else
            const IN given = other[i * APART(other_tile)];
            out[i * APART(target)] =
                difference_of(SUBTRACTS > 0 ? given : result, SUBTRACTS > 0 ? result : given, tallies,
                              c + i % STEP != alpha);
#endif
        }
    }
    SUBMIT_TALLIES;
}
