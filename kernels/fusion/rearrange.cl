// Moves elements as two tables say, with any per-element steps before and after.
//
// The output is rows of `length` elements. An element comes from its row's offset plus its column's, unless
// either is OUTSIDE. A work-item keeps the offsets of eight columns and takes every ROW_STEP-th row, so that
// all of its stores are aligned, whatever the length.
//
// BURST  how many rows are read before the first is used

#define OUTSIDE -1
#define ROW_STEP 8

typedef PASTE(INDEX, 8) Offsets;

// The host orders strips by their source, so that those which share it run together.
typedef struct {
    index_t first_row, row_count, first_column;
} Strip;

__kernel void rearrange(const __global IN* restrict in, __global OUT* restrict out,
                        const __global uint* restrict all_constants, const __global Strip* restrict strips,
                        const __global index_t* restrict rows, const __global index_t* restrict columns,
                        int strip_count, int length, long channel_run, MOVED fill) {
    STAGE_CONSTANTS(constants, all_constants);
    if (get_global_id(1) >= strip_count) {
        return;
    }
    const Strip strip = strips[get_global_id(1)];
    const index_t start = strip.first_row * length;
    rows += strip.first_row;
    columns += strip.first_column;

    for (int first = get_global_id(0) * 8 - start % 8; first < length; first += get_global_size(0) * 8) {
        const int8 places = clamp(first + LANES, (int8)0, (int8)(length - 1));
        Offsets offsets =
            (Offsets)(columns[places.s0], columns[places.s1], columns[places.s2], columns[places.s3],
                      columns[places.s4], columns[places.s5], columns[places.s6], columns[places.s7]);
        const int8 is_outside = convert_int8(offsets == OUTSIDE);
        offsets = FILLS ? max(offsets, (Offsets)0) : offsets;
        const Offsets indices = start + PASTE(convert_, PASTE(INDEX, 8))(places);
        const int8 channels =
            convert_int8((CHANNELS_INNERMOST ? indices : indices / (index_t)channel_run) % CHANNELS);

        for (int burst = 0; burst < strip.row_count; burst += BURST) {
            index_t sources[BURST];
            VECTOR(IN) values[BURST];
#pragma unroll
            for (int i = 0; i < BURST; ++i) {
                sources[i] = rows[min((index_t)burst + i, strip.row_count - 1) * ROW_STEP];
                const __global IN* row = in + (FILLS ? max(sources[i], (index_t)0) : sources[i]);
                values[i] = GATHER8(IN, row, offsets);
            }
#pragma unroll
            for (int i = 0; i < BURST; ++i) {
                const VECTOR(OUT) result = transform(values[i], sources[i] == OUTSIDE ? (int8)-1 : is_outside,
                                                     fill, channels, constants);
                if (burst + i < strip.row_count) {
                    store_inside(result, true, out + start + (index_t)(burst + i) * ROW_STEP * length, first,
                                 length);
                }
            }
        }
    }
}
