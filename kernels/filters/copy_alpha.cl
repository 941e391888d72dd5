// Puts the input's last channel into the output, for steps that leave opacity alone.

__kernel void copy_alpha(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                         Tile target COUNTERS_PARAMETER) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int alpha = target.size.c - 1;
    DECLARE_TALLIES;
    FOR_EACH_COLUMN(x, target) {
        const IN value = in[index_in(source, row.n, alpha, row.y, x)];
#if SAME_TYPE
        const OUT result = value;
#else
        TALLY_RESULTS(TO_FLOAT(IN)(value), LANES < 1);
        const OUT result = FROM_FLOAT(OUT)(TO_FLOAT(IN)(value));
#endif
        out[index_in(target, row.n, alpha, row.y, x)] = result;
    }
    SUBMIT_TALLIES;
}
