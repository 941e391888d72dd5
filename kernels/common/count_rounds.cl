// Finds out whether a driver ends long loops early. A compiler may not replace a sum of floats by its result.
__kernel void count_rounds(__global float* out, int rounds) {
    float counted = 0.0f;
    for (int i = 0; i < rounds; ++i) {
        counted += 1.0f;
    }
    *out = counted;
}
