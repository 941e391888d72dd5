// Medians of large squares. The window slides down a column: one row leaves it and one joins, so the cost
// follows its side and not its area. The third dimension of a launch counts images and channels.
//
// VARIANT  which of the three kernels is built, if any
// GROUP    work-items in a group
// STEP     the elements from one pixel to the next, or 0 where the tile says

#define TILE 64

typedef struct {
    int n, c;
} Plane;

INLINE Plane plane_of(Tile target) {
    const Plane plane = {target.origin.n + (uint)get_global_id(2) / target.size.c,
                         (uint)get_global_id(2) % target.size.c};
    return plane;
}

// The buffer has every row that is needed, so its ends stand in for the picture's.
INLINE const __global IN* row_at(const __global IN* in, Tile source, Plane plane, int y) {
    return in + index_in(source, plane.n, plane.c,
                         clamp(y, source.origin.h, source.origin.h + source.size.h - 1), 0);
}

INLINE index_t column_at(Tile source, int x) {
    return min(max(x, 0), source.size.w - 1) * (index_t)source.stride.w;
}

#if VARIANT == 0

#define APART (STEP > 0 ? STEP : (index_t)source.stride.w)

// Returns how many more values now lie below `median`.
INLINE int slide(int* counts, const __global IN* joining, const __global IN* leaving, int side, int median,
                 Tile source) {
    int change = 0;
    for (int i = 0; i < side; ++i) {
        ++counts[key_of(joining[i * APART], 0)];
        --counts[key_of(leaving[i * APART], 0)];
    }
    for (int i = 0; i < side; ++i) {
        change += (key_of(joining[i * APART], 0) < median ? 1 : 0) -
                  (key_of(leaving[i * APART], 0) < median ? 1 : 0);
    }
    return change;
}

// For bytes on a GPU. A work-item keeps the histogram of its window, and how many values lie below the
// median.
__kernel void median_histogram(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                               Tile target, int side, int rows_each) {
    const int x = get_global_id(0);
    const int top = target.origin.h + get_global_id(1) * rows_each;
    const int bottom = min(top + rows_each, target.origin.h + target.size.h);
    if (x >= target.size.w) {
        return;
    }
    const Plane plane = plane_of(target);
    const int radius = side / 2;
    const int half_count = side * side / 2;
    // Mesa 22 does not clear an array this large from an initialiser.
    int counts[256];
    for (int level = 0; level < 256; ++level) {
        counts[level] = 0;
    }
    int median = 0;
    int below = 0;
    for (int y = top - 2 * radius; y < bottom; ++y) {
        const __global IN* joining = row_at(in, source, plane, y + radius);
        const __global IN* leaving = row_at(in, source, plane, y - radius - 1);
        const int leaves = y > top ? 1 : 0;
        // Away from the edges, a plain loop that a compiler can unroll does the same.
        if (leaves && x >= radius && x + radius < source.size.w) {
            below += slide(counts, joining + (x - radius) * APART, leaving + (x - radius) * APART, side,
                           median, source);
        } else {
            for (int i = x - radius; i <= x + radius; ++i) {
                const int joined = key_of(joining[column_at(source, i)], 0);
                const int left = key_of(leaving[column_at(source, i)], 0);
                ++counts[joined];
                counts[left] -= leaves;
                below += (joined < median ? 1 : 0) - (left < median ? leaves : 0);
            }
        }
        if (y >= top) {
            while (below > half_count) {
                below -= counts[--median];
            }
            while (below + counts[median] <= half_count) {
                below += counts[median++];
            }
            out[index_in(target, plane.n, plane.c, y, x)] = element_of(median);
        }
    }
}

#elif VARIANT == 1

// A key, and then its place in the tile.
#if BYTES(IN) == 4
typedef ulong Entry;
#else
typedef uint Entry;
#endif
#define PLACE_BITS 12
#define FOR_EACH_SHARED(i, count) for (int i = get_local_id(0); i < (count); i += GROUP)

