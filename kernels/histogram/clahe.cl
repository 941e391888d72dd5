// Turns each cell's histogram into its table, as OpenCV's CLAHE does: counts are clipped at `most`, what was
// clipped is shared by all levels, and its remainder by some at even steps. A group takes a cell, and each
// of its work-items a run of levels.

#define BINS (LAST_LEVEL + 1)
#define RUN ((BINS + GROUP - 1) / GROUP)

__kernel void clahe_tables(const __global uint* restrict counts, __global ushort* restrict tables, uint most,
                           uint area, float scale) {
    __local uint kept[GROUP];
    const int item = get_local_id(0);
    const int first = item * RUN;
    const int end = min(first + RUN, BINS);
    counts += get_global_id(1) * BINS;
    tables += get_global_id(1) * BINS;
    uint own = 0;
    for (int level = first; level < end; ++level) {
        own += counts[level] < most ? counts[level] : most;
    }
    kept[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint sum = 0;
    uint excess = area;
    for (int i = 0; i < GROUP; ++i) {
        sum += i < item ? kept[i] : 0;
        excess -= kept[i];
    }
    const uint remainder = excess % BINS;
    const uint step = BINS / max(remainder, 1U);
    uint shared = min((first + step - 1) / step, remainder);
    sum += first * (excess / BINS) + shared;
    for (int level = first; level < end; ++level) {
        const uint extra = shared < remainder && level == shared * step ? 1 : 0;
        shared += extra;
        sum += (counts[level] < most ? counts[level] : most) + excess / BINS + extra;
        // Adding 2^23 rounds it to the nearest even level, in the low bits.
        tables[level] = as_uint(convert_float(sum) * scale + 0x1p23f);
    }
}
