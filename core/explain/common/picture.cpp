#include "core/explain/common/picture.h"

#include <algorithm>

#include "core/tensor/element.h"

namespace tl {

Plane Plane::transposed() const {
    // Columns are written a few at a time, so that both planes stay in the cache.
    constexpr int kBand = 32;
    Plane result = filled(width, height, 0);
    for (int top = 0; top < height; top += kBand) {
        for (int x = 0; x < width; ++x) {
            for (int y = top; y < std::min(height, top + kBand); ++y) {
                result.at(x, y) = at(y, x);
            }
        }
    }
    return result;
}

Plane Plane::picked(std::span<const int> rows, std::span<const int> columns) const {
    Plane result{static_cast<int>(rows.size()), static_cast<int>(columns.size())};
    for (const int y : rows) {
        for (const int x : columns) {
            result.values.push_back(at(y, x));
        }
    }
    return result;
}

Picture pictureOf(const Tensor& tensor) {
    const TensorDesc& desc = tensor.desc();
    const Dims strides = desc.strides();
    Picture picture(desc.size.c,
                    Plane::filled(static_cast<int>(desc.size.h), static_cast<int>(desc.size.w), 0));
    for (int c = 0; c < desc.size.c; ++c) {
        for (int y = 0; y < desc.size.h; ++y) {
            std::int64_t index = Dims{0, c, y, 0}.dot(strides);
            for (float& value : picture[c].row(y)) {
                const double stored = loadElement(desc.dtype, tensor.bytes().data(), index);
                value = std::isfinite(stored) ? static_cast<float>(stored) : NAN;
                index += strides.w;
            }
        }
    }
    return picture;
}

Plane mixOf(const Picture& picture, std::span<const double> weights) {
    Plane mix = Plane::filled(picture[0].height, picture[0].width, 0);
    for (std::size_t c = 0; c < weights.size(); ++c) {
        if (const auto weight = static_cast<float>(weights[c]); weight != 0) {
            std::ranges::transform(mix.values, picture[c].values, mix.values.begin(),
                                   [=](float sum, float value) { return sum + weight * value; });
        }
    }
    return mix;
}

Interval rangeOfKnown(std::span<const float> values) {
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (const float value : values) {
        range.low = value < range.low ? value : range.low;
        range.high = value > range.high ? value : range.high;
    }
    return range;
}

double deviationOfKnown(std::span<const float> values) {
    const auto first = std::ranges::find_if(values, isKnown);
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const float value : values) {
        if (isKnown(value)) {
            const double distance = static_cast<double>(value) - *first;
            ++count;
            sum += distance;
            squares += distance * distance;
        }
    }
    return count > 0 ? std::sqrt(std::max(0.0, squares - sum * sum / count) / count) : 0;
}

float quantileOf(std::vector<float>& values, double share) {
    if (values.empty()) {
        return 0;
    }
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

std::vector<int> spreadIndices(int count, int most) {
    std::vector<int> indices(std::min(count, most));
    for (std::int64_t i = 1; i < std::ssize(indices); ++i) {
        indices[i] = static_cast<int>(i * (count - 1) / (std::ssize(indices) - 1));
    }
    return indices;
}

std::array<Orientation, 8> Orientation::all() {
    std::array<Orientation, 8> orientations;
    for (unsigned bits = 0; bits < orientations.size(); ++bits) {
        orientations[bits] = {(bits & 4U) != 0, (bits & 2U) != 0, (bits & 1U) != 0};
    }
    return orientations;
}

Plane Orientation::of(const Plane& plane) const {
    Plane result = transposes ? plane.transposed() : plane;
    for (int y = 0; flipsColumns && y < result.height; ++y) {
        std::ranges::reverse(result.row(y));
    }
    for (int y = 0; flipsRows && y < result.height / 2; ++y) {
        std::ranges::swap_ranges(result.row(y), result.row(result.height - 1 - y));
    }
    return result;
}

Picture Orientation::of(const Picture& picture) const {
    Picture result(picture.size());
    std::ranges::transform(picture, result.begin(), [this](const Plane& plane) { return of(plane); });
    return result;
}

Window Orientation::of(const Window& window, const Plane& plane) const {
    const auto flipped = [](const Interval& span, bool flips, int length) {
        return flips ? Interval{length - span.high, length - span.low} : span;
    };
    if (transposes) {
        return {flipped(window.columns, flipsRows, plane.width),
                flipped(window.rows, flipsColumns, plane.height)};
    }
    return {flipped(window.rows, flipsRows, plane.height),
            flipped(window.columns, flipsColumns, plane.width)};
}

}  // namespace tl
