// One pass of a tree reduction. It takes [outer, length, inner] to [outer, blocks, inner], in one of three
// ways that each read whole vectors. A block's result does not depend on which others are in the buffer.
//
// IS_FIRST  whether the input is the step's own, and not the partial results of an earlier pass
// IS_LAST   whether the output is the step's own
// ALIGNED, ALIGNED_OUTPUT  whether the vectors that are read, or written, start at multiples of eight
// GROUP     the work-items in a group
// VECTORS   how many vectors of the output one work-item makes

#if IS_FIRST

#define ELEMENT_WORDS 1
typedef Running Chunk;

INLINE VECTOR(IN) fetch(const __global IN* from, int count) {
    return count >= 8 ? load_vector(from, ALIGNED) : gather_vector(from, 1, count);
}
#define START_CHUNK(from, count, index) start_running(fetch(from, count), index, pass)
#define EXTEND_CHUNK(chunk, from, count, index) run_on(chunk, fetch(from, count), index, pass)
#define END_CHUNK settle

#else

#define ELEMENT_WORDS WORDS
typedef Partials Chunk;

INLINE Partials fetch(const __global uint* from, int count, int8 index) {
    Partials partials;
#pragma unroll
    for (int word = 0; word < WORDS; ++word) {
        partials.word[word] = gather_vector(from + word, WORDS, min(count, 8));
    }
    partials.word[WORDS - 1] += WANTS_INDEX ? as_uint8(index) : (uint8)0;
    return partials;
}
#define START_CHUNK(from, count, index) fetch(from, count, index)
#define EXTEND_CHUNK(chunk, from, count, index) merge(chunk, fetch(from, count, index))
#define END_CHUNK(chunk) (chunk)

#endif

INLINE int8 index_of_rows(int8 rows, Pass pass) {
    return ((int)pass.first_row + rows) * (IS_FIRST ? 1 : (int)pass.index_step);
}

// Stores the first `count` lanes as the output's elements from `first` on.
INLINE void store_partials(Partials partials, __global OUT* out, index_t first, int count, Pass pass) {
#if IS_LAST
    store_inside(finish(partials, pass), ALIGNED_OUTPUT, out + first, 0, count);
#else
#pragma unroll
    for (int word = 0; word < WORDS; ++word) {
        uint lanes[8];
        vstore8(partials.word[word], 0, lanes);
#pragma unroll
        for (int lane = 0; lane < 8; ++lane) {
            if (lane < count) {
                out[(first + lane) * WORDS + word] = lanes[lane];
            }
        }
    }
#endif
}

#if COLUMNS

// The lanes are neighbouring columns, and a work-item walks down the rows of one block. A CPU's takes many
// vectors of each row, so that it reads long runs. FEW_ROWS is the length where that is short, and else 0.
// All rows are then under way at once.
INLINE void reduce_strip(const __global IN* in, __global OUT* out, index_t first_result, int top, int rows,
                         int vectors, int count, Pass pass) {
    const index_t pitch = pass.inner * ELEMENT_WORDS;
    Partials totals[VECTORS];
    for (int first = 0; first < rows; first += CHUNK) {
        Chunk chunks[VECTORS];
        for (int i = 0; i < vectors; ++i) {
            chunks[i] = START_CHUNK(in + first * pitch + 8 * i * ELEMENT_WORDS, count,
                                    index_of_rows(top + first, pass));
        }
        const int end = min(first + CHUNK, rows);
#pragma unroll(VECTORS == 1 ? 8 : 1)
        for (int row = first + 1; row < end; ++row) {
            for (int i = 0; i < vectors; ++i) {
                // A strip's rows lie too far apart for a processor to see them coming.
                fetch_ahead(in + (row + 2) * pitch + 8 * i * ELEMENT_WORDS, 1);
                chunks[i] = EXTEND_CHUNK(chunks[i], in + row * pitch + 8 * i * ELEMENT_WORDS, count,
                                         index_of_rows(top + row, pass));
            }
        }
        for (int i = 0; i < vectors; ++i) {
            totals[i] = first == 0 ? END_CHUNK(chunks[i]) : merge(totals[i], END_CHUNK(chunks[i]));
        }
    }
    for (int i = 0; i < vectors; ++i) {
        store_partials(totals[i], out, first_result + 8 * i, count, pass);
    }
}

