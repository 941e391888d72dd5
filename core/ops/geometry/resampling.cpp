#include "core/ops/geometry/resampling.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tl {
namespace {

/// The two lengths of an axis.
struct Scaling {
    double in;
    double out;

    double ratio() const { return in / out; }
    std::int32_t clamped(double index) const {
        return static_cast<std::int32_t>(std::clamp(index, 0.0, in - 1));
    }
};

double positionOf(const Resampling& how, const Scaling& axis, double d) {
    // The libraries that keep a position in f32 round it so.
    const auto stored = [&](double value) {
        return how.library == Library::OpenCv || how.library == Library::Torch ? static_cast<float>(value)
                                                                               : value;
    };
    const double ratio = how.library == Library::Torch ? stored(axis.ratio()) : axis.ratio();
    if (how.coordinates == Coordinates::AlignCorners) {
        return axis.out > 1 ? stored(d * (axis.in - 1) / (axis.out - 1)) : 0;
    }
    if (how.library == Library::Exact) {
        // One division of whole numbers, so that a tie is a tie.
        return how.coordinates == Coordinates::HalfPixel ? ((2 * d + 1) * axis.in - axis.out) / (2 * axis.out)
                                                         : d * axis.in / axis.out;
    }
    return stored(how.coordinates == Coordinates::HalfPixel ? (d + 0.5) * ratio - 0.5 : d * ratio);
}

double sinc(double x) {
    if (x == std::trunc(x)) {
        return x == 0 ? 1 : 0;
    }
    return std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// How many samples a filter takes on each side.
int reachOf(Method method) {
    switch (method) {
    case Method::Cubic: return 2;
    case Method::Lanczos: return 3;
    case Method::Lanczos4: return 4;
    default: return 1;
    }
}

double weightAt(const Resampling& how, double distance) {
    const double x = std::abs(distance);
    const double a = how.cubicA;
    const int reach = reachOf(how.method);
    switch (how.method) {
    case Method::Linear: return std::max(0.0, 1 - x);
    case Method::Hamming: return x < 1 ? sinc(x) * (0.54F + 0.46F * std::cos(std::numbers::pi * x)) : 0;
    case Method::Lanczos:
    case Method::Lanczos4: return x < reach ? sinc(x) * sinc(x / reach) : 0;
    default: break;
    }
    if (x < 1) {
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    }
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

std::vector<Tap> filterTaps(const Resampling& how, const Scaling& axis, double d) {
    const double stretch = how.antialiases ? std::max(1.0, axis.ratio()) : 1;
    const double reach = reachOf(how.method) * stretch;
    const double position = positionOf(how, axis, d);
    std::vector<Tap> taps;
    for (auto i = static_cast<std::int64_t>(std::floor(position - reach)) + 1;
         static_cast<double>(i) <= position + reach; ++i) {
        const auto index = static_cast<double>(i);
        if (how.edge == Edge::Replicate || index == axis.clamped(index)) {
            taps.push_back({axis.clamped(index), weightAt(how, (index - position) / stretch)});
        }
    }
    return taps;
}

/// Whether a sample on the box's edge is inside depends on the last bit, so this rounds as Pillow does.
std::vector<Tap> boxTaps(const Resampling& how, const Scaling& axis, double d) {
    const double stretch = how.antialiases ? std::max(1.0, axis.ratio()) : 1;
    const double centre =
        how.coordinates == Coordinates::HalfPixel ? (d + 0.5) * axis.ratio() : positionOf(how, axis, d) + 0.5;
    std::vector<Tap> taps;
    const auto indexAt = [&](double offset) { return static_cast<int>(std::floor(centre + offset + 0.5)); };
    for (int i = indexAt(-stretch / 2); i < indexAt(stretch / 2); ++i) {
        const double distance = (i - centre + 0.5) * (1 / stretch);
        if (distance > -0.5 && distance <= 0.5 && (how.edge == Edge::Replicate || i == axis.clamped(i))) {
            taps.push_back({axis.clamped(i), 1});
        }
    }
    return taps.empty() ? std::vector{Tap{axis.clamped(centre), 1}} : taps;
}

std::vector<Tap> areaTaps(const Resampling& how, const Scaling& axis, double d) {
    if (how.method == Method::Area && how.library == Library::OpenCv && how.enlarges) {
        const double first = std::floor(d * (1 / (axis.out / axis.in)));
        const double beyond = d + 1 - (first + 1) * (axis.out / axis.in);
        const double share = beyond <= 0 ? 0 : beyond - std::floor(beyond);
        return {{axis.clamped(first), 1 - share}, {axis.clamped(first + 1), share}};
    }
    const double start = d * axis.in / axis.out;
    const double end = (d + 1) * axis.in / axis.out;
    std::vector<Tap> taps;
    for (auto i = static_cast<std::int32_t>(start); i < end; ++i) {
        const double share = std::min(end, i + 1.0) - std::max<double>(start, i);
        taps.push_back({axis.clamped(i), how.method == Method::Adaptive ? 1 : share});
    }
    return taps;
}

double nearestTo(double position, NearestRule rule) {
    switch (rule) {
    case NearestRule::RoundDown: return std::ceil(position - 0.5);
    case NearestRule::RoundUp: return std::floor(position + 0.5);
    case NearestRule::Floor: return std::floor(position);
    case NearestRule::Ceil: break;
    }
    return std::ceil(position);
}

}  // namespace

AxisTaps AxisTaps::identity(std::int64_t size) {
    AxisTaps axis;
    for (std::int32_t i = 0; i < size; ++i) {
        axis.taps.push_back({i, 1});
    }
    return axis;
}

std::vector<std::int64_t> nearestIndices(const Resampling& how, std::int64_t in, std::int64_t out) {
    const Scaling axis{static_cast<double>(in), static_cast<double>(out)};
    std::vector<std::int64_t> indices;
    double running = axis.ratio() / 2;
    for (std::int64_t i = 0; i < out; ++i, running += axis.ratio()) {
        const auto d = static_cast<double>(i);
        switch (how.library) {
        case Library::Exact:
            indices.push_back(axis.clamped(nearestTo(positionOf(how, axis, d), how.nearest)));
            break;
        case Library::OpenCv: indices.push_back(axis.clamped(d * (1 / (axis.out / axis.in)))); break;
        case Library::Pillow: indices.push_back(axis.clamped(running)); break;
        case Library::Torch:
            indices.push_back(axis.clamped(static_cast<float>(d) * static_cast<float>(axis.ratio())));
            break;
        }
    }
    return indices;
}

AxisTaps tapsFor(const Resampling& how, std::int64_t in, std::int64_t out) {
    const Scaling axis{static_cast<double>(in), static_cast<double>(out)};
    const auto tapsOf = [&](std::int64_t d) {
        const auto ofFilter = how.method == Method::Box ? boxTaps : filterTaps;
        return (how.averagesAreas() ? areaTaps : ofFilter)(how, axis, static_cast<double>(d));
    };
    // The taps are worked out twice, since those of a long axis are too many to hold twice.
    AxisTaps result{how.hasFixedCount() ? 2 * reachOf(how.method) : 1};
    for (std::int64_t d = 0; d < out && !how.hasFixedCount(); ++d) {
        result.count = std::max(result.count, static_cast<int>(tapsOf(d).size()));
    }
    result.taps.reserve(out * result.count);
    for (std::int64_t d = 0; d < out; ++d) {
        std::vector<Tap> taps = tapsOf(d);
        double sum = 0;
        for (const Tap& tap : taps) {
            sum += tap.weight;
        }
        taps.resize(result.count, {taps.back().index, 0});
        for (const Tap& tap : taps) {
            result.taps.push_back({tap.index, tap.weight / sum});
        }
    }
    return result;
}

}  // namespace tl
