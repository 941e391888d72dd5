// Hopper's warpgroup matrix product (wgmma), and the barriers and copies that feed it, as inline PTX.
// A warpgroup is four warps. This file follows tensor_cores.cl.
//
// PRODUCT_WIDTH  the columns of one product: a multiple of 8, up to 256
// SUM_PLACES     "%3, %4, ...": the places of a work-item's sums among the instruction's operands
// SUM_OPERANDS   "+f"(sums[0]), "+f"(sums[1]), ...
// TRANSPOSES     for each of a product's two matrices, 1 where it is described by transposed_matrix_at

#ifndef TRANSPOSES
#define TRANSPOSES "0, 0"
#endif

#ifdef PROBES_WGMMA
#define PRODUCT_WIDTH 8
#define SUM_PLACES "%3, %4, %5, %6"
#define SUM_OPERANDS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
#endif

// The driver builds source for a target that rejects wgmma. An instruction with this prefix passes through
// that build as a comment, and the program cache then uncomments it and builds the PTX for sm_90a.
#define SM_90A "//sm_90a "

#define TEXT_EXPANDED(x) #x
#define TEXT(x) TEXT_EXPANDED(x)

#define WARPGROUP 128
#define SUMS (64 * PRODUCT_WIDTH / WARPGROUP)

// Describes a matrix in local memory whose rows are lines, laid out as by place_in_lines. The hardware takes
// the swizzle from the address, so a matrix may start at any line of a buffer that is aligned to 1024 bytes.
INLINE ulong matrix_at(uint address) {
    const ulong swizzle_128_bytes = 1UL << 62;
    const ulong eight_rows_apart = (8UL * LINE_BYTES / 16) << 32;
    return swizzle_128_bytes | eight_rows_apart | address / 16;
}

// The same for a matrix whose columns are lines. Each 64 of its rows are a panel of their own.
INLINE ulong transposed_matrix_at(uint address, uint panel_bytes) {
    return matrix_at(address) | panel_bytes / 16 << 16;
}

// Describes a matrix without a swizzle, in which each eight rows have a piece of 8 halves side by side.
// Distances are in bytes, and pieces may overlap.
INLINE ulong plain_matrix_at(uint address, uint to_second_piece, uint to_next_eight_rows) {
    return (ulong)(to_next_eight_rows / 16) << 32 | to_second_piece / 16 << 16 | address / 16;
}

// Starts sums (64 × PRODUCT_WIDTH) += a (64 × 16) · bᵀ, on halves. Without `adds`, it overwrites the sums.
// Each warp has 16 rows, and holds each 8 columns of them in four sums, as multiply_add does.
INLINE void start_product(float* sums, ulong a, ulong b, uint adds) {
    asm volatile(SM_90A "{ .reg .pred adds; setp.ne.u32 adds, %2, 0; "
                        "wgmma.mma_async.sync.aligned.m64n" TEXT(PRODUCT_WIDTH) "k16.f32.f16.f16 "
                        "{" SUM_PLACES "}, %0, %1, adds, 1, 1, " TRANSPOSES "; }\n"
                 : "+l"(a), "+l"(b), "+r"(adds), SUM_OPERANDS);
}

INLINE void open_batch_of_products(void) {
    asm volatile(SM_90A "wgmma.fence.sync.aligned;\n" ::: "memory");
}

INLINE void close_batch_of_products(void) {
    asm volatile(SM_90A "wgmma.commit_group.sync.aligned;\n" ::: "memory");
}

INLINE void await_earlier_products(void) {
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned 1;\n" ::: "memory");
}

// The sums are operands so that the compiler does not read them before the wait.
INLINE void await_all_products(float* sums) {
    asm volatile(SM_90A "wgmma.wait_group.sync.aligned 0;\n" : SUM_OPERANDS::"memory");
}

// Lets later products see what start_copy wrote, which reaches local memory by another path.
INLINE void show_copies_to_products(void) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A barrier for one warpgroup. Barrier 0 is the work-group's.
INLINE void warpgroup_barrier(uint warpgroup) {
    asm volatile("bar.sync %0, 128;" ::"r"(warpgroup + 1) : "memory");
}

// Stores four 8×8 blocks of halves. Each eight work-items give the addresses of a block's rows.
INLINE void store_matrix(uint address, uint4 blocks) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address),
                 "r"(blocks.s0), "r"(blocks.s1), "r"(blocks.s2), "r"(blocks.s3)
                 : "memory");
}

