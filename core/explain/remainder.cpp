#include "core/explain/remainder.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/explain/common/picture.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

/// The share of the squared difference that a place must hold to be named.
constexpr double kMost = 0.9;

/// The squared differences, as shares of their sum, added up in several ways.
struct Energy {
    std::vector<double> channels;
    std::vector<double> rows;
    std::vector<double> columns;
    /// By the distance from the nearest border.
    std::vector<double> rings;
    /// The largest magnitude at each pixel, as a share of the largest of all.
    Plane worst;
    /// The differences that are more than a thousandth of the largest.
    std::int64_t count = 0;

    Energy(const Tensor& differences, double largest) {
        const Dims& size = differences.desc().size;
        channels.resize(size.c);
        rows.resize(size.h);
        columns.resize(size.w);
        rings.resize(std::min(size.h, size.w));
        worst = Plane::filled(static_cast<int>(size.h), static_cast<int>(size.w), 0);
        double total = 0;
        for (std::int64_t i = 0; i < size.product(); ++i) {
            const double value = differences.at(i);
            const double share = std::isfinite(value) ? std::abs(value) / largest : 1;
            const Dims at = differences.desc().positionOf(i);
            const std::int64_t ring = std::min({at.h, at.w, size.h - 1 - at.h, size.w - 1 - at.w});
            for (double* sum : {&channels[at.c], &rows[at.h], &columns[at.w], &rings[ring], &total}) {
                *sum += share * share;
            }
            float& pixel = worst.values[at.h * size.w + at.w];
            pixel = std::max(pixel, static_cast<float>(share));
            count += share > 1e-3 ? 1 : 0;
        }
        for (std::vector<double>* sums : {&channels, &rows, &columns, &rings}) {
            std::ranges::transform(*sums, sums->begin(), [=](double sum) { return sum / total; });
        }
    }
};

/// The shortest run of lines that holds most of the difference, and nearly all where that is not much longer.
struct Band {
    int first = 0;
    int end = 0;
    double share = 0;

    static Band holding(const std::vector<double>& shares, double wanted) {
        Band best{0, static_cast<int>(shares.size()), 1};
        for (Band band; band.end < std::ssize(shares);) {
            band.share += shares[band.end++];
            while (band.first < band.end && band.share - shares[band.first] >= wanted) {
                band.share -= shares[band.first++];
            }
            best = band.share >= wanted && band.length() < best.length() ? band : best;
        }
        return best;
    }
    static Band of(const std::vector<double>& shares) {
        const Band all = holding(shares, 0.9999);
        return all.length() * 2L <= std::ssize(shares) ? all : holding(shares, kMost);
    }

    int length() const { return end - first; }
    const char* adverb() const { return share > 0.999 ? "only" : "mostly"; }
};

std::string linesText(const Band& band, std::int64_t whole, std::string_view noun) {
    const std::string lines =
        band.length() == 1 ? std::string(noun) : fmt::format("{} {}s", band.length(), noun);
    if (band.first == 0 || band.end == whole) {
        return fmt::format("the {} {}", band.first == 0 ? "first" : "last", lines);
    }
    return band.length() == 1 ? fmt::format("{} {}", noun, band.first)
                              : fmt::format("{}s {} to {}", noun, band.first, band.end - 1);
}

std::string placeOf(const Energy& energy) {
    const Band rows = Band::of(energy.rows);
    const Band columns = Band::of(energy.columns);
    const bool hasFewRows = rows.length() * 3L <= std::ssize(energy.rows);
    const bool hasFewColumns = columns.length() * 3L <= std::ssize(energy.columns);
    const std::string rowText = linesText(rows, std::ssize(energy.rows), "row");
    const std::string columnText = linesText(columns, std::ssize(energy.columns), "column");
    if (hasFewRows && hasFewColumns) {
        return fmt::format("{} in {} of {}", (rows.share < columns.share ? rows : columns).adverb(), rowText,
                           columnText);
    }
    if (hasFewRows || hasFewColumns) {
        return fmt::format("{} in {}", (hasFewRows ? rows : columns).adverb(),
                           hasFewRows ? rowText : columnText);
    }
    for (const double wanted : {0.9999, kMost}) {
        if (const Band rings = Band::holding(energy.rings, wanted);
            rings.first == 0 && rings.end * 10L <= std::ssize(energy.rings)) {
            return fmt::format("{} at the borders, within {} pixel{}", rings.adverb(), rings.end,
                               rings.end == 1 ? "" : "s");
        }
    }
    return "";
}

