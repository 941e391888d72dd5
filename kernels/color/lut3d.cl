// A 1-D table and then a 3-D one, for per_pixel.cl. Each is a header and then its entries, red fastest.
// A size of 0 means that there is no such table.

typedef struct {
    float4 low;
    // Entries for each unit of the input.
    float4 scale;
    int size, unused[3];
} Table;

// Mesa 22 would drop the indices from a pointer that is cast from `table + 1`.
INLINE const __global float4* entries_of(const __global Table* table) {
    return (const __global float4*)table + sizeof(Table) / sizeof(float4);
}

// For kernels that take no 1-D table: the 3-D one follows the header of the empty one.
INLINE const __global Table* cube_of(const __global float* data) {
    return (const __global Table*)entries_of((const __global Table*)data);
}

// Along one side of a table, the cells that eight values fall into, and how far across them.
typedef struct {
    int8 cell;
    float8 fraction;
} Place;

// A GPU has one instruction for each of these, and a CPU for the comparisons. Both give `b` where `a` is NaN.
#ifdef HAS_PTX
#define larger fmax
#define smaller fmin
#else
INLINE float8 larger(float8 a, float8 b) {
    return a > b ? a : b;
}

INLINE float8 smaller(float8 a, float8 b) {
    return a < b ? a : b;
}
#endif

INLINE Place place_in(int size, float low, float scale, float8 value) {
    const float8 position = smaller(larger((value - low) * scale, (float8)0.0f), (float8)(size - 1));
    Place place;
    place.cell = min(convert_int8(position), (int8)(size - 2));
    place.fraction = position - convert_float8(place.cell);
    return place;
}

INLINE void find_places(Place places[3], const __global Table* table, const float8* colors) {
    places[0] = place_in(table->size, table->low.x, table->scale.x, colors[0]);
    places[1] = place_in(table->size, table->low.y, table->scale.y, colors[1]);
    places[2] = place_in(table->size, table->low.z, table->scale.z, colors[2]);
}

INLINE void shape(const __global Table* table, float8* colors) {
    const __global float* entries = (const __global float*)entries_of(table);
    Place places[3];
    find_places(places, table, colors);
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        const int8 below = 4 * places[c].cell + c;
        const int8 above = below + 4;
        colors[c] = mix(GATHER8(f32, entries, below), GATHER8(f32, entries, above), places[c].fraction);
    }
}

// An entry is loaded whole, so eight pixels are summed as four pairs: 0 and 4, 1 and 5, and so on.
INLINE void add_corner(float8 pairs[4], const __global float4* entries, int8 corner, float8 weight) {
    const uint8 at = as_uint8(corner);
    pairs[0] = MAD((float8)(entries[at.s0], entries[at.s4]), weight.s00004444, pairs[0]);
    pairs[1] = MAD((float8)(entries[at.s1], entries[at.s5]), weight.s11115555, pairs[1]);
    pairs[2] = MAD((float8)(entries[at.s2], entries[at.s6]), weight.s22226666, pairs[2]);
    pairs[3] = MAD((float8)(entries[at.s3], entries[at.s7]), weight.s33337777, pairs[3]);
}

// The entries around eight colours, and their weights.
#define CORNERS (TETRAHEDRAL ? 4 : 8)

INLINE void find_corners(int8 corners[CORNERS], float8 weights[CORNERS], const Place places[3], int size) {
    // A constant 1 would compile to a widening of booleans that Oclgrind gets wrong.
    const int8 red = min(size, 1), green = size, blue = green * green;
    const int8 cell = places[0].cell + places[1].cell * green + places[2].cell * blue;
    const float8 r = places[0].fraction, g = places[1].fraction, b = places[2].fraction;
#if TETRAHEDRAL
    // The path from corner to corner goes along the largest fraction first, and the smallest last.
    const float8 most = larger(r, larger(g, b));
    const float8 least = smaller(r, smaller(g, b));
    const float8 middle = larger(smaller(r, g), smaller(larger(r, g), b));
    const int8 far = cell + red + green + blue;
    corners[0] = cell;
    corners[1] = cell + (r == most ? red : g == most ? green : blue);
    corners[2] = far - (b == least ? blue : g == least ? green : red);
    corners[3] = far;
    weights[0] = 1.0f - most;
    weights[1] = most - middle;
    weights[2] = middle - least;
    weights[3] = least;
#else
#pragma unroll
    for (int i = 0; i < 8; ++i) {
        corners[i] = cell + red * (i & 1) + green * (i >> 1 & 1) + blue * (i >> 2);
        weights[i] = (i & 1 ? r : 1.0f - r) * (i & 2 ? g : 1.0f - g) * (i & 4 ? b : 1.0f - b);
    }
#endif
}

INLINE void interpolate(const __global Table* table, float8* colors) {
    Place places[3];
    find_places(places, table, colors);
    int8 corners[CORNERS];
    float8 weights[CORNERS];
    find_corners(corners, weights, places, table->size);
    float8 pairs[4] = {(float8)0.0f};
#pragma unroll
    for (int i = 0; i < CORNERS; ++i) {
        add_corner(pairs, entries_of(table), corners[i], weights[i]);
    }
    colors[0] = (float8)(pairs[0].s0, pairs[1].s0, pairs[2].s0, pairs[3].s0, pairs[0].s4, pairs[1].s4,
                         pairs[2].s4, pairs[3].s4);
    colors[1] = (float8)(pairs[0].s1, pairs[1].s1, pairs[2].s1, pairs[3].s1, pairs[0].s5, pairs[1].s5,
                         pairs[2].s5, pairs[3].s5);
    colors[2] = (float8)(pairs[0].s2, pairs[1].s2, pairs[2].s2, pairs[3].s2, pairs[0].s6, pairs[1].s6,
                         pairs[2].s6, pairs[3].s6);
}

INLINE void look_up(float8* colors, const __global float* data) {
    const __global Table* shaper = (const __global Table*)data;
    const __global Table* cube = (const __global Table*)(entries_of(shaper) + shaper->size);
    const int8 has_nan = colors[0] != colors[0] || colors[1] != colors[1] || colors[2] != colors[2];
    if (shaper->size > 0) {
        shape(shaper, colors);
    }
    if (cube->size > 0) {
        interpolate(cube, colors);
    }
#pragma unroll
    for (int c = 0; IS_FLOAT && c < 3; ++c) {
        colors[c] = has_nan ? NAN : colors[c];
    }
}