// Stores four 8×8 blocks of halves transposed. Each eight work-items give the addresses of a block's columns.
INLINE void store_transposed_matrix(uint address, uint4 blocks) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address),
                 "r"(blocks.s0), "r"(blocks.s1), "r"(blocks.s2), "r"(blocks.s3)
                 : "memory");
}

// The `value` of work-item number `which` among each eight neighbours.
INLINE int share_among_eight(int value, int which) {
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 0x181f, 0xffffffff;" : "+r"(value) : "r"(which));
    return value;
}

// Tells the assembler that a warp agrees on `value`, so that what follows from it stays in uniform registers.
INLINE uint uniform_in_warp(uint value) {
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 0x1f, 0xffffffff;" : "+r"(value));
    return value;
}

// An mbarrier is 8 bytes of local memory. It ends a phase whenever it has had its number of arrivals.
INLINE void init_mbarrier(uint mbarrier, uint arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(mbarrier), "r"(arrivals) : "memory");
}

INLINE void arrive(uint mbarrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(mbarrier) : "memory");
}

// Arrives once all that this work-item gave to start_copy has come.
INLINE void arrive_after_copies(uint mbarrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(mbarrier) : "memory");
}

// Starts to copy 16 or 8 bytes from `halves[index]` on, or zeros where the index is negative. start_copy
// takes far more instructions for that, and a loading warp is limited by their number.
INLINE void start_indexed_copy(uint to, const __global ushort* halves, int index, int bytes) {
#define INDEXED_COPY(cache, size)                                                          \
    asm volatile(                                                                          \
        "{ .reg .pred is_zero; .reg .b64 from;\n"                                          \
        "setp.lt.s32 is_zero, %2, 0; mad.wide.s32 from, %2, 2, %1;\n"                      \
        "cp.async." #cache ".shared.global [%0], [from], " #size ", is_zero; }" ::"r"(to), \
        "l"((ulong)halves), "r"(index)                                                     \
        : "memory")
    if (bytes == 16) {
        INDEXED_COPY(cg, 16);
    } else {
        INDEXED_COPY(ca, 8);
    }
}

// Has the copy engine bring `bytes` to local memory. That counts as one arrival, once they have come.
INLINE void start_bulk_copy(uint to, const __global void* from, uint bytes, uint mbarrier) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
        "l"((ulong)from), "r"(bytes), "r"(mbarrier)
        : "memory");
}

// Waits for the end of a phase, even or odd. A new mbarrier counts as having just ended an odd one.
INLINE void await_phase(uint mbarrier, uint parity) {
    asm volatile(
        "{ .reg .pred has_ended;\n"
        "again: mbarrier.try_wait.parity.shared.b64 has_ended, [%0], %1;\n"
        "@!has_ended bra again; }" ::"r"(mbarrier),
        "r"(parity)
        : "memory");
}

// A ring of buffers between loaders and consumers, and one work-item's place in it. Each stage has an
// mbarrier that says that it is full, and after that one that says that it is free.
typedef struct {
    uint buffers, mbarriers;
    uint stages, stage_bytes;
    uint stage, parity;
} Ring;

INLINE uint buffer_of(Ring ring) {
    return ring.buffers + ring.stage * ring.stage_bytes;
}

INLINE uint full_mbarrier(Ring ring) {
    return ring.mbarriers + 16 * ring.stage;
}

INLINE uint free_mbarrier(Ring ring) {
    return full_mbarrier(ring) + 8;
}

// For one work-item to call. A barrier must follow.
INLINE void init_ring(Ring ring, uint loaders, uint consumers) {
#pragma unroll
    for (ring.stage = 0; ring.stage < ring.stages; ++ring.stage) {
        init_mbarrier(full_mbarrier(ring), loaders);
        init_mbarrier(free_mbarrier(ring), consumers);
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

INLINE void await_full(Ring ring) {
    await_phase(full_mbarrier(ring), ring.parity);
}

INLINE void await_free(Ring ring) {
    await_phase(free_mbarrier(ring), ring.parity ^ 1);
}

// Each consuming warp arrives once.
INLINE void release(uint mbarrier) {
    if (get_local_id(0) % 32 == 0) {
        arrive(mbarrier);
    }
}

INLINE void advance(Ring* ring) {
    if (++ring->stage == ring->stages) {
        ring->stage = 0;
        ring->parity ^= 1;
    }
}

#ifdef PROBES_WGMMA
__kernel void probe(__global float* out) {
    float sums[SUMS] = {0.0f};
    open_batch_of_products();
    start_product(sums, matrix_at(0), matrix_at(0), false);
    close_batch_of_products();
    await_all_products(sums);
    *out = sums[0];
}
#endif
