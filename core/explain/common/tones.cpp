#include "core/explain/common/tones.h"

#include <algorithm>
#include <numeric>

#include "core/explain/common/line_sums.h"

namespace tl {
namespace {

constexpr int kMostBins = 40;
constexpr int kLeastInBin = 24;

/// A small symmetric matrix, by rows.
using Covariance = std::vector<std::vector<double>>;

std::vector<double> times(const Covariance& matrix, const std::vector<double>& vector) {
    std::vector<double> result(vector.size());
    std::ranges::transform(matrix, result.begin(), [&](const std::vector<double>& row) {
        return std::inner_product(row.begin(), row.end(), vector.begin(), 0.0);
    });
    return result;
}

double varianceAlong(const Covariance& matrix, const std::vector<double>& weights) {
    return std::inner_product(weights.begin(), weights.end(), times(matrix, weights).begin(), 0.0);
}

/// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
std::vector<double> solved(Covariance matrix, std::vector<double> vector) {
    for (std::size_t k = 0; k < vector.size(); ++k) {
        for (std::size_t i = 0; i < vector.size(); ++i) {
            const double factor = i == k ? 0 : matrix[i][k] / matrix[k][k];
            std::ranges::transform(matrix[i], matrix[k], matrix[i].begin(),
                                   [=](double own, double pivot) { return own - factor * pivot; });
            vector[i] -= factor * vector[k];
        }
    }
    for (std::size_t k = 0; k < vector.size(); ++k) {
        vector[k] /= matrix[k][k];
    }
    return vector;
}

Covariance covarianceOf(const Picture& picture) {
    Covariance matrix(picture.size(), std::vector(picture.size(), 0.0));
    for (std::size_t j = 0; j < picture.size(); ++j) {
        for (std::size_t k = 0; k <= j; ++k) {
            LineSums sums;
            for (std::size_t i = 0; i < picture[j].values.size(); ++i) {
                sums.addIfKnown(picture[j].values[i], picture[k].values[i]);
            }
            matrix[j][k] = matrix[k][j] = sums.covariance();
        }
    }
    return matrix;
}

Plane minus(Plane plane, const Plane& other) {
    std::ranges::transform(plane.values, other.values, plane.values.begin(), std::minus());
    return plane;
}

/// The plane's values where the other's are known.
Plane whereKnown(Plane plane, const Plane& other) {
    std::ranges::transform(plane.values, other.values, plane.values.begin(),
                           [](float own, float mask) { return isKnown(mask) ? own : NAN; });
    return plane;
}

}  // namespace

Tones::Tones(Plane dumped) : dumped_(std::move(dumped)), bins_(dumped_.values.size(), -1) {
    Interval range = rangeOfKnown(dumped_.values);
    const auto counts = [&](float value) { return value > range.low && value < range.high; };
    // A mask or a few classes have little else than their extremes.
    if (std::ranges::count_if(dumped_.values, counts) * 8 < std::ranges::count_if(dumped_.values, isKnown)) {
        range = {-HUGE_VAL, HUGE_VAL};
    }
    std::vector<float> sorted;
    for (const int index : spreadIndices(static_cast<int>(bins_.size()), 4001)) {
        if (counts(dumped_.values[index])) {
            sorted.push_back(dumped_.values[index]);
        }
    }
    std::ranges::sort(sorted);
    const std::size_t count = std::min<std::size_t>(kMostBins, sorted.size() / kLeastInBin);
    for (std::size_t bin = 1; bin < count; ++bin) {
        edges_.push_back(sorted[bin * sorted.size() / count]);
    }
    std::ranges::transform(dumped_.values, bins_.begin(),
                           [&](float value) { return counts(value) ? binOf(value) : -1; });
}

int Tones::binOf(float value) const {
    return static_cast<int>(std::ranges::upper_bound(edges_, value) - edges_.begin());
}

std::vector<Tones::BinLine> Tones::linesTo(const Plane& ours, const std::vector<BinLine>& earlier,
                                           double limit) const {
    std::vector<LineSums> sums(edges_.size() + 1);
    for (std::size_t i = 0; i < bins_.size(); ++i) {
        const int bin = bins_[i];
        const float value = dumped_.values[i];
        if (bin >= 0 && (earlier.empty() || std::abs(earlier[bin].slope * value + earlier[bin].offset -
                                                     ours.values[i]) <= limit)) {
            sums[bin].addIfKnown(value, ours.values[i]);
        }
    }
    std::vector<BinLine> lines = earlier.empty() ? std::vector<BinLine>(sums.size()) : earlier;
    for (std::size_t bin = 0; bin < sums.size(); ++bin) {
        if (sums[bin].count() > 0) {
            lines[bin] = {sums[bin].slope(), sums[bin].offset()};
        }
    }
    return lines;
}

std::vector<Tones::BinLine> Tones::robustLinesTo(const Plane& ours) const {
    std::vector<BinLine> lines = linesTo(ours);
    for (int pass = 0; pass < 3; ++pass) {
        std::vector<float> errors = minus(through(lines), ours).values;
        std::erase_if(errors, [](float error) { return !isKnown(error); });
        std::ranges::transform(errors, errors.begin(), [](float error) { return std::abs(error); });
        lines = linesTo(ours, lines, 2.5 * quantileOf(errors, 0.75));
    }
    return lines;
}

Plane Tones::through(const std::vector<BinLine>& lines) const {
    Plane result = dumped_;
    std::ranges::transform(dumped_.values, bins_, result.values.begin(), [&](float value, int bin) {
        return bin < 0 ? NAN : static_cast<float>(lines[bin].slope * value + lines[bin].offset);
    });
    return result;
}

Plane Tones::inUnitsOf(const Plane& ours) const {
    return through(robustLinesTo(ours));
}

double Tones::levelOf(float dumped, const Plane& ours) const {
    const BinLine line = robustLinesTo(ours)[binOf(dumped)];
    return line.slope * dumped + line.offset;
}

double Tones::unexplainedIn(const Plane& ours) const {
    const Plane errors = minus(through(linesTo(ours)), ours);
    const double deviation = deviationOfKnown(whereKnown(ours, errors).values);
    return deviation > 0 ? std::pow(deviationOfKnown(errors.values) / deviation, 2) : 1;
}

std::vector<double> Tones::bestMixOf(const Picture& ours) const {
    Picture errors;
    Picture counted;
    for (const Plane& plane : ours) {
        errors.push_back(minus(through(linesTo(plane)), plane));
        counted.push_back(whereKnown(plane, errors.back()));
    }
    Covariance residual = covarianceOf(errors);
    const Covariance total = covarianceOf(counted);
    const double noise = 1e-10 * varianceAlong(total, std::vector(ours.size(), 1.0)) + 1e-300;
    for (std::size_t c = 0; c < ours.size(); ++c) {
        residual[c][c] += noise;
    }
    const auto share = [&](const std::vector<double>& weights) {
        return varianceAlong(residual, weights) / varianceAlong(total, weights);
    };

    std::vector<double> single;
    for (std::size_t c = 0; c < ours.size(); ++c) {
        std::vector<double> weights(ours.size());
        weights[c] = 1;
        single = c == 0 || share(weights) < share(single) ? weights : single;
    }
    // Inverse iteration finds the mix with the least residual for its variance.
    std::vector<double> mix = single;
    for (int round = 0; round < 12; ++round) {
        mix = solved(residual, times(total, mix));
        const double largest = std::ranges::max(mix, {}, [](double weight) { return std::abs(weight); });
        std::ranges::transform(mix, mix.begin(), [=](double weight) { return weight / largest; });
    }
    return share(mix) < 0.7 * share(single) ? mix : single;
}

ChannelMatch bestChannelOf(const Picture& dump, const Picture& ours) {
    std::vector<std::int64_t> known(dump.size());
    std::ranges::transform(dump, known.begin(),
                           [](const Plane& plane) { return std::ranges::count_if(plane.values, isKnown); });
    ChannelMatch best{0, std::vector(ours.size(), 1.0), HUGE_VAL};
    for (int c = 0; c < std::ssize(dump); ++c) {
        if (2 * known[c] > std::ranges::max(known)) {
            const Tones tones(dump[c]);
            const std::vector<double> weights = tones.bestMixOf(ours);
            const double unexplained = tones.unexplainedIn(mixOf(ours, weights));
            best = unexplained < best.unexplained ? ChannelMatch{c, weights, unexplained} : best;
        }
    }
    return best;
}

}  // namespace tl
