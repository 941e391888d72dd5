#include "core/ops/filters/linear_filter.h"

#include <cmath>
#include <numeric>

#include "core/ops/arguments.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/regions.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/tile.h"

namespace tl {

FilterKernel FilterKernel::dense(int height, int width, std::vector<double> weights) {
    FilterKernel kernel{height, width, std::move(weights)};
    // Dividing by the smallest weight keeps the factors of whole-numbered kernels whole, and their sums
    // exact.
    const auto pivot = std::ranges::min_element(
        kernel.weights, {}, [](double weight) { return weight == 0 ? HUGE_VAL : std::abs(weight); });
    const auto pivotIndex = static_cast<int>(pivot - kernel.weights.begin());
    if (*pivot == 0 || height == 1 || width == 1) {
        return kernel;
    }
    std::vector<double> column(height);
    std::vector<double> row(width);
    for (int y = 0; y < height; ++y) {
        column[y] = kernel.weights[y * width + pivotIndex % width];
        for (int x = 0; x < width; ++x) {
            row[x] = kernel.weights[pivotIndex / width * width + x] / *pivot;
            const double weight = kernel.weights[y * width + x];
            const bool fitsFloat = std::abs(row[x]) < 0x1p40;
            if (!fitsFloat || std::abs(column[y] * row[x] - weight) > 0x1p-26 * std::abs(weight)) {
                return kernel;
            }
        }
    }
    kernel.column = std::move(column);
    kernel.row = std::move(row);
    return kernel;
}

FilterKernel FilterKernel::separable(std::vector<double> column, std::vector<double> row) {
    FilterKernel kernel{static_cast<int>(column.size()), static_cast<int>(row.size())};
    for (const double down : column) {
        for (const double across : row) {
            kernel.weights.push_back(down * across);
        }
    }
    kernel.column = std::move(column);
    kernel.row = std::move(row);
    return kernel;
}

FilterSettings FilterSettings::withHeadroom() const {
    const auto gainOf = [](const std::vector<double>& weights) {
        return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                                     [](double weight) { return std::abs(weight); });
    };
    const auto divide = [](std::vector<double>& weights, double by) {
        std::ranges::transform(weights, weights.begin(), [by](double weight) { return weight / by; });
    };
    // Two passes may run in either order, so neither may raise the values by itself.
    const double across = kernel.isSeparable() ? headroomFor(gainOf(kernel.row)) : 1;
    const double down = kernel.isSeparable() ? headroomFor(gainOf(kernel.column)) : 1;
    const double whole =
        std::max(across * down, headroomFor(gainOf(kernel.weights) + std::abs(centerWeight)));
    if (kernel.weights.size() == 1 && centerWeight == 0 && divisor == 1) {
        return *this;
    }
    FilterSettings scaled = *this;
    divide(scaled.kernel.weights, whole);
    divide(scaled.kernel.row, across);
    divide(scaled.kernel.column, whole / across);
    scaled.centerWeight /= whole;
    scaled.divisor /= whole;
    return std::isfinite(static_cast<float>(1 / scaled.divisor)) ? scaled : *this;
}

bool FilterSettings::fillsWithByte() const {
    return border != Border::Constant || fill == std::clamp(std::round(fill), 0.0, 255.0);
}

LinearFilter::LinearFilter(const TensorDesc& input, DType to, FilterSettings settings)
    : Computation(input, input.withType(to)),
      settings_(std::move(settings)),
      scaled_(input.dtype == DType::F32 ? settings_.withHeadroom() : settings_) {}

std::vector<Tile> LinearFilter::partialInputTiles(const Region& outputRegion) const {
    return {tileWithBorder(settings_.border, settings_.kernel.height, input(), outputRegion)};
}

template <class Visit>
void LinearFilter::forEachProduct(const TileReader& in, const Dims& at, Visit visit) const {
    const FilterKernel& kernel = settings_.kernel;
    for (int ky = 0; ky < kernel.height; ++ky) {
        const std::int64_t y = borderIndex(settings_.border, at.h + ky - kernel.height / 2, input().size.h);
        for (int kx = 0; kx < kernel.width; ++kx) {
            const std::int64_t x =
                borderIndex(settings_.border, at.w + kx - kernel.width / 2, input().size.w);
            const double value = y == kOutside || x == kOutside ? settings_.fill : in({at.n, at.c, y, x});
            visit(value * kernel.weights[ky * kernel.width + kx]);
        }
    }
}

