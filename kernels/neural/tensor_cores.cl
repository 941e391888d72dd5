// NVIDIA's matrix and copy instructions, as inline PTX. A warp is 32 work-items; work-item 4·row + column
// holds the elements of that row, and of the row 8 below it, in columns 2·column and the next.

INLINE uint local_address(const __local void* pointer) {
    return (uint)(size_t)pointer;
}

// Matrices lie in local memory as lines of 64 halves, in pieces of 16 bytes.
#define LINE_BYTES 128

// An XOR swizzle: the pieces of each line are permuted so that the same piece of eight lines lies in
// different banks.
INLINE uint place_in_lines(uint line, uint byte) {
    return line * LINE_BYTES + (byte ^ line % 8 * 16);
}

// sums (16×8) += a (16×16) · b (16×8), on halves with f32 sums.
INLINE float4 multiply_add(uint4 a, uint2 b, float4 sums) {
    float s0 = sums.s0, s1 = sums.s1, s2 = sums.s2, s3 = sums.s3;
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(s0), "+f"(s1), "+f"(s2), "+f"(s3)
        : "r"(a.s0), "r"(a.s1), "r"(a.s2), "r"(a.s3), "r"(b.s0), "r"(b.s1));
    return (float4)(s0, s1, s2, s3);
}

// The `a` above. Work-item i gives the address of the left half of row i, or of the right half of row i - 16.
INLINE uint4 load_matrix(uint address) {
    uint a0, a1, a2, a3;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a0), "=r"(a1), "=r"(a2), "=r"(a3)
                 : "r"(address)
                 : "memory");
    return (uint4)(a0, a1, a2, a3);
}

// The same from local memory that holds the transpose. Each eight work-items give the rows of an 8×8 block.
INLINE uint4 load_transposed_matrix(uint address) {
    uint a0, a1, a2, a3;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a0), "=r"(a1), "=r"(a2), "=r"(a3)
                 : "r"(address)
                 : "memory");
    return (uint4)(a0, a1, a2, a3);
}

// Starts to copy 16 or 8 bytes to local memory; zeros, unless `is_wanted`.
INLINE void start_copy(uint to, const __global void* from, int bytes, bool is_wanted) {
    const int size = is_wanted ? bytes : 0;
    if (bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"((ulong)from), "r"(size)
                     : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(to), "l"((ulong)from), "r"(size)
                     : "memory");
    }
}

INLINE void close_batch_of_copies(void) {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// Keeps the assembler from starting later loads early, which it would do until the registers run out.
INLINE void keep_order(void) {
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

#define AWAIT_ALL_BATCHES_BUT(count) asm volatile("cp.async.wait_group %0;" ::"n"(count) : "memory")

#ifdef PROBED_BYTES
__kernel void probe(__global float4* out, const __global uint4* in) {
    __local uint4 staged[PROBED_BYTES / 16];
    start_copy(local_address(staged + get_global_id(0)), in, 16, true);
    close_batch_of_copies();
    AWAIT_ALL_BATCHES_BUT(0);
    *out = multiply_add(load_matrix(local_address(staged)), staged[in->s0].lo, *out);
}
#endif
