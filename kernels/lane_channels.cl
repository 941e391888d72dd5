// For kernels that know the channel of each lane.
INLINE uint8 per_channel(const CONSTANTS uint* values, int8 channels) {
    return CHANNELS == 1 ? (uint8)values[0] : GATHER8(u32, values, channels);
}
