// Draws a tensor of any layout, one pixel at a time.

__kernel void render(const __global IN* restrict in, __global uchar4* restrict out, Tile source, Tile picture,
                     const __global Span* restrict rows, const __global Span* restrict columns,
                     const __global Cell* restrict cells, int cells_across,
                     const __global Range* restrict ranges, const __global uchar4* restrict palette,
                     float power) {
    Row row;
    if (!find_row(picture, &row)) {
        return;
    }
    const Span down = rows[row.y];
    out += (index_t)row.y * picture.size.w;
    FOR_EACH_COLUMN(column, picture) {
        const Span across = columns[column];
        const Cell cell = cell_at(cells, cells_across, down, across);
        out[column] = cell.image < 0
                          ? (uchar4)0
                          : draw_pixel(in + index_in(source, cell.image, cell.channel, 0, 0), source, down,
                                       across, ranges + cell.channel, palette, power);
    }
}
