// What the host works out from histograms, between the launch that counts and the one that maps.
// It is C, so that an exported chain runs the very same code.
//
// A plane is one colour of one image, and has `levels` counts. A scale is two floats, as in levels.cl.
// A key orders a type's values, as in order_keys.cl.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

// NOLINTBEGIN(readability-identifier-naming)
#ifdef __cplusplus
extern "C" {
#endif

/// Takes `low` to 0 and `high` to `most`.
void scale_over(double low, double high, double most, float* scale);
/// For a plane whose finite values fill that span. A picture that uses a good part of 0 to 1 keeps that
/// range, so that it has the levels of the integers that it came from.
void scale_of_floats(double low, double high, float* scale);
/// `keys` has each plane's highest key and the complement of its lowest.
void find_scales(const uint32_t* keys, int planes, int float_bits, float* scales);

/// Gives each plane's last level that is background, by Otsu's method or the triangle.
void find_thresholds(const uint32_t* counts, int planes, int levels, int by_triangle, int32_t* thresholds);

/// As OpenCV's equalizeHist: the lowest level that occurs becomes black, and a flat picture stays as it is.
void equalize_planes(const uint32_t* counts, int planes, int levels, uint16_t* tables);

struct PercentileSearch {
    /// As shares of the count.
    double low;
    double high;
    /// How many planes share their percentiles.
    int joined;
    int levels;
    /// 0 for integers, whose key 0 is the value `lowest`.
    int float_bits;
    double lowest;
};

/// Each percentile lies between two values. For each plane and each of those four, this gives the high half
/// of its key, and its rank among the values with that half.
void find_high_keys(struct PercentileSearch search, const uint32_t* high_counts, int planes,
                    uint32_t* places);
/// Gives a plane's two percentiles. `low_counts` is null for a type whose keys have no second half.
void find_percentiles(struct PercentileSearch search, const uint32_t* high_counts, const uint32_t* low_counts,
                      int plane, double* span);
/// The scales that take those to 0 and 1.
void find_stretches(struct PercentileSearch search, const uint32_t* high_counts, const uint32_t* low_counts,
                    int planes, float* scales);

#ifdef __cplusplus
}
#endif
// NOLINTEND(readability-identifier-naming)
