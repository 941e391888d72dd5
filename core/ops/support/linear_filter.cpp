#include "core/ops/support/linear_filter.h"

#include <cmath>
#include <numeric>

#include "core/ops/arguments.h"
#include "core/ops/support/regions.h"
#include "core/ops/support/rounding_error.h"
#include "core/ops/tile_reader.h"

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

LinearFilter::LinearFilter(const TensorDesc& input, DType to, FilterSettings settings)
    : Computation(input, input.withType(to)), settings_(std::move(settings)) {}

Region LinearFilter::inputRegion(const Region& outputRegion) const {
    const std::int64_t first = outputRegion.origin.h - settings_.kernel.height / 2;
    Span rows{input().size.h, 0};
    for (std::int64_t y = first; y < first + outputRegion.size.h + settings_.kernel.height - 1; ++y) {
        if (const std::int64_t row = borderIndex(settings_.border, y, input().size.h); row != kOutside) {
            rows = {std::min(rows.first, row), std::max(rows.end, row + 1)};
        }
    }
    return bandOf(input(), imagesOf(outputRegion), rows);
}

double LinearFilter::reference(const TileReader& in, const Dims& at) const {
    if (settings_.keepsAlpha && at.c == input().size.c - 1) {
        return in(at);
    }
    const FilterKernel& kernel = settings_.kernel;
    double sum = 0;
    for (int ky = 0; ky < kernel.height; ++ky) {
        const std::int64_t y = borderIndex(settings_.border, at.h + ky - kernel.height / 2, input().size.h);
        for (int kx = 0; kx < kernel.width; ++kx) {
            const std::int64_t x =
                borderIndex(settings_.border, at.w + kx - kernel.width / 2, input().size.w);
            const double value = y == kOutside || x == kOutside ? settings_.fill : in({at.n, at.c, y, x});
            sum += value * kernel.weights[ky * kernel.width + kx];
        }
    }
    sum = sum / settings_.divisor + settings_.offset;
    return settings_.centerWeight == 0 ? sum : sum + settings_.centerWeight * in(at);
}

Tolerance LinearFilter::tolerance(double inputMagnitude) const {
    const std::vector<double>& weights = settings_.kernel.weights;
    const double gain = std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                                              [](double weight) { return std::abs(weight); });
    const double largest = std::max(inputMagnitude, std::abs(settings_.fill));
    const double magnitude =
        (gain / std::abs(settings_.divisor) + std::abs(settings_.centerWeight)) * largest +
        std::abs(settings_.offset);
    return sumTolerance(input().dtype, output().dtype, std::ssize(weights),
                        std::max(magnitude, settings_.keepsAlpha ? largest : 0));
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

}  // namespace tl