__kernel void reduce(const __global IN* restrict in, __global OUT* restrict out, Pass pass) {
    const index_t inner = pass.inner;
    const index_t strips = (inner + 8 * VECTORS - 1) / (8 * VECTORS);
    const index_t blocks =
        FEW_ROWS > 0 ? 1 : ((index_t)pass.length + (index_t)pass.depth - 1) / (index_t)pass.depth;
    const index_t block = (index_t)get_global_id(0) / strips;
    const index_t left = (index_t)get_global_id(0) % strips * (8 * VECTORS);
    if (block >= pass.outer * blocks) {
        return;
    }
    const index_t top = block % blocks * (index_t)pass.depth;
    const int rows = FEW_ROWS > 0 ? FEW_ROWS : min(pass.depth, pass.length - top);
    in += ((block / blocks * (index_t)pass.length + top) * inner + left) * ELEMENT_WORDS;
    const int width = min(inner - left, (index_t)(8 * VECTORS));
    if (width >= 8) {
        reduce_strip(in, out, block * inner + left, top, rows, VECTORS == 1 ? 1 : width / 8, 8, pass);
    }
    if (width % 8 > 0) {
        const int done = width / 8 * 8;
        reduce_strip(in + done * ELEMENT_WORDS, out, block * inner + left + done, top, rows, 1, width % 8,
                     pass);
    }
}

#elif defined(PIXELS)

// The lanes are eight pixels, each with PIXELS interleaved values to reduce.
INLINE void reduce_pixels(const __global IN* in, __global OUT* out, index_t first, int count, Pass pass) {
    in += first * PIXELS;
    VECTOR(IN) interleaved[PIXELS];
#pragma unroll
    for (int i = 0; i < PIXELS; ++i) {
        interleaved[i] = count == 8 ? load_vector(in + 8 * i, true) : (VECTOR(IN))0;
    }
    Running running;
#pragma unroll
    for (int i = 0; i < PIXELS; ++i) {
        const VECTOR(IN) values = count == 8 ? pick8(interleaved, PIXELS, LANES * PIXELS + i)
                                             : gather_vector(in + i, PIXELS, count);
        const int8 index = index_of_rows(i, pass);
        running = i == 0 ? start_running(values, index, pass) : run_on(running, values, index, pass);
    }
    store_partials(settle(running), out, first, count, pass);
}

__kernel void reduce(const __global IN* restrict in, __global OUT* restrict out, Pass pass) {
    index_t first = (index_t)get_global_id(0) * (8 * VECTORS);
    const index_t end = min(first + 8 * VECTORS, (index_t)pass.outer);
    for (int i = 0; i < VECTORS && first + 8 <= end; ++i, first += 8) {
        reduce_pixels(in, out, first, 8, pass);
    }
    if (first < end) {
        reduce_pixels(in, out, first, (end - first) % 8, pass);
    }
}

#else

// A block is one run of pixels with INNER interleaved channels, which TEAM work-items share. Each takes eight
// pixels at a time, so a lane always sees the same channel. Lanes are merged by channel at the end, and then
// the team's results in local memory.
#define TURN (TEAM * 8 * INNER)

INLINE Partials only_lanes(Partials partials, int8 is_kept) {
#pragma unroll
    for (int word = 0; word < WORDS; ++word) {
        partials.word[word] = is_kept ? partials.word[word] : nothing().word[word];
    }
    return partials;
}

