// For CPUs: moves elements of any type as rearrange.cl does, through shuffles.cl. A work-item takes
// neighbouring rows, a block of each in turn, so that the block's terms stay in the cache.

#define OUTSIDE -1

typedef struct {
    long first_row, row_count, first_piece;
} Strip;

typedef struct {
    long row_bytes;
    int element_bytes;
    // The bytes from one piece to the next. Where they are fewer than 16, each piece overwrites the rest of
    // the one before.
    int advance;
    int pieces_in_block;
    // Repeated to make a word.
    uint fill;
} Rows;

// A run of pieces. `fills` has the fill value in the places that no term gives, and 0 in the others.
typedef struct {
    const __global Term* terms;
    const __global uchar16* fills;
    int term_count;
    int advance;
} Pieces;

INLINE Pieces skipping(Pieces pieces, long count) {
    pieces.terms += count * pieces.term_count;
    pieces.fills += count;
    return pieces;
}

// Two rows share each term that is read.
INLINE void move_pieces(__global uchar* const* to, const __global uchar* const* from, Pieces pieces,
                        int term_count, int count) {
    for (long i = 0; i < count; ++i) {
        keep_streaming(to[i % 2] + i * pieces.advance, 1);
        keep_streaming(from[i % 2] + pieces.terms[i * term_count].window, 1);
        const uchar16 upper =
            gather_piece(from[0], pieces.terms + i * term_count, term_count) | pieces.fills[i];
        const uchar16 lower =
            gather_piece(from[1], pieces.terms + i * term_count, term_count) | pieces.fills[i];
        STORE_ANYWHERE(16, upper, to[0] + i * pieces.advance);
        STORE_ANYWHERE(16, lower, to[1] + i * pieces.advance);
    }
}

// Writes exactly `bytes` of a row, or of the fill value alone where `from` is null.
static __attribute__((noinline)) void move_singly(__global uchar* to, const __global uchar* from,
                                                  Pieces pieces, uint fill, int bytes) {
    for (int first = 0; first < bytes; first += pieces.advance, pieces = skipping(pieces, 1)) {
        const uchar16 piece = from
                                  ? gather_piece_singly(from, pieces.terms, pieces.term_count) | *pieces.fills
                                  : as_uchar16((uint4)fill);
        if (first + 16 <= bytes) {
            STORE_ANYWHERE(16, piece, to + first);
            continue;
        }
        for (int i = 0; first + i < bytes; ++i) {
            to[first + i] = ((const uchar*)&piece)[i];
        }
    }
}

__kernel void rearrange_shuffled(const __global uchar* restrict in, __global uchar* restrict out,
                                 const __global Strip* restrict strips, const __global long* restrict sources,
                                 Rows rows, const __global uchar16* restrict fills,
                                 const __global Term* restrict terms, Shuffles shuffles) {
    const Strip strip = strips[get_global_id(1)];
    const long last_row = strip.first_row + strip.row_count - 1;
    const long half_count = (strip.row_count + 1) / 2;
    const long block_bytes = rows.pieces_in_block * rows.advance;
    Pieces block = {terms, fills, shuffles.term_count, rows.advance};
    block = skipping(block, strip.first_piece);
    for (long first = 0; first < rows.row_bytes;
         first += block_bytes, block = skipping(block, rows.pieces_in_block)) {
        const int bytes = min(rows.row_bytes - first, block_bytes);
        const int whole_pieces =
            min((rows.row_bytes - first - 16 + rows.advance) / rows.advance, (long)rows.pieces_in_block);
        for (long y = strip.first_row; y < strip.first_row + half_count; ++y) {
            // Each of the two then runs on through memory. Of an odd number, the last is taken twice.
            const long pair[2] = {y, min(y + half_count, last_row)};
            __global uchar* to[2];
            const __global uchar* from[2];
            int count = whole_pieces;
#pragma unroll
            for (int i = 0; i < 2; ++i) {
                to[i] = out + pair[i] * rows.row_bytes + first;
                from[i] = sources[pair[i]] == OUTSIDE ? 0 : in + sources[pair[i]] * rows.element_bytes;
                count = from[i] && from[i] - in <= shuffles.last_safe_row ? count : 0;
            }
            WITH_KNOWN(shuffles, shuffles.last_safe_row,
                       move_pieces(to, from, block, known.term_count, count));
            const int done = count * rows.advance;
            for (int i = 0; i < 2 && done < bytes; ++i) {
                move_singly(to[i] + done, from[i], skipping(block, count), rows.fill, bytes - done);
            }
        }
    }
}
