#include "core/io/input/practice_samples.h"

#include <cmath>
#include <functional>

#include "core/base/parallel.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

/// From 0 to 1, and the same for the same numbers on every machine.
double chanceOf(std::int64_t a, std::int64_t b, std::int64_t c = 0) {
    auto bits = static_cast<std::uint64_t>((a * 1'000'003 + b) * 10'007 + c + 1);
    for (int round = 0; round < 3; ++round) {
        bits = (bits ^ bits >> 31U) * 0x9E3779B97F4A7C15;
    }
    return static_cast<double>(bits >> 11U) * 0x1p-53;
}

/// Nearly normal, with a deviation of 1.
double noiseAt(const Dims& at) {
    return 2 * (chanceOf(at.h, at.w, 3 * at.c) + chanceOf(at.h, at.w, 3 * at.c + 1) +
                chanceOf(at.h, at.w, 3 * at.c + 2) - 1.5);
}

Tensor drawn(const TensorDesc& desc, const std::function<double(const Dims&)>& valueAt) {
    Bytes bytes(desc.byteCount());
    const std::int64_t row = desc.elementCount() / desc.size.h;
    parallelFor(desc.size.h, [&](std::int64_t y) {
        for (std::int64_t i = y * row; i < (y + 1) * row; ++i) {
            storeElement(desc.dtype, bytes.data(), i, valueAt(desc.positionOf(i)));
        }
    });
    return {desc, std::move(bytes)};
}

TensorDesc grayPicture(DType type, std::int64_t height, std::int64_t width) {
    return TensorDesc::fromShape(type, Layout::parse("hw"), {height, width});
}

/// Lines of made-up letters, each a few strokes in a box. The page is 600 wide and 800 high.
bool hasInk(double x, double y) {
    const auto line = static_cast<int>(std::floor((y - 70) / 24));
    const auto letter = static_cast<int>(std::floor((x - 60) / 11));
    const double right = line % 7 == 5 ? 15 + 20 * chanceOf(line, 0) : 43;
    if (line < 0 || line > 26 || line % 7 == 6 || letter < 0 || letter > right ||
        chanceOf(line, letter) < 0.17) {
        return false;
    }
    const double across = x - 60 - 11 * letter;
    const double down = y - 70 - 24 * line;
    const auto has = [&](int stroke) { return chanceOf(line, letter, stroke) < 0.6; };
    const bool isStem = (across < 2 && down > (has(1) ? 1 : 6)) || (across > 6 && down > 6 && has(2));
    const bool isBar = (std::abs(down - 7) < 1 && has(3)) || (std::abs(down - 11.5) < 0.8 && !has(4)) ||
                       (down > 15 && has(5));
    return across < 8 && down < 17 && (isStem || isBar);
}

}  // namespace

Tensor drawCells() {
    return drawn(grayPicture(DType::U16, 768, 1024), [](const Dims& at) {
        // Each square of this side may have one nucleus.
        constexpr std::int64_t kSide = 64;
        const auto chance = [&](int which) { return chanceOf(at.h / kSide, at.w / kSide, 100 + which); };
        const double x = static_cast<double>(at.w % kSide) - 20 - 24 * chance(0);
        const double y = static_cast<double>(at.h % kSide) - 20 - 24 * chance(1);
        const double distance =
            std::hypot((x + y * (0.6 * chance(2) - 0.3)) / (8 + 6 * chance(3)), y / (8 + 6 * chance(4)));
        const double nucleus = chance(5) < 0.7 ? (5000 + 3000 * chance(6)) / (1 + std::pow(distance, 14)) : 0;
        const double light =
            3000 + 16000 * std::exp(-std::pow(std::hypot(at.w - 380, at.h - 300) / 520, 2)) + nucleus;
        return light + 1.5 * std::sqrt(light) * noiseAt(at);
    });
}

Tensor drawPage() {
    return drawn(grayPicture(DType::U8, 1000, 900), [](const Dims& at) {
        double brightness = 0;
        for (const auto& [right, below] :
             {std::array{0.25, 0.25}, {0.75, 0.25}, {0.25, 0.75}, {0.75, 0.75}}) {
            const double u = static_cast<double>(at.w) + right - 210;
            const double v = static_cast<double>(at.h) + below - 90;
            const double depth = 1 + 0.00028 * v;
            const double x = (1.1 * u + 0.2 * v) / depth;
            const double y = (1.2 * v - 0.1 * u) / depth;
            const double paper = hasInk(x, y) ? 0.25 : 1;
            brightness += (x >= 0 && x < 600 && y >= 0 && y < 800 ? paper : 0.2) / 4;
        }
        const double shadow = 0.72 + 0.28 * std::tanh(static_cast<double>(1100 - at.w - at.h) / 220);
        return 235 * brightness * shadow + 2 * noiseAt(at);
    });
}

Tensor sampleAsMosaic(const Tensor& sample) {
    return drawn(grayPicture(DType::U16, sample.desc().size.h, sample.desc().size.w), [&](const Dims& at) {
        constexpr std::array kSensitivities{0.5, 0.9, 0.6};
        const std::int64_t color = at.h % 2 + at.w % 2;
        const double light =
            std::pow(sample.at({0, color, at.h, at.w}) / 65535, 2.2) * kSensitivities.at(color);
        return 64 + 959 * light + 0.7 * noiseAt(at);
    });
}

Tensor sampleWithNoise(const Tensor& sample) {
    return drawn(sample.desc(), [&](const Dims& at) { return sample.at(at) + 3500 * noiseAt(at); });
}

}  // namespace tl
