// For CPUs: resizes 16 elements of a row at a time. `weights` has those of each of the shuffles' units.

INLINE void resize_row(const __global IN* in, __global OUT* out, int length, index_t top, index_t pitch,
                       const __global Tap* rows, const __global Sum* weights, int taps_down, int taps_across,
                       const __global Term* terms, Shuffles shuffles, int8* tallies) {
    for (int first = 0; first < length; first += 16) {
        Sum sums[2] = {(Sum)0, (Sum)0};
#pragma unroll 2
        for (int i = 0; i < TAPS_DOWN; ++i) {
            Sum lines[2] = {(Sum)0, (Sum)0};
#pragma unroll 2
            for (int j = 0; j < TAPS_ACROSS; ++j) {
                const long unit = (long)(first / 16) * TAPS_ACROSS + j;
                VECTOR(IN) values[2];
                gather_unit(values, in, top + rows[i].index * pitch, terms, unit, shuffles);
                lines[0] = ADD_TAP(lines[0], WIDEN(values[0]), weights[2 * unit]);
                lines[1] = ADD_TAP(lines[1], WIDEN(values[1]), weights[2 * unit + 1]);
            }
            sums[0] = ADD_ROW(sums[0], lines[0], rows[i].weight);
            sums[1] = ADD_ROW(sums[1], lines[1], rows[i].weight);
        }
        TALLY_RESULTS(UNCLIPPED(sums[0]), LANES < length - first);
        TALLY_RESULTS(UNCLIPPED(sums[1]), LANES < length - first - 8);
        store_unit(FINISH(sums[0]), FINISH(sums[1]), out + first, length - first);
    }
}

__kernel void resize_shuffled(const __global IN* restrict in, __global OUT* restrict out, Tile source,
                              Tile target, const __global Tap* restrict rows,
                              const __global Sum* restrict weights, int taps_down, int taps_across,
                              const __global Term* restrict terms, Shuffles shuffles COUNTERS_PARAMETER) {
    const index_t top = input_row(source, target, 0);
    const index_t pitch = source.stride.h;
    rows += (index_t)output_y(target) * TAPS_DOWN;
    out += (index_t)get_global_id(1) * target.stride.h;
    int lowest = 0;
    for (int i = 0; i < TAPS_DOWN; ++i) {
        lowest = max(lowest, rows[i].index);
    }
    DECLARE_TALLIES;
    WITH_KNOWN(shuffles, (long)(top + lowest * pitch) * BYTES(IN),
               resize_row(in, out, target.stride.h, top, pitch, rows, weights, taps_down, taps_across, terms,
                          known, tallies));
    SUBMIT_TALLIES;
}
