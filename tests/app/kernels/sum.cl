// A reduction in local memory, with one atomic sum for each work-group.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sum(__global const uchar* values, uint count,
                                                                     __local uint* partial,
                                                                     __global uint* total) {
    const uint own = get_local_id(0);
    partial[own] = get_global_id(0) < count ? values[get_global_id(0)] : 0;
    for (uint half_size = GROUP / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < half_size) {
            partial[own] += partial[own + half_size];
        }
    }
    if (own == 0) {
        atomic_add(total, partial[0]);
    }
}
