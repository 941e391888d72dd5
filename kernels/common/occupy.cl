// Takes time and leaves the caches alone. Each round waits for the one before.

__kernel void occupy(__global uint* result, int rounds) {
    uint value = rounds;
    for (int i = 0; i < rounds; ++i) {
        value = value * value + 1;
    }
    *result = value;
}
