// Counts a region's finite values in BINS bins, for each work-group.

__kernel void histogram(const __global IN* restrict in, __global uint* restrict out, Tile source,
                        Region region, float half_low, float scale) {
    __local uint counts[BINS];
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) {
        counts[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_EACH_LINE(line, region) {
        const __global IN* start = in + line_start(source, region, get_global_id(2), line);
        FOR_EACH_VECTOR(x, region) {
            const float8 value = TO_FLOAT8(IN)(load_columns(start, source.stride.w, x, region.size.w));
            float8 place = (value * 0.5f - half_low) * scale;
            place = place > 0.0f ? place : 0.0f;
            place = place < BINS - 1.0f ? place : BINS - 1.0f;
            int bins[8];
            vstore8(fabs(value) < INFINITY && x + LANES < region.size.w ? convert_int8(place) : -1, 0, bins);
            for (int lane = 0; lane < 8; ++lane) {
                if (bins[lane] >= 0 && GROUP == 1) {
                    ++counts[bins[lane]];
                } else if (bins[lane] >= 0) {
                    atomic_inc(counts + bins[lane]);
                }
            }
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    out += (get_global_id(2) * get_global_size(1) + get_global_id(1)) * BINS;
    for (int bin = get_local_id(0); bin < BINS; bin += GROUP) {
        out[bin] = counts[bin];
    }
}
