// Counts the values that a step does not get through whole, for the notes of a run.
//
// COUNTERS        one count for each fault of each fused step, or 0 to count nothing
// COUNTER_COPIES  how many copies of them the work-groups share, so that few wait for the same word
//
// A work-item counts in its own vectors, a lane for each of eight elements, and adds them up once at its end.

#define SATURATED 0
#define NAN_AS_ZERO 1
#define OVERFLOWED 2

#define DECLARE_TALLIES int8 tallies[COUNTERS + 1] = {(int8)0}

#if COUNTERS > 0

#define COUNTERS_PARAMETER , __global uint* restrict counters, int first_counter
#define SUBMIT_TALLIES submit_tallies(tallies, counters + first_counter)

// `faulty` is the result of a comparison, which is -1 where it holds.
INLINE void add_to_tally(int8* tally, int8 faulty) {
    // Subtracting it, or masking it with a constant, would compile to a widening of booleans that Oclgrind
    // gets wrong.
    *tally += faulty & (int8)min((int)get_global_size(0), 1);
}

INLINE void submit_tallies(const int8* tallies, __global uint* counters) {
    counters += (get_group_id(0) + get_group_id(1) + get_group_id(2)) % COUNTER_COPIES * COUNTERS;
#pragma unroll
    for (int i = 0; i < COUNTERS; ++i) {
        const int4 four = tallies[i].lo + tallies[i].hi;
        const uint count = four.s0 + four.s1 + four.s2 + four.s3;
        if (count > 0) {
            atomic_add(counters + i, count);
        }
    }
}

// The results that round to an integer type's values lie from the first of these up to, but not at, the
// second.
#define u8_rounds_from (float2)(-0.5f, 255.5f)
#define s8_rounds_from (float2)(-128.5f, 127.5f)
#define u16_rounds_from (float2)(-0.5f, 65535.5f)
#define s16_rounds_from (float2)(-32768.5f, 32767.5f)
#define u32_rounds_from (float2)(-0.5f, 0x1p32f)
#define s32_rounds_from (float2)(-0x1p31f, 0x1p31f)

// Counts the `wanted` lanes of `results` that the integer type OUT cannot hold.
#define TALLY_RESULTS(results, wanted) tally_results(tallies, results, wanted, PASTE(OUT, _rounds_from))

INLINE void tally_results(int8* tallies, float8 results, int8 wanted, float2 limits) {
    add_to_tally(tallies + SATURATED, wanted & ((results < limits.s0) | (results >= limits.s1)));
    add_to_tally(tallies + NAN_AS_ZERO, wanted & (results != results));
}

#else

#define COUNTERS_PARAMETER
#define SUBMIT_TALLIES
#define TALLY_RESULTS(results, wanted)

#endif
