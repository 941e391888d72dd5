// Stands before a per-element step, and counts the values that the step will not get through whole.
//
// COMPARED          the type of the limits: the input's own if that has 32 bits, else f32
// COUNTS_NAN        1 to count NaN, and 0 to count the values outside the limits
// SKIPS_INFINITIES  whether only finite values count

INLINE VECTOR(IN) STEP(VECTOR(IN) value, uint8 low, uint8 high, int8* tally, int8 wanted) {
#if BYTES(IN) == 4
    const VECTOR(COMPARED) x = value;
#else
    const float8 x = TO_FLOAT8(IN)(value);
#endif
    int8 faulty = COUNTS_NAN ? x != x : (x < FROM_BITS8(COMPARED)(low)) | (x > FROM_BITS8(COMPARED)(high));
#if SKIPS_INFINITIES
    faulty &= fabs(x) < INFINITY;
#endif
    add_to_tally(tally, faulty & wanted);
    return value;
}
