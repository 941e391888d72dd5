// How the viewer's statistics walk a region. Launches run over columns, rows and channels, and each work-item
// takes every so-many-th vector of every so-many-th row.

typedef struct {
    Dims origin;
    Dims size;
} Region;

#define FOR_EACH_LINE(line, region)                                                    \
    for (uint line = get_global_id(1); line < (uint)(region).size.n * (region).size.h; \
         line += get_global_size(1))
#define FOR_EACH_VECTOR(x, region) \
    for (int x = get_global_id(0) * 8; x < (region).size.w; x += get_global_size(0) * 8)

INLINE index_t line_start(Tile source, Region region, int channel, uint line) {
    return index_in(source, region.origin.n + line / region.size.h, region.origin.c + channel,
                    region.origin.h + line % region.size.h, region.origin.w);
}

// Past the region's edge, lanes repeat its last element.
INLINE VECTOR(IN) load_columns(const __global IN* line, index_t stride, int x, int width) {
    const __global IN* from = line + x * stride;
    if (x + 8 <= width) {
        return (VECTOR(IN))(from[0], from[stride], from[2 * stride], from[3 * stride], from[4 * stride],
                            from[5 * stride], from[6 * stride], from[7 * stride]);
    }
    const long8 offsets = convert_long8(min(LANES, (int8)(width - 1 - x))) * (long)stride;
    return GATHER8(IN, from, offsets);
}
