// One tensor that strided_loop.cl reads. The host includes this file once for each.
//
// OPERAND    the prefix of its functions' names
// IN         its element type
// LANE_STEP  how far apart the elements of a vector lie: 0 where one value serves all, 1 where they are
//            neighbours, the number of channels where whole pixels are interleaved, and -1 for any other step
// ALIGNED    whether every vector starts at a multiple of eight elements

typedef struct {
    const __global IN* first;
    index_t step, channel_step;
    // Eight interleaved pixels are read once for all of their channels.
    VECTOR(IN) interleaved[LANE_STEP > 1 ? LANE_STEP : 1];
} PASTE(OPERAND, _Pixels);

INLINE PASTE(OPERAND, _Pixels)
    PASTE(OPERAND, _at)(const __global IN* in, Operand operand, Place place, int count) {
    PASTE(OPERAND, _Pixels) pixels;
    pixels.step = LANE_STEP < 0 ? operand.step[0] : LANE_STEP;
    pixels.channel_step = operand.channel_step;
    pixels.first = in + start_of_row(operand, place) + place.index[0] * pixels.step;
    if (LANE_STEP > 1 && count == 8) {
        keep_streaming(pixels.first, 1);
#pragma unroll
        for (int i = 0; i < LANE_STEP; ++i) {
            pixels.interleaved[i] = load_vector(pixels.first + 8 * i, ALIGNED);
        }
    }
    return pixels;
}

INLINE VECTOR(IN) PASTE(OPERAND, _channel)(const PASTE(OPERAND, _Pixels) * pixels, int channel, int count) {
    const __global IN* first = pixels->first + channel * pixels->channel_step;
    if (LANE_STEP == 0) {
        return (VECTOR(IN))(*first);
    }
    if (LANE_STEP < 0 || count < 8) {
        return gather_vector(first, pixels->step, count);
    }
    return LANE_STEP == 1 ? load_vector(first, ALIGNED)
                          : pick8(pixels->interleaved, LANE_STEP, LANES * LANE_STEP + channel);
}
