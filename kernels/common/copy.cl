// The yardstick for memory speed. Each work-item copies VECTORS vectors, which lie a group's width apart.

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void copy(const __global uint4* restrict in,
                                                                      __global uint4* restrict out) {
    const index_t first = (index_t)get_group_id(0) * (GROUP * VECTORS) + (index_t)get_local_id(0);
    for (int i = 0; i < VECTORS; ++i) {
        out[first + i * GROUP] = in[first + i * GROUP];
    }
}
