// The loop nest that strided_loop.cl walks, and where each tensor lies in it.
//
// LOOPS     from 1 to 4 loops. Loop 0 is the innermost, and runs along the lanes of a vector
// OPERANDS  how many tensors are read
// SCALARS   how many numbers the body takes

// All in elements.
typedef struct {
    long offset, channel_step;
    long step[4];
} Operand;

typedef struct {
    long length[4];
    long groups_per_turn;
    // The output comes last.
    Operand operands[OPERANDS + 1];
    // The coordinates of the first element.
    Dims origin;
    float scalars[SCALARS];
} Nest;

typedef struct {
    index_t index[4];
} Place;

INLINE index_t start_of_row(Operand operand, Place place) {
    index_t start = operand.offset;
#pragma unroll
    for (int loop = 1; loop < LOOPS; ++loop) {
        start += place.index[loop] * (index_t)operand.step[loop];
    }
    return start;
}

// The eight coordinates along an axis that `loop` walks, or that has length 1 where `loop` is -1.
INLINE int8 coordinates_along(int loop, int origin, Place place, int count) {
    const int first = origin + (loop < 0 ? 0 : place.index[max(loop, 0)]);
    return loop == 0 ? first + min(LANES, (int8)(count - 1)) : (int8)first;
}

INLINE uint8 per_channel(const CONSTANTS uint* values, int8 channels) {
    return CHANNELS == 1 ? (uint8)values[0] : GATHER8(u32, values, channels);
}

// What BODY reads.
#define READ_OPERAND(number, channel) operand##number##_channel(&pixels##number, channel, count)
#define SCALAR(number) (float8) nest->scalars[number]
