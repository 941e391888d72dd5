// What the kernels share that move elements, with any per-element steps before and after.
//
// MOVED                      the type between the steps
// STEPS_BEFORE, STEPS_AFTER  expressions that take `value` through them, given `channels` and `constants`
// CHANNELS                   how many channels differ; 1 where the steps treat them all alike
// FILLS                      whether any element comes from outside the input

INLINE uint8 per_channel(const CONSTANTS uint* values, int8 channels) {
    return CHANNELS == 1 ? (uint8)values[0] : GATHER8(u32, values, channels);
}

INLINE VECTOR(OUT) transform(VECTOR(IN) gathered, int8 is_outside, MOVED fill, int8 channels,
                             const CONSTANTS uint* constants) {
    VECTOR(MOVED) moved;
    {
        const VECTOR(IN) value = gathered;
        moved = STEPS_BEFORE;
    }
    const VECTOR(MOVED) value = FILLS ? select(moved, (VECTOR(MOVED))fill, MASK8(MOVED)(is_outside)) : moved;
    return STEPS_AFTER;
}
