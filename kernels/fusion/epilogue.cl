// Formulas that a kernel runs on eight neighbouring channels of one pixel, before it stores them. Each step
// is rounded as if it were stored, so the bits are those of separate kernels.
//
// EPILOGUE_BODY  the formulas, from `given` to a return. Where it is not defined, there are none
// OPERAND_PARAMETERS, OPERAND_ARGUMENTS  the further inputs, each after a comma
// OPERAND_PREFETCHES  a call of prefetch_line for each of those that has an element at `place`
// OPERANDS_ALIGNED  whether every call is for eight whole channels, from a multiple of eight
//
// The kernel ends its parameters with EPILOGUE_PARAMETERS, and declares and submits its tallies. A function
// between it and EPILOGUE ends its own with CONTEXT_PARAMETERS, and is passed CONTEXT.

#ifdef EPILOGUE_BODY

typedef struct {
    float values[SCALARS];
} Scalars;

#define EPILOGUE_PARAMETERS OPERAND_PARAMETERS, Scalars scalars COUNTERS_PARAMETER
#define CONTEXT_PARAMETERS , int8 *tallies, Scalars scalars OPERAND_PARAMETERS
#define CONTEXT , tallies, scalars OPERAND_ARGUMENTS
// `place` is the first element's index in the output. Only `count` lanes are wanted, and there may be none.
#define EPILOGUE(given, place, channel, count) run_epilogue(given, place, channel, count CONTEXT)

#define LOAD_OPERAND(type, from)                  \
    (OPERANDS_ALIGNED ? LOAD_ALIGNED8(type)(from) \
     : count >= 8     ? LOAD_ANYWHERE(8, from)    \
                      : GATHER8(type, from, min(LANES, (int8)(count - 1))))
#define READ_OPERAND(number, channel) operand##number
#define SCALAR(number) (float8) scalars.values[number]

INLINE VECTOR(OUT) run_epilogue(VECTOR(OUT) given, index_t place, int channel, int count CONTEXT_PARAMETERS) {
    if (count <= 0) {
        return given;
    }
    const int8 wanted = OPERANDS_ALIGNED ? (int8)-1 : LANES < count;
#if COUNTERS > 0
    add_to_tally(tallies + OVERFLOWED, wanted & is_not_finite(TO_FLOAT8(OUT)(given)));
#endif
    EPILOGUE_BODY
}

#else

#define EPILOGUE_PARAMETERS
#define CONTEXT_PARAMETERS
#define CONTEXT
#define OPERAND_PREFETCHES
#define EPILOGUE(given, place, channel, count) (given)

#endif
