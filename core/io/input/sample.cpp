#include "core/io/input/sample.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

constexpr int kWidth = 1440;
constexpr int kHeight = 960;
constexpr double kFocalLength = 1.35 * kHeight;

struct Vec {
    double x = 0;
    double y = 0;
    double z = 0;

    Vec operator+(const Vec& other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vec operator-(const Vec& other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
    double dot(const Vec& other) const { return x * other.x + y * other.y + z * other.z; }
    Vec unit() const { return *this * (1 / std::sqrt(dot(*this))); }
};

Vec mix(const Vec& from, const Vec& to, double share) {
    return from + (to - from) * std::clamp(share, 0.0, 1.0);
}

struct Sphere {
    Vec centre;
    double radius;
    Vec color;
    double mirror;
    /// Pale rings around it; 0 for none.
    double stripes = 0;
};

constexpr std::array kSpheres{Sphere{{0.1, 1.25, 7.6}, 1.25, {0.8, 0.8, 0.85}, 0.85},
                              Sphere{{-2.15, 0.8, 6.2}, 0.8, {0.85, 0.06, 0.05}, 0.08},
                              Sphere{{2.2, 0.9, 6.3}, 0.9, {0.02, 0.25, 0.85}, 0.08, 60},
                              Sphere{{0.75, 0.42, 4.7}, 0.42, {0.95, 0.6, 0.02}, 0.1},
                              Sphere{{-0.75, 0.3, 4.5}, 0.3, {0.03, 0.6, 0.22}, 0.1}};
const Vec kSun = Vec{-0.55, 0.65, -0.5}.unit();
constexpr Vec kHorizon{1.0, 0.62, 0.36};

Vec sky(const Vec& direction) {
    const double height = std::max(direction.y, 0.0);
    const Vec color = mix(mix(kHorizon, {0.42, 0.3, 0.55}, height * 5), {0.03, 0.1, 0.38}, height * 2.2);
    const double glare = std::max(0.0, (direction.dot(kSun) - 0.97) / 0.03);
    return color + Vec{9, 8, 7} * (glare * glare * glare);
}

/// 0 in full shadow, 1 in the sun; the edge softens with distance from the sphere that casts it.
double sunlight(const Vec& point) {
    double light = 1;
    for (const Sphere& sphere : kSpheres) {
        const Vec toCentre = sphere.centre - point;
        if (const double along = toCentre.dot(kSun); along > 0) {
            const double miss =
                std::sqrt(std::max(0.0, toCentre.dot(toCentre) - along * along)) - sphere.radius;
            light *= std::clamp(0.5 + miss / (0.18 * along), 0.0, 1.0);
        }
    }
    return light;
}

/// A square wave of -1 and 1, averaged over `width` so that distant tiles fade and do not shimmer.
double squareWave(double position, double width) {
    const auto integral = [](double at) { return std::abs(at - 2 * std::floor(at / 2) - 1); };
    return (integral(position + width / 2) - integral(position - width / 2)) / width;
}

Vec floorColor(const Vec& point, const Vec& direction, double travelled) {
    const double blur = 2 * travelled / kFocalLength / std::max(-direction.y, 0.01);
    const double tile =
        squareWave(1.2 * point.x + 0.7 * point.z, blur) * squareWave(1.2 * point.z - 0.7 * point.x, blur);
    double openSky = 1;
    for (const Sphere& sphere : kSpheres) {
        const double squared = (sphere.centre - point).dot(sphere.centre - point);
        openSky *= 1 - sphere.radius * sphere.radius * sphere.centre.y / (squared * std::sqrt(squared));
    }
    return mix({0.05, 0.05, 0.07}, {0.8, 0.76, 0.7}, 0.5 + tile / 2) *
           (0.35 * openSky + 0.65 * sunlight(point));
}

Vec trace(const Vec& origin, const Vec& direction, double travelled, int bounces) {
    double distance = direction.y < 0 ? -origin.y / direction.y : HUGE_VAL;
    const Sphere* hit = nullptr;
    for (const Sphere& sphere : kSpheres) {
        const Vec toCentre = sphere.centre - origin;
        const double along = toCentre.dot(direction);
        const double inside = along * along - toCentre.dot(toCentre) + sphere.radius * sphere.radius;
        if (along > 0 && inside > 0 && along - std::sqrt(inside) < distance) {
            distance = along - std::sqrt(inside);
            hit = &sphere;
        }
    }
    if (std::isinf(distance)) {
        return sky(direction);
    }
    const Vec point = origin + direction * distance;
    const Vec normal = hit ? (point - hit->centre).unit() : Vec{0, 1, 0};
    Vec color;
    if (hit) {
        const double ring = std::sin(hit->stripes * normal.dot({0.4, 0.9, -0.17}));
        color = mix(hit->color, {0.8, 0.9, 1}, 4 * ring - 2.4) *
                (0.22 + 0.1 * normal.y + 0.8 * std::max(0.0, normal.dot(kSun)) * sunlight(point));
    } else {
        color = floorColor(point, direction, travelled + distance);
    }
    if (bounces > 0) {
        const double grazing = 1 + direction.dot(normal);
        const double mirror = std::lerp(hit ? hit->mirror : 0.08, 0.9,
                                        grazing * grazing * grazing * grazing * grazing * grazing);
        const Vec reflected = direction - normal * (2 * direction.dot(normal));
        color =
            mix(color, trace(point + normal * 1e-6, reflected, travelled + distance, bounces - 1), mirror);
    }
    return mix(color, kHorizon, (distance - 10) / (distance + 40));
}

/// Linear light to 0..1 for a screen. Highlights bend toward white and never clip.
double developed(double light) {
    return std::pow(light / std::sqrt(1 + 0.45 * light * light) / 1.5, 1 / 2.0) * 0.999;
}

}  // namespace

Tensor drawSample() {
    constexpr std::array<std::array<double, 2>, 3> kSubpixels{{{0.17, 0.5}, {0.5, 0.83}, {0.83, 0.17}}};
    const TensorDesc desc = TensorDesc::fromShape(DType::U16, Layout::parse("hwc"), {kHeight, kWidth, 3});
    Bytes bytes(desc.byteCount());
    parallelFor(kHeight, [&](std::int64_t y) {
        for (int x = 0; x < kWidth; ++x) {
            Vec light;
            for (const auto& [across, down] : kSubpixels) {
                const Vec ray{x + across - kWidth / 2.0, 0.4 * kHeight - static_cast<double>(y) - down,
                              kFocalLength};
                light = light + trace({0, 1.55, 0}, ray.unit(), 0, 2) * (1.0 / kSubpixels.size());
            }
            std::int64_t index = (y * kWidth + x) * 3;
            for (const double channel : {light.x, light.y, light.z}) {
                storeElement(DType::U16, bytes.data(), index++, 65535 * developed(channel));
            }
        }
    });
    return {desc, std::move(bytes)};
}

Tensor sampleAsNv12(const Tensor& sample) {
    const TensorDesc desc = TensorDesc::fromShape(DType::U8, Layout::parse("hw"), {kHeight * 3 / 2, kWidth});
    Bytes bytes(desc.byteCount());
    const auto colorAt = [&](std::int64_t y, std::int64_t x) {
        return Vec{sample.at({0, 0, y, x}), sample.at({0, 1, y, x}), sample.at({0, 2, y, x})} * (1.0 / 65535);
    };
    constexpr Vec kLuma{0.299, 0.587, 0.114};
    parallelFor(kHeight / 2, [&](std::int64_t pair) {
        for (int left = 0; left < kWidth; left += 2) {
            Vec mean;
            for (int i = 0; i < 4; ++i) {
                const std::int64_t y = 2 * pair + i / 2;
                const Vec color = colorAt(y, left + i % 2);
                storeElement(DType::U8, bytes.data(), y * kWidth + left + i % 2, 16 + 219 * color.dot(kLuma));
                mean = mean + color * 0.25;
            }
            const std::int64_t chroma = (kHeight + pair) * kWidth + left;
            storeElement(DType::U8, bytes.data(), chroma,
                         128 + 112 * (mean.z - mean.dot(kLuma)) / (1 - kLuma.z));
            storeElement(DType::U8, bytes.data(), chroma + 1,
                         128 + 112 * (mean.x - mean.dot(kLuma)) / (1 - kLuma.x));
        }
    });
    return {desc, std::move(bytes)};
}

}  // namespace tl
