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

INLINE float4 position_in(const __global Table* table, float4 color) {
    const float4 position = (color - table->low) * table->scale;
    return position > 0.0f ? min(position, (float4)(table->size - 1)) : 0.0f;
}

INLINE float4 shape(const __global Table* table, float4 color) {
    const __global float4* entries = entries_of(table);
    const float4 position = position_in(table, color);
    const int4 i = min(convert_int4(position), (int4)(table->size - 2));
    const float4 below = (float4)(entries[i.x].x, entries[i.y].y, entries[i.z].z, 0.0f);
    const float4 above = (float4)(entries[i.x + 1].x, entries[i.y + 1].y, entries[i.z + 1].z, 0.0f);
    return mix(below, above, position - convert_float4(i));
}

INLINE float4 interpolate(const __global Table* table, float4 color) {
    const int size = table->size;
    const float4 position = position_in(table, color);
    const int4 i = min(convert_int4(position), (int4)(size - 2));
    const float4 f = position - convert_float4(i);
    const int red = 1, green = size, blue = size * size;
    const __global float4* cell = entries_of(table) + i.x + i.y * green + i.z * blue;
#if TETRAHEDRAL
    // The path from corner to corner goes along the largest fraction first, and the smallest last.
    const float most = max(f.x, max(f.y, f.z));
    const float least = min(f.x, min(f.y, f.z));
    const float middle = max(min(f.x, f.y), min(max(f.x, f.y), f.z));
    const int first = f.x == most ? red : f.y == most ? green : blue;
    const int last = f.z == least ? blue : f.y == least ? green : red;
    const int far = red + green + blue;
    return cell[0] * (1.0f - most) + cell[first] * (most - middle) + cell[far - last] * (middle - least) +
           cell[far] * least;
#else
    const float4 near = mix(mix(cell[0], cell[red], f.x), mix(cell[green], cell[green + red], f.x), f.y);
    cell += blue;
    return mix(near, mix(mix(cell[0], cell[red], f.x), mix(cell[green], cell[green + red], f.x), f.y), f.z);
#endif
}

INLINE void look_up(float8* colors, const __global float* data) {
    const __global Table* shaper = (const __global Table*)data;
    const __global Table* cube = (const __global Table*)(entries_of(shaper) + shaper->size);
    float values[3 * 8];
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        vstore8(colors[c], c, values);
    }
#pragma unroll
    for (int lane = 0; lane < 8; ++lane) {
        const float4 given = (float4)(values[lane], values[8 + lane], values[16 + lane], 0.0f);
        float4 color = shaper->size > 0 ? shape(shaper, given) : given;
        color = cube->size > 0 ? interpolate(cube, color) : color;
        color = IS_FLOAT && any(isnan(given)) ? (float4)NAN : color;
        values[lane] = color.x;
        values[8 + lane] = color.y;
        values[16 + lane] = color.z;
    }
#pragma unroll
    for (int c = 0; c < 3; ++c) {
        colors[c] = vload8(c, values);
    }
}
