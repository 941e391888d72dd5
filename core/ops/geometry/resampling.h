#pragma once

#include <cstdint>
#include <vector>

namespace tl {

// Which input samples make each output sample along one axis. The enums are in the order of resize's choices.

enum class Method { Nearest, Linear, Cubic, Lanczos, Area, Box, Hamming, Lanczos4, Adaptive };
enum class Coordinates { HalfPixel, AlignCorners, Asymmetric };
enum class NearestRule { RoundDown, RoundUp, Floor, Ceil };
enum class Edge { Replicate, Renormalize };
enum class Library { Exact, OpenCv, Pillow, Torch };

struct Resampling {
    Method method = Method::Linear;
    Coordinates coordinates = Coordinates::HalfPixel;
    NearestRule nearest = NearestRule::RoundDown;
    double cubicA = 0;
    bool antialiases = false;
    Edge edge = Edge::Replicate;
    Library library = Library::Exact;
    /// Whether either axis grows, which changes what OpenCV means by area.
    bool enlarges = false;
    /// Whether the height is resized before the width, which shows where Pillow rounds between the two.
    bool isHeightFirst = false;

    /// Unless the filter is stretched, the count of taps does not depend on the sizes, and is built in.
    bool hasFixedCount() const { return !antialiases && !averagesAreas(); }
    bool averagesAreas() const { return method == Method::Area || method == Method::Adaptive; }
};

struct Tap {
    std::int32_t index = 0;
    double weight = 0;
};

/// Every output has `count` taps; those that it does not need weigh 0.
struct AxisTaps {
    int count = 1;
    std::vector<Tap> taps;

    static AxisTaps identity(std::int64_t size);
};

std::vector<std::int64_t> nearestIndices(const Resampling& how, std::int64_t in, std::int64_t out);
AxisTaps tapsFor(const Resampling& how, std::int64_t in, std::int64_t out);

}  // namespace tl
