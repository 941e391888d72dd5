// Puts the input's last channel into the output, for steps that leave opacity alone.

__kernel void copy_alpha(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                         Tile target) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    const int alpha = target.size.c - 1;
    FOR_EACH_COLUMN(x, target) {
        const IN value = in[index_in(source, row.n, alpha, row.y, x)];
        out[index_in(target, row.n, alpha, row.y, x)] =
            SAME_TYPE ? value : FROM_FLOAT(OUT)(TO_FLOAT(IN)(value));
    }
}