// A bitonic sort.
INLINE void sort_entries(__local Entry* entries) {
    for (int run = 2; run <= TILE * TILE; run *= 2) {
        for (int apart = run / 2; apart > 0; apart /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            FOR_EACH_SHARED(pair, TILE * TILE / 2) {
                const int low = 2 * pair - (pair & (apart - 1));
                const Entry a = entries[low];
                const Entry b = entries[low + apart];
                const int falls = low & run ? apart : 0;
                entries[low + falls] = a < b ? a : b;
                entries[low + apart - falls] = a < b ? b : a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The window is a bit for each rank in the tile. `below` counts the bits in the words before `word`.
typedef struct {
    uint bits[TILE * TILE / 32];
    int word, below;
} Window;

INLINE void toggle_row(Window* window, const __local ushort* ranks, int side, int change) {
    for (int i = 0; i < side; ++i) {
        window->bits[ranks[i] / 32] ^= 1U << ranks[i] % 32;
        window->below += ranks[i] / 32 < window->word ? change : 0;
    }
}

// The rank that `wanted` of the window's others are below.
INLINE int find_rank(Window* window, int wanted) {
    while (window->below > wanted) {
        window->below -= popcount(window->bits[--window->word]);
    }
    while (window->below + (int)popcount(window->bits[window->word]) <= wanted) {
        window->below += popcount(window->bits[window->word++]);
    }
    uint bits = window->bits[window->word];
    for (int i = window->below; i < wanted; ++i) {
        bits &= bits - 1;
    }
    return 32 * window->word + 31 - clz(bits & -bits);
}

// For wider types. A group sorts a tile, which gives each value a small rank of its own.
__kernel void median_ranks(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                           Tile target, int side, int rows_each) {
    __local Entry entries[TILE * TILE];
    __local ushort ranks[TILE * TILE];
    const Plane plane = plane_of(target);
    const int left = get_group_id(0) * rows_each;
    const int top = target.origin.h + get_global_id(1) * rows_each;
    FOR_EACH_SHARED(i, TILE * TILE) {
        const IN value = row_at(in, source, plane,
                                top - side / 2 + i / TILE)[column_at(source, left - side / 2 + i % TILE)];
        entries[i] = (Entry)key_of(value, LAST_KEY) << PLACE_BITS | i;
    }
    sort_entries(entries);
    FOR_EACH_SHARED(i, TILE * TILE) {
        ranks[entries[i] % (TILE * TILE)] = i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int rows = min(rows_each, target.origin.h + target.size.h - top);
    FOR_EACH_SHARED(x, min(rows_each, target.size.w - left)) {
        Window window = {{0}, 0, 0};
        for (int y = 1 - side; y < rows; ++y) {
            toggle_row(&window, ranks + (y + side - 1) * TILE + x, side, 1);
            if (y >= 0) {
                out[index_in(target, plane.n, plane.c, top + y, left + x)] =
                    element_of(entries[find_rank(&window, side * side / 2)] >> PLACE_BITS);
                toggle_row(&window, ranks + y * TILE + x, side, -1);
            }
        }
    }
}

#elif VARIANT == 2

// For a device with too little local memory. It finds the median's key bit by bit, at a cost that follows the
// area.
__kernel void median_bits(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                          Tile target, int side, int rows_each) {
    const int x = get_global_id(0);
    const int y = target.origin.h + get_global_id(1);
    if (x >= target.size.w) {
        return;
    }
    const Plane plane = plane_of(target);
    KEY median = 0;
    for (KEY bit = SIGN_BIT; bit > 0; bit /= 2) {
        int below = 0;
        for (int row = y - side / 2; row <= y + side / 2; ++row) {
            for (int i = x - side / 2; i <= x + side / 2; ++i) {
                below +=
                    key_of(row_at(in, source, plane, row)[column_at(source, i)], LAST_KEY) < (median | bit)
                        ? 1
                        : 0;
            }
        }
        median |= below <= side * side / 2 ? bit : 0;
    }
    out[index_in(target, plane.n, plane.c, y, x)] = element_of(median);
}

#endif
