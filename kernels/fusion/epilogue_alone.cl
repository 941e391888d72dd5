// Runs an epilogue after a kernel that cannot. A work-item takes eight channels of one pixel. The output's
// pixels have `pitch` channels, and the results start at `first_channel`.

__kernel void epilogue_alone(const __global OUT* restrict in, __global OUT* restrict out, long vectors,
                             int channels, int first_channel, int pitch EPILOGUE_PARAMETERS) {
    DECLARE_TALLIES;
    const index_t index = get_global_id(0);
    const int vectors_each = (channels + 7) / 8;
    const int channel = index % vectors_each * 8;
    const index_t place = index / vectors_each * channels + channel;
    const int count = channels - channel;
    if (index < vectors) {
        store_inside(EPILOGUE(LOAD_OPERAND(OUT, in + place), place, channel, count), OPERANDS_ALIGNED,
                     out + index / vectors_each * pitch + first_channel + channel, 0, count);
    }
    SUBMIT_TALLIES;
}
