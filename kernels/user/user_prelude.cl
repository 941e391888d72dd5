// What a kernel of the user's gets, before its own text.
//
// IN, OUT  the element types; f16 is held as its bits
// TO_FLOAT(IN)(element) and FROM_FLOAT(OUT)(value) convert, rounding to nearest and saturating.

// The element of the input or the output at an image, channel, row and column, whatever the layout.
#define IN_AT(n, c, y, x) in[index_in(source, n, c, y, x)]
#define OUT_AT(n, c, y, x) out[index_in(target, n, c, y, x)]

// The first arguments of the kernel. One float follows for each declared parameter.
#define TENSORS const __global IN *in, __global OUT *out, Tile source, Tile target
