// Declares the constants of per-element steps: a copy in local memory where LOCAL_WORDS says how long it is.
#if LOCAL_WORDS > 0
#define CONSTANTS __local
#define STAGE_CONSTANTS(name, all)                                                       \
    __local uint name[LOCAL_WORDS];                                                      \
    for (int i = get_local_id(1) * get_local_size(0) + get_local_id(0); i < LOCAL_WORDS; \
         i += get_local_size(0) * get_local_size(1)) {                                   \
        name[i] = (all)[i];                                                              \
    }                                                                                    \
    barrier(CLK_LOCAL_MEM_FENCE)
#else
#define CONSTANTS __global
#define STAGE_CONSTANTS(name, all) const __global uint* name = all
#endif
