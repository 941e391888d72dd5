// Counts the values of each cell of each plane. The groups along the first dimension share a cell's rows.
//
// BINNING     what a bin stands for, from the list below
// LOCAL_BINS  whether a group counts in local memory first

#define BY_LEVEL 0
// NaN counts too, as black.
#define BY_ANY_LEVEL 1
#define BY_HIGH_KEY 2
// Only the values whose high half is the cell's own setting count.
#define BY_LOW_KEY 3
#define COUNTS_LEVELS (BINNING <= BY_ANY_LEVEL)
#define BINS (LAST_LEVEL + 1)

typedef struct {
    int height, width;
    // From one cell to the next; 0 where each has the whole plane.
    int step_down, step_across;
    int across, count;
    // The groups that share one.
    int parts;
} Cells;

#if LOCAL_BINS
#define BIN_SPACE __local
#else
#define BIN_SPACE __global
#endif

INLINE void count_value(IN value, BIN_SPACE uint* bins, LevelScale scale, uint high_key) {
    const uint key = key_of(value, 0);
    const bool is_counted =
        COUNTS_LEVELS ? BINNING == BY_ANY_LEVEL || !is_nan_element(value)
                      : is_finite_element(value) && (BINNING == BY_HIGH_KEY || key >> 16 == high_key);
    const int bin = COUNTS_LEVELS                              ? level_of(value, scale)
                    : BINNING == BY_HIGH_KEY && BYTES(IN) == 4 ? key >> 16
                                                               : key % BINS;
    if (is_counted && LOCAL_BINS && GROUP == 1) {
        ++bins[bin];
    } else if (is_counted) {
        atomic_inc(bins + bin);
    }
}

// Cells may reach past the plane. `mirrored` then has the rows that stand in, and after them the columns.
__kernel void count(const __global IN* restrict in, __global uint* restrict counts, Tile source, Cells cells,
                    const __global int* restrict mirrored, int mirrored_rows,
                    const __global uint* restrict settings) {
    const int cell = get_global_id(1);
    const size_t own = get_global_id(2) * cells.count + cell;
    counts += own * BINS;
#if LOCAL_BINS
    __local uint bins[BINS];
    FOR_EACH_OF(i, 0, BINS) {
        bins[i] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    __global uint* bins = counts;
#endif
    LevelScale scale = {0.0f, 0.0f};
    if (IS_FLOAT && COUNTS_LEVELS) {
        scale.half_low = as_float(settings[2 * get_global_id(2)]);
        scale.scale = as_float(settings[2 * get_global_id(2) + 1]);
    }
    const uint high_key = BINNING == BY_LOW_KEY ? settings[2 * own] : 0;
    const int top = cell / cells.across * cells.step_down;
    const int left = cell % cells.across * cells.step_across;
    in = plane_in(in, source);
    for (int y = top + get_group_id(0); y < top + cells.height; y += cells.parts) {
        const __global IN* row =
            in + (y < source.size.h ? y : mirrored[y - source.size.h]) * (index_t)source.stride.h;
        fetch_ahead(row + cells.parts * (index_t)source.stride.h + left * APART(source),
                    min(cells.width, 512));
#pragma unroll 8
        FOR_EACH_OF(x, left, min(left + cells.width, source.size.w)) {
            count_value(row[x * APART(source)], bins, scale, high_key);
        }
        FOR_EACH_OF(x, max(left, source.size.w), left + cells.width) {
            count_value(row[mirrored[mirrored_rows + x - source.size.w] * APART(source)], bins, scale,
                        high_key);
        }
    }
#if LOCAL_BINS
    barrier(CLK_LOCAL_MEM_FENCE);
    if (cells.parts == 1) {
        FOR_EACH_OF(i, 0, BINS) {
            counts[i] = bins[i];
        }
        return;
    }
    FOR_EACH_OF(i, 0, BINS) {
        if (bins[i] > 0) {
            atomic_add(counts + i, bins[i]);
        }
    }
#endif
}

// For each plane, the largest key of a finite value, and the complement of the least.
__kernel void find_span(const __global IN* restrict in, __global uint* restrict spans, Tile source,
                        int parts) {
    __local uint shared[2];
    FOR_EACH_OF(i, 0, 2) {
        shared[i] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint most = 0;
    uint least = UINT_MAX;
    in = plane_in(in, source);
    for (int y = get_group_id(0); y < source.size.h; y += parts) {
        FOR_EACH_OF(x, 0, source.size.w) {
            const IN value = in[y * (index_t)source.stride.h + x * APART(source)];
            const uint key = key_of(value, 0);
            most = is_finite_element(value) && key > most ? key : most;
            least = is_finite_element(value) && key < least ? key : least;
        }
    }
    atomic_max(shared, most);
    atomic_max(shared + 1, ~least);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_OF(i, 0, 2) {
        atomic_max(spans + 2 * get_global_id(2) + i, shared[i]);
    }
}