// Leaves each channel's result in its lane.
INLINE Partials merge_pixels(const Partials* totals) {
    uint lanes[WORDS][8 * INNER];
#pragma unroll
    for (int i = 0; i < WORDS * INNER; ++i) {
        vstore8(totals[i % INNER].word[i / INNER], i % INNER, lanes[i / INNER]);
    }
    Partials merged;
#pragma unroll
    for (int pixel = 0; pixel < 8; ++pixel) {
        const int8 places = pixel * INNER + LANES % INNER;
        Partials one;
#pragma unroll
        for (int word = 0; word < WORDS; ++word) {
            one.word[word] = GATHER8(u32, lanes[word], places);
        }
        merged = pixel == 0 ? one : merge(merged, one);
    }
    return merged;
}

// Leaves the team's result with its first member.
INLINE Partials merge_team(Partials own, int member, __local uint (*shared)[GROUP * INNER]) {
    const int place = get_local_id(0) * INNER;
    for (int apart = TEAM / 2; apart > 0; apart /= 2) {
        if (member >= apart && member < 2 * apart) {
#pragma unroll
            for (int word = 0; word < WORDS; ++word) {
                uint lanes[8];
                vstore8(own.word[word], 0, lanes);
#pragma unroll
                for (int channel = 0; channel < INNER; ++channel) {
                    shared[word][place + channel] = lanes[channel];
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < apart) {
            const int8 places = place + apart * INNER + LANES % INNER;
            Partials other;
#pragma unroll
            for (int word = 0; word < WORDS; ++word) {
                other.word[word] = GATHER8(u32, shared[word], places);
            }
            own = merge(own, other);
        }
    }
    return own;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void reduce(const __global IN* restrict in,
                                                                        __global OUT* restrict out,
                                                                        Pass pass) {
    __local uint shared[WORDS][GROUP * INNER];
    const index_t blocks = ((index_t)pass.length + (index_t)pass.depth - 1) / (index_t)pass.depth;
    const index_t block = get_global_id(0) / TEAM;
    const int member = get_local_id(0) % TEAM;
    const bool exists = block < pass.outer * blocks;
    const index_t top = block % blocks * (index_t)pass.depth;
    const int count = exists ? min(pass.depth, pass.length - top) * INNER : 0;
    in += (block / blocks * (index_t)pass.length + top) * (INNER * ELEMENT_WORDS);

    Partials totals[INNER];
#pragma unroll
    for (int i = 0; i < INNER; ++i) {
        totals[i] = nothing();
    }
    for (int at = member * 8 * INNER; at < count;) {
        // Only a chunk's first turn may be cut short, so the others need no test.
        const int first = at;
        Chunk chunks[INNER];
#pragma unroll
        for (int i = 0; i < INNER; ++i) {
            const int start = at + 8 * i < count ? at + 8 * i : at;
            chunks[i] = START_CHUNK(in + start * ELEMENT_WORDS, count - start,
                                    index_of_rows((int)top + at / INNER + (8 * i + LANES) / INNER, pass));
        }
        const int turns = min(CHUNK, (count - at - 8 * INNER) / TURN + 1);
        at += TURN;
#pragma unroll(INNER* BYTES(IN) == 1 ? 8 : 4)
        for (int turn = 1; turn < turns; ++turn, at += TURN) {
#pragma unroll
            for (int i = 0; i < INNER; ++i) {
                chunks[i] = EXTEND_CHUNK(
                    chunks[i], in + (at + 8 * i) * ELEMENT_WORDS, 8,
                    index_of_rows((int)top + first / INNER + turn * (TEAM * 8) + (8 * i + LANES) / INNER,
                                  pass));
            }
        }
#pragma unroll
        for (int i = 0; i < INNER; ++i) {
            totals[i] = merge(totals[i], only_lanes(END_CHUNK(chunks[i]), first + 8 * i + LANES < count));
        }
    }
    const Partials merged = merge_team(merge_pixels(totals), member, shared);
    if (exists && member == 0) {
        store_partials(merged, out, block * INNER, INNER, pass);
    }
}

#endif
