#include "histograms.h"

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

enum { NEIGHBOURS = 4 };

static double float_of_key(uint32_t key, int float_bits) {
    const uint32_t sign = 1U << (float_bits - 1);
    const uint32_t bits = (key & sign) != 0 ? key ^ sign : ~key;
    if (float_bits == 32) {
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const int exponent = (int)(bits >> 10 & 31);
    const double size = exponent == 0 ? ldexp(bits & 1023, -24) : ldexp(1024 + (bits & 1023), exponent - 25);
    return (bits & sign) != 0 ? -size : size;
}

void scale_over(double low, double high, double most, float* scale) {
    scale[0] = (float)(low / 2);
    scale[1] = (float)(high > low ? fmin(2 * most / (high - low), FLT_MAX) : FLT_MAX);
}

void scale_of_floats(double low, double high, float* scale) {
    const int uses_unit_range = low >= 0 && high <= 1 && (high - low >= 1.0 / 16 || high <= low);
    scale_over(uses_unit_range ? 0 : low, uses_unit_range ? 1 : high, 65535, scale);
}

void find_scales(const uint32_t* keys, int planes, int float_bits, float* scales) {
    for (int i = 0; i < 2 * planes; i += 2) {
        // No finite value has the key 0.
        scale_of_floats(keys[i] == 0 ? 0 : float_of_key(~keys[i + 1], float_bits),
                        keys[i] == 0 ? 1 : float_of_key(keys[i], float_bits), scales + i);
    }
}

void equalize_planes(const uint32_t* counts, int planes, int levels, uint16_t* tables) {
    for (int plane = 0; plane < planes; ++plane, counts += levels, tables += levels) {
        uint32_t total = 0;
        uint32_t lowest = 0;
        for (int i = 0; i < levels; ++i) {
            total += counts[i];
            lowest = lowest > 0 ? lowest : counts[i];
        }
        const float scale = (float)(levels - 1) / (float)(total - lowest);
        uint32_t sum = 0;
        for (int i = 0; i < levels; ++i) {
            sum += counts[i];
            tables[i] = (uint16_t)(total == lowest ? i : lrintf((float)(sum > 0 ? sum - lowest : 0) * scale));
        }
    }
}

/// The count of `bins` bins from `counts` on, over the planes that share percentiles. One plane's bins follow
/// the last's by `pitch`.
static uint64_t joined_count(struct PercentileSearch search, const uint32_t* counts, size_t pitch, int plane,
                             int bins) {
    uint64_t sum = 0;
    for (int i = 0; i < search.joined; ++i) {
        const uint32_t* own = counts + (size_t)(plane - plane % search.joined + i) * pitch;
        for (int bin = 0; bin < bins; ++bin) {
            sum += own[bin];
        }
    }
    return sum;
}

static uint64_t joined_total(struct PercentileSearch search, const uint32_t* counts, int plane) {
    return joined_count(search, counts, (size_t)search.levels, plane, search.levels);
}

/// Returns the bin that holds the value of that rank, and leaves its rank in there.
static uint32_t bin_of(struct PercentileSearch search, const uint32_t* counts, size_t pitch, int plane,
                       uint64_t* rank) {
    int bin = 0;
    // Runs of bins are passed over first, since a processor adds those up many at a time.
    for (int run = 256; run > 0; run /= 256) {
        for (; bin + run < search.levels; bin += run) {
            const uint64_t count = joined_count(search, counts + bin, pitch, plane, run);
            if (count > *rank) {
                break;
            }
            *rank -= count;
        }
    }
    return (uint32_t)bin;
}

static double position_of(struct PercentileSearch search, int neighbour, uint64_t total) {
    return (neighbour < 2 ? search.low : search.high) * (double)(total > 0 ? total - 1 : 0);
}

static uint64_t rank_of(struct PercentileSearch search, int neighbour, uint64_t total) {
    const uint64_t rank = (uint64_t)position_of(search, neighbour, total);
    return neighbour % 2 == 1 && rank + 1 < total ? rank + 1 : rank;
}

void find_high_keys(struct PercentileSearch search, const uint32_t* high_counts, int planes,
                    uint32_t* places) {
    for (int plane = 0; plane < planes; ++plane) {
        const uint64_t total = joined_total(search, high_counts, plane);
        for (int i = 0; i < NEIGHBOURS; ++i) {
            uint64_t rank = rank_of(search, i, total);
            *places++ = bin_of(search, high_counts, (size_t)search.levels, plane, &rank);
            *places++ = (uint32_t)rank;
        }
    }
}

void find_percentiles(struct PercentileSearch search, const uint32_t* high_counts, const uint32_t* low_counts,
                      int plane, double* span) {
    const size_t levels = (size_t)search.levels;
    const uint64_t total = joined_total(search, high_counts, plane);
    double values[NEIGHBOURS] = {0, 0, 1, 1};
    for (int i = 0; i < NEIGHBOURS && total > 0; ++i) {
        uint64_t rank = rank_of(search, i, total);
        uint32_t key = bin_of(search, high_counts, levels, plane, &rank);
        if (low_counts != NULL) {
            key = key << 16 |
                  bin_of(search, low_counts + (size_t)i * levels, NEIGHBOURS * levels, plane, &rank);
        }
        values[i] = search.float_bits > 0 ? float_of_key(key, search.float_bits) : key + search.lowest;
    }
    for (int i = 0; i < NEIGHBOURS; i += 2) {
        span[i / 2] = values[i] + (values[i + 1] - values[i]) * fmod(position_of(search, i, total), 1);
    }
}

void find_stretches(struct PercentileSearch search, const uint32_t* high_counts, const uint32_t* low_counts,
                    int planes, float* scales) {
    double span[2] = {0, 1};
    for (int plane = 0; plane < planes; ++plane, scales += 2) {
        if (plane % search.joined == 0) {
            find_percentiles(search, high_counts, low_counts, plane, span);
        }
        scale_over(span[0], span[1], 1, scales);
    }
}