double LinearFilter::reference(const TileReader& in, const Dims& at) const {
    if (isCopied(at)) {
        return in(at);
    }
    double sum = 0;
    forEachProduct(in, at, [&](double product) { sum += product; });
    sum = sum / settings_.divisor + settings_.offset;
    return settings_.centerWeight == 0 ? sum : sum + settings_.centerWeight * in(at);
}

double LinearFilter::additions() const {
    // A small kernel may run in one pass though it could be separated.
    constexpr int kLargestDenseSide = 9;
    const FilterKernel& kernel = settings_.kernel;
    const bool runsInTwoPasses =
        kernel.isSeparable() && std::max(kernel.height, kernel.width) > kLargestDenseSide;
    return runsInTwoPasses ? kernel.height + kernel.width : kernel.height * kernel.width;
}

std::optional<double> LinearFilter::relativeError() const {
    return sumRoundoff(additions());
}

double LinearFilter::absoluteError(const TileReader& in, const Dims& at) const {
    if (isCopied(at)) {
        return 0;
    }
    Terms terms;
    forEachProduct(in, at, [&](double product) { terms.add(product / settings_.divisor); });
    Terms others;
    others.add(settings_.offset);
    others.add(settings_.centerWeight * in(at));
    // The headroom is paid for with the lowest bits of subnormal sums.
    const double subnormal = additions() * kSmallestFloat * std::abs(1 / scaled_.divisor);
    return terms.error(additions()) + others.error(1) + (terms.magnitude() > 0 ? subnormal : 0);
}

Interval LinearFilter::outputRange(const Interval& input) const {
    Gain gain;
    for (const double weight : settings_.kernel.weights) {
        gain.add(weight / settings_.divisor);
    }
    gain.add(settings_.centerWeight);
    const double fill = settings_.border == Border::Constant ? settings_.fill : input.low;
    const Interval sums = gain.of({std::min(input.low, fill), std::max(input.high, fill)});
    const Interval results{sums.low + settings_.offset, sums.high + settings_.offset};
    return settings_.keepsAlpha
               ? Interval{std::min(results.low, input.low), std::max(results.high, input.high)}
               : results;
}

double LinearFilter::flops() const {
    const FilterKernel& kernel = settings_.kernel;
    const int taps = kernel.isSeparable() ? kernel.height + kernel.width : kernel.height * kernel.width;
    return 2.0 * taps * static_cast<double>(output().elementCount());
}

Parameter filterTypeParameter() {
    return {.key = "to",
            .label = "To",
            .help = "The output type. Values are converted, not scaled.",
            .kind = ParameterKind::Choice,
            .choices = typeChoices(),
            .derive = [](const Arguments& args) { return typeValue(args.input().dtype); },
            .whenAbsent = "the input's type"};
}

OnnxTensor LinearFilter::toOnnx(const std::vector<OnnxTensor>& in) const {
    const FilterKernel& kernel = settings_.kernel;
    const std::int64_t channels = input().size.c;
    const OnnxValue x = in[0].floats();
    OnnxValue sum =
        bordered(x, input().size, {kernel.height, kernel.width}, settings_.border, settings_.fill);
    sum = kernel.isSeparable() && !isExactInOnnx()
              ? correlated(correlated(sum, channels, {1, kernel.width}, kernel.row), channels,
                           {kernel.height, 1}, kernel.column)
              : correlated(sum, channels, {kernel.height, kernel.width}, kernel.weights);
    sum = settings_.divisor == 1 ? sum : sum / settings_.divisor;
    sum = settings_.offset == 0 ? sum : sum + settings_.offset;
    sum = settings_.centerWeight == 0 ? sum : sum + x * settings_.centerWeight;
    return resultOfPlanes(
        *this, settings_.keepsAlpha ? withAlphaOf(sum.sliced(placeOf(Axis::C), 0, -1), x, input()) : sum);
}

bool LinearFilter::isExactInOnnx() const {
    // Floats add small whole numbers exactly in any order.
    const auto isWhole = [](double value) { return value == std::round(value); };
    const std::vector<double>& weights = settings_.kernel.weights;
    const double gain = std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                                              [](double weight) { return std::abs(weight); });
    const double largest = std::max(limitsOf(input().dtype).magnitude(), std::abs(settings_.fill));
    return !isFloat(input().dtype) && settings_.divisor == 1 && settings_.centerWeight == 0 &&
           isWhole(settings_.offset) && isWhole(settings_.fill) && std::ranges::all_of(weights, isWhole) &&
           gain * largest + std::abs(settings_.offset) < 0x1p24 &&
           std::ranges::all_of(settings_.kernel.row, isWhole);
}

}  // namespace tl
