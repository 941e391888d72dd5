#include "core/explain/geometry/cells.h"

#include <algorithm>
#include <numeric>

namespace tl {
namespace {

constexpr int kLongestTable = 1024;

float dotOf(const std::vector<float>& a, const std::vector<float>& b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

/// Each unknown value takes the one before it in its row, or else the one above it.
Plane withoutGaps(Plane plane) {
    const auto first = std::ranges::find_if(plane.values, isKnown);
    const float fallback = first != plane.values.end() ? *first : 0;
    for (int y = 0; y < plane.height; ++y) {
        for (int x = 0; x < plane.width; ++x) {
            if (!isKnown(plane.at(y, x))) {
                const float before = x > 0 ? plane.at(y, x - 1) : fallback;
                plane.at(y, x) = y > 0 ? plane.at(y - 1, x) : before;
            }
        }
    }
    return plane;
}

/// A place between two lines of the table.
struct TablePlace {
    int line = 0;
    double share = 0;
};

/// Where each cell begins and ends, and how long it is.
struct CellSpan {
    TablePlace first;
    TablePlace end;
    double length = 0;
};

std::vector<CellSpan> cellSpansOf(const Interval& span, int grid, int reduction, int limit) {
    const auto placeOf = [=](double position) {
        const int line = std::min(limit - 1, static_cast<int>(position));
        return TablePlace{line, position - line};
    };
    const double length = span.width() / grid / reduction;
    const double least = std::min(length, 1.0);
    std::vector<CellSpan> spans(grid);
    for (int i = 0; i < grid; ++i) {
        const double start = span.low / reduction + i * length;
        const double first = std::clamp(start, 0.0, limit - least);
        const double end = std::clamp<double>(start + length, least, limit);
        spans[i] = {placeOf(first), placeOf(end), end - first};
    }
    return spans;
}

/// Without their mean and their slope along each axis.
std::vector<float> shapesOf(const Plane& cells) {
    const float middle = static_cast<float>(cells.width - 1) / 2;
    float mean = 0;
    float down = 0;
    float across = 0;
    float squares = 0;
    for (int y = 0; y < cells.height; ++y) {
        for (int x = 0; x < cells.width; ++x) {
            mean += cells.at(y, x);
            down += cells.at(y, x) * (static_cast<float>(y) - middle);
            across += cells.at(y, x) * (static_cast<float>(x) - middle);
            squares += (static_cast<float>(x) - middle) * (static_cast<float>(x) - middle);
        }
    }
    Plane shapes = cells;
    for (int y = 0; y < cells.height; ++y) {
        for (int x = 0; x < cells.width; ++x) {
            shapes.at(y, x) -=
                mean / static_cast<float>(cells.values.size()) +
                (down * (static_cast<float>(y) - middle) + across * (static_cast<float>(x) - middle)) /
                    squares;
        }
    }
    return shapes.values;
}

}  // namespace

SummedArea::SummedArea(const Plane& plane)
    : reduction_(std::min(
          {(std::max(plane.height, plane.width) - 1) / kLongestTable + 1, plane.height, plane.width})),
      height_(plane.height / reduction_),
      width_(plane.width / reduction_),
      sums_(static_cast<std::size_t>(height_ + 1) * (width_ + 1)) {
    const Plane values = withoutGaps(plane);
    // Values of any size and offset then suit the floats that cells are compared in.
    const Interval range = rangeOfKnown(values.values);
    const double scale = range.width() > 0 ? 1 / (range.width() * reduction_ * reduction_) : 0;
    for (int y = 0; y < height_; ++y) {
        const auto below = sums_.begin() + static_cast<std::ptrdiff_t>(y + 1) * (width_ + 1);
        double sum = 0;
        for (int x = 0; x < width_; ++x) {
            for (int dy = 0; dy < reduction_; ++dy) {
                for (int dx = 0; dx < reduction_; ++dx) {
                    sum += scale * (values.at(y * reduction_ + dy, x * reduction_ + dx) - range.low);
                }
            }
            below[x + 1] = sumsAbove(y)[x + 1] + sum;
        }
    }
}

Plane SummedArea::cellsOf(const Window& window, int grid) const {
    const auto sumTo = [this](const TablePlace& y, const TablePlace& x) {
        const auto along = [&](int line) {
            const std::span sums = sumsAbove(line);
            return sums[x.line] + x.share * (sums[x.line + 1] - sums[x.line]);
        };
        const double above = along(y.line);
        return above + y.share * (along(y.line + 1) - above);
    };
    const std::vector<CellSpan> columns = cellSpansOf(window.columns, grid, reduction_, width_);
    Plane cells{grid, grid};
    cells.values.reserve(columns.size() * grid);
    for (const CellSpan& y : cellSpansOf(window.rows, grid, reduction_, height_)) {
        for (const CellSpan& x : columns) {
            const double sum =
                sumTo(y.end, x.end) - sumTo(y.first, x.end) - sumTo(y.end, x.first) + sumTo(y.first, x.first);
            cells.values.push_back(static_cast<float>(sum / (y.length * x.length)));
        }
    }
    return cells;
}

std::vector<float> featuresOf(const Plane& cells, Feature feature) {
    if (feature == Feature::Shapes) {
        return shapesOf(cells);
    }
    std::vector<float> features;
    features.reserve(2 * cells.values.size());
    for (int y = 1; y < cells.height; ++y) {
        for (int x = 1; x < cells.width; ++x) {
            const float down = cells.at(y, x) - cells.at(y - 1, x);
            if (feature == Feature::Gradients) {
                features.insert(features.end(), {down, cells.at(y, x) - cells.at(y, x - 1)});
            } else {
                // A long straight edge has none of this, and could be found in any picture.
                features.push_back(down - (cells.at(y, x - 1) - cells.at(y - 1, x - 1)));
            }
        }
    }
    return features;
}

Signature::Signature(const Picture& cells, Feature feature) : feature_(feature) {
    for (const Plane& plane : cells) {
        std::vector<float> features = featuresOf(plane, feature);
        const float whole = dotOf(features, features);
        for (const std::vector<float>& earlier : basis_) {
            const float along = dotOf(features, earlier);
            std::ranges::transform(features, earlier, features.begin(),
                                   [=](float own, float other) { return own - along * other; });
        }
        // What little sets a channel apart from the others would only be noise.
        if (const float rest = dotOf(features, features); rest > 1e-3F * whole) {
            std::ranges::transform(features, features.begin(),
                                   [=](float own) { return own / std::sqrt(rest); });
            basis_.push_back(std::move(features));
        }
    }
}

double Signature::likenessTo(const Plane& cells) const {
    const std::vector<float> features = featuresOf(cells, feature_);
    double explained = 0;
    for (const std::vector<float>& direction : basis_) {
        explained += std::pow(dotOf(features, direction), 2);
    }
    return explained / (dotOf(features, features) + 1e-9);
}

}  // namespace tl
