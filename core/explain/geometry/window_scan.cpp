#include "core/explain/geometry/window_scan.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/devices/common/stop.h"

namespace tl {
namespace {

constexpr int kCells = kScanGrid * kScanGrid;
constexpr std::size_t kDirections = 3;
constexpr std::size_t kOrientations = 8;
/// From one size of window to the next.
constexpr double kShrinking = 0.88;
/// A window moves by this share of itself, which is about half a cell.
constexpr double kStride = 1.0 / 14;

/// For each cell, its weight in each direction of each orientation. The last three lanes are its weights in
/// the mean and the two slopes. One pass over a window's cells then gives all of their dot products.
constexpr std::size_t kLanes = kOrientations * kDirections + 4;
using Lanes = std::array<float, kLanes>;
using LaneWeights = std::array<Lanes, kCells>;

LaneWeights laneWeightsOf(std::span<const Signature> signatures) {
    constexpr float kMiddle = (kScanGrid - 1) / 2.0F;
    const float slopeLength = std::sqrt(kCells * (kCells - 1) / 12.0F);
    LaneWeights weights{};
    for (int cell = 0; cell < kCells; ++cell) {
        for (std::size_t turn = 0; turn < kOrientations; ++turn) {
            const auto& basis = signatures[turn].basis();
            for (std::size_t k = 0; k < std::min(kDirections, basis.size()); ++k) {
                weights[cell][turn * kDirections + k] = basis[k][cell];
            }
        }
        const auto [y, x] = std::div(cell, kScanGrid);
        weights[cell][kLanes - 3] = 1.0F / kScanGrid;
        weights[cell][kLanes - 2] = (static_cast<float>(y) - kMiddle) / slopeLength;
        weights[cell][kLanes - 1] = (static_cast<float>(x) - kMiddle) / slopeLength;
    }
    return weights;
}

/// The table's lines between the cells of a window, and 1 over each cell's length.
struct CellLines {
    std::array<int, kScanGrid + 1> lines{};
    std::array<double, kScanGrid> shares{};
};

std::vector<CellLines> placesAlong(double length, int limit) {
    const int moves = static_cast<int>(std::ceil((limit - length) / (length * kStride)));
    std::vector<CellLines> places(moves + 1);
    for (int move = 0; move <= moves; ++move) {
        auto& [lines, shares] = places[move];
        const double start = (limit - length) * move / std::max(1, moves);
        for (int i = 0; i <= kScanGrid; ++i) {
            lines[i] = static_cast<int>(std::lround(start + length * i / kScanGrid));
        }
        for (int i = 0; i < kScanGrid; ++i) {
            shares[i] = 1.0 / std::max(1, lines[i + 1] - lines[i]);
        }
    }
    return places;
}

std::array<float, kOrientations> likenessesAt(const SummedArea& source, const CellLines& rows,
                                              const CellLines& columns, const LaneWeights& weights) {
    Lanes products{};
    float squares = 0;
    double first = 0;
    for (int y = 0; y < kScanGrid; ++y) {
        const std::span top = source.sumsAbove(rows.lines[y]);
        const std::span bottom = source.sumsAbove(rows.lines[y + 1]);
        double left = bottom[columns.lines[0]] - top[columns.lines[0]];
        for (int x = 0; x < kScanGrid; ++x) {
            const double right = bottom[columns.lines[x + 1]] - top[columns.lines[x + 1]];
            const double mean = (right - left) * rows.shares[y] * columns.shares[x];
            first = x + y == 0 ? mean : first;
            const auto cell = static_cast<float>(mean - first);
            const Lanes& own = weights[y * kScanGrid + x];
            for (std::size_t lane = 0; lane < kLanes; ++lane) {
                products[lane] += cell * own[lane];
            }
            squares += cell * cell;
            left = right;
        }
    }
    std::ranges::transform(products, products.begin(), [](float product) { return product * product; });
    const float shapes =
        1.0001F * squares - products[kLanes - 3] - products[kLanes - 2] - products[kLanes - 1];
    std::array<float, kOrientations> likenesses{};
    for (std::size_t lane = 0; lane < kOrientations * kDirections; ++lane) {
        likenesses[lane / kDirections] += products[lane] / (shapes + 1e-7F);
    }
    return likenesses;
}

/// Heights and widths. Small windows are many, so they must have nearly the dump's proportions.
std::vector<std::pair<double, double>> windowSizesIn(int height, int width, double aspect) {
    const auto ladder = [](int whole) {
        std::vector<double> lengths{static_cast<double>(whole)};
        while (lengths.back() * kShrinking >= std::max(whole / 20.0, 1.5 * kScanGrid)) {
            lengths.push_back(lengths.back() * kShrinking);
        }
        return lengths;
    };
    std::vector<std::pair<double, double>> sizes;
    for (const double h : ladder(height)) {
        for (const double w : ladder(width)) {
            const double stretch =
                std::min(std::abs(std::log(w / h / aspect)), std::abs(std::log(w / h * aspect)));
            const double area = h * w / height / width;
            if (stretch < (area > 0.015 ? 1.1 : 0.07) && area > 0.003) {
                sizes.emplace_back(h, w);
            }
        }
    }
    return sizes;
}

}  // namespace

std::vector<Registration> scanWindows(const SummedArea& source, int height, int width,
                                      std::span<const Signature> signatures, double aspect,
                                      const std::stop_token& stop) {
    const int reduction = source.reduction();
    const LaneWeights weights = laneWeightsOf(signatures);
    const auto sizes = windowSizesIn(height / reduction, width / reduction, aspect);
    const std::array orientations = Orientation::all();
    const auto spanOf = [=](const CellLines& place) {
        return Interval{1.0 * reduction * place.lines.front(), 1.0 * reduction * place.lines.back()};
    };
    std::vector<Registration> found(sizes.size() * kOrientations);
    parallelFor(std::ssize(sizes), [&](std::int64_t size) {
        throwIfStopped(stop);
        const std::vector<CellLines> columnPlaces = placesAlong(sizes[size].second, width / reduction);
        for (const CellLines& rows : placesAlong(sizes[size].first, height / reduction)) {
            for (const CellLines& columns : columnPlaces) {
                const std::array likenesses = likenessesAt(source, rows, columns, weights);
                for (std::size_t turn = 0; turn < kOrientations; ++turn) {
                    if (Registration& best = found[size * kOrientations + turn];
                        likenesses[turn] > best.likeness) {
                        best = {orientations[turn], {spanOf(rows), spanOf(columns)}, likenesses[turn]};
                    }
                }
            }
        }
    });
    std::erase_if(found, [](const Registration& each) { return each.likeness == 0; });
    return found;
}

}  // namespace tl