/// Whether the fifth of the pixels that has the steepest slopes holds most of the difference.
bool liesOnEdges(const Energy& energy, const Tensor& result) {
    std::vector<std::pair<float, double>> pixels;
    const Picture picture = pictureOf(result);
    for (int y = 1; y + 1 < energy.worst.height; ++y) {
        for (int x = 1; x + 1 < energy.worst.width; ++x) {
            float slope = 0;
            for (const Plane& plane : picture) {
                for (const float other :
                     {plane.at(y - 1, x), plane.at(y + 1, x), plane.at(y, x - 1), plane.at(y, x + 1)}) {
                    slope += isKnown(other - plane.at(y, x)) ? std::abs(other - plane.at(y, x)) : 0;
                }
            }
            pixels.emplace_back(slope, std::pow(energy.worst.at(y, x), 2));
        }
    }
    const auto steepest = pixels.end() - std::ssize(pixels) / 5;
    std::ranges::nth_element(pixels, steepest);
    const auto add = [](double sum, const auto& pixel) { return sum + pixel.second; };
    return std::accumulate(steepest, pixels.end(), 0.0, add) >
           1.2 * std::accumulate(pixels.begin(), steepest, 0.0, add);
}

/// Whether no value is further off than a few roundings to half would take it.
bool isHalfRounding(const Tensor& result, const Tensor& differences, double largest) {
    const double magnitude = extentOf(result).magnitude;
    return isFloat(result.desc().dtype) && largest > 0x1p-14 * magnitude && largest < 0x1p-9 * magnitude &&
           extentOf(differences).nonFinite == 0;
}

}  // namespace

Remainder Remainder::between(const Tensor& result, const Operand& expected) {
    const Tensor differences = signedDifference(result, expected);
    const Statistics all = summarize(differences, differences.desc().whole()).total();
    const Energy energy(differences, all.magnitude() > 0 ? all.magnitude() : 1);
    std::vector<std::string> parts;
    if (all.nans > 0) {
        parts.push_back(fmt::format("in {} values that are not finite on one side", all.nans));
    }
    if (isHalfRounding(result, differences, all.magnitude())) {
        parts.emplace_back("at the size of f16 rounding");
    }
    if (const Band channel = Band::holding(energy.channels, kMost);
        channel.length() == 1 && energy.channels.size() > 1) {
        parts.push_back(fmt::format("{} in channel {}", channel.adverb(), channel.first));
    }
    if (const std::string place = placeOf(energy); !place.empty()) {
        parts.push_back(place);
    } else if (energy.count * 200 < differences.desc().elementCount()) {
        parts.push_back(fmt::format("in {} scattered values", energy.count));
    } else if (liesOnEdges(energy, result)) {
        parts.emplace_back("mostly on edges, as from another filter or a small shift");
    } else if (std::abs(all.mean) > 2 * all.deviation()) {
        parts.push_back(fmt::format("an offset of about {:.3g} everywhere", all.mean));
    } else {
        parts.emplace_back("spread over the whole picture");
    }
    std::vector<double> grays(energy.worst.values.size());
    std::ranges::transform(energy.worst.values, grays.begin(), [](float share) { return 255.0 * share; });
    return {fmt::format("{}", fmt::join(parts, ", ")),
            Tensor::fromValues({.size = {1, 1, energy.worst.height, energy.worst.width}}, grays)};
}

}  // namespace tl
