// Copies a region out of a whole tensor. Here the target may also start past the first channel and column.

__kernel void crop(const __global IN* restrict in, __global OUT* restrict out, Tile source, Tile target) {
    Row row;
    if (!find_row(target, &row)) {
        return;
    }
    FOR_EACH_COLUMN(x, target) {
        for (int c = 0; c < target.size.c; ++c) {
            out[index_in(target, row.n, c, row.y, x)] =
                in[index_in(source, row.n, target.origin.c + c, row.y, target.origin.w + x)];
        }
    }
}
