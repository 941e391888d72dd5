// Pictures as the measurements see them: a plane of floats for each channel.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"

namespace tl {

/// NaN stands for a value that is missing from a dump, or that says nothing about the picture.
inline bool isKnown(float value) {
    return !std::isnan(value);
}

struct Plane {
    int height = 0;
    int width = 0;
    std::vector<float> values;

    static Plane filled(int height, int width, float value) {
        return {height, width, std::vector(static_cast<std::size_t>(height) * width, value)};
    }

    std::span<float> row(int y) {
        return std::span(values).subspan(static_cast<std::size_t>(y) * width, width);
    }
    std::span<const float> row(int y) const {
        return std::span(values).subspan(static_cast<std::size_t>(y) * width, width);
    }
    float& at(int y, int x) { return row(y)[x]; }
    float at(int y, int x) const { return row(y)[x]; }

    Plane transposed() const;
    Plane picked(std::span<const int> rows, std::span<const int> columns) const;
};

using Picture = std::vector<Plane>;

/// The tensor's first image. Infinities become NaN.
Picture pictureOf(const Tensor& tensor);
/// The weighted sum of the channels.
Plane mixOf(const Picture& picture, std::span<const double> weights);

/// Of the known values. Its low end is above its high end where there are none.
Interval rangeOfKnown(std::span<const float> values);
double deviationOfKnown(std::span<const float> values);
/// It reorders the values. 0 where there are none.
float quantileOf(std::vector<float>& values, double share);
/// At most `most` indices, evenly spread from 0 to `count` − 1.
std::vector<int> spreadIndices(int count, int most);

/// A rectangle in a picture, in which pixel k runs from k to k + 1.
struct Window {
    Interval rows;
    Interval columns;
};

/// One of the eight ways to turn and mirror a picture. The transposition comes before the flips.
struct Orientation {
    bool transposes = false;
    bool flipsRows = false;
    bool flipsColumns = false;

    /// The one that changes nothing is first.
    static std::array<Orientation, 8> all();

    Orientation inverse() const { return transposes ? Orientation{true, flipsColumns, flipsRows} : *this; }
    Plane of(const Plane& plane) const;
    Picture of(const Picture& picture) const;
    /// Where a window of `plane` is once that is oriented.
    Window of(const Window& window, const Plane& plane) const;

    bool operator==(const Orientation&) const = default;
};

}  // namespace tl
