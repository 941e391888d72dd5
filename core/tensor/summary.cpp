#include "core/tensor/summary.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

/// Calls `visit` with the values of each row of one channel of `region`, a long row in pieces.
template <class Visit>
void forEachRow(const Tensor& tensor, const Region& region, std::int64_t channel, Visit visit) {
    const Dims strides = tensor.desc().strides();
    const DType type = tensor.desc().dtype;
    const std::byte* data = tensor.bytes().data();
    constexpr std::int64_t kPiece = 1 << 16;
    std::vector<double> row;
    for (std::int64_t n = 0; n < region.size.n; ++n) {
        for (std::int64_t y = 0; y < region.size.h; ++y) {
            for (std::int64_t first = 0; first < region.size.w; first += kPiece) {
                const std::int64_t start = (region.origin + Dims{n, channel, y, first}).dot(strides);
                row.resize(std::min(kPiece, region.size.w - first));
                for (std::int64_t x = 0; x < std::ssize(row); ++x) {
                    row[x] = loadElement(type, data, start + x * strides.w);
                }
                visit(row);
            }
        }
    }
}

Statistics statisticsOf(const std::vector<double>& values, DType type) {
    const Interval limits = limitsOf(type);
    const bool isInteger = !isFloat(type);
    Statistics result;
    double sum = 0;
    for (const double value : values) {
        if (std::isfinite(value)) {
            ++result.count;
            result.min = std::min(result.min, value);
            result.max = std::max(result.max, value);
            result.atLimits += isInteger && (value == limits.low || value == limits.high) ? 1 : 0;
            sum += value;
        } else {
            ++(std::isnan(value) ? result.nans : result.infinities);
        }
    }
    result.mean = result.count > 0 ? sum / static_cast<double>(result.count) : 0;
    for (const double value : values) {
        if (std::isfinite(value)) {
            result.spread += (value - result.mean) * (value - result.mean);
        }
    }
    return result;
}

}  // namespace

double Statistics::magnitude() const {
    return count > 0 ? std::max(std::abs(min), std::abs(max)) : 0;
}

double Statistics::deviation() const {
    return count > 0 ? std::sqrt(spread / static_cast<double>(count)) : 0;
}

void Statistics::merge(const Statistics& other) {
    atLimits += other.atLimits;
    nans += other.nans;
    infinities += other.infinities;
    if (other.count == 0) {
        return;
    }
    const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
    const double distance = other.mean - mean;
    spread += other.spread + distance * distance * static_cast<double>(count) * share;
    mean += distance * share;
    count += other.count;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
}

Statistics Summary::total() const {
    Statistics result;
    for (const Statistics& channel : channels) {
        result.merge(channel);
    }
    return result;
}

Binning::Binning(const Interval& range)
    : halfLow(static_cast<float>(range.low / 2)),
      scale(static_cast<float>(range.width() > 0
                                   ? std::min(2 * Histogram::kBins / range.width(), limitsOf(DType::F32).high)
                                   : 0)) {}

Extent extentOf(const Tensor& tensor) {
    constexpr std::int64_t kChunk = 1 << 18;
    const std::int64_t count = tensor.desc().elementCount();
    std::vector<Extent> parts((count + kChunk - 1) / kChunk);
    parallelFor(std::ssize(parts), [&](std::int64_t chunk) {
        Extent part;
        for (std::int64_t i = chunk * kChunk; i < std::min(count, (chunk + 1) * kChunk); ++i) {
            const double size = std::abs(loadElement(tensor.desc().dtype, tensor.bytes().data(), i));
            part.magnitude = std::max(part.magnitude, std::isfinite(size) ? size : 0);
            part.nonFinite += std::isfinite(size) ? 0 : 1;
        }
        parts[chunk] = part;
    });
    Extent total;
    for (const Extent& part : parts) {
        total = {std::max(total.magnitude, part.magnitude), total.nonFinite + part.nonFinite};
    }
    return total;
}

Summary summarize(const Tensor& tensor, const Region& region) {
    Summary summary{std::vector<Statistics>(region.size.c)};
    parallelFor(region.size.c, [&](std::int64_t channel) {
        forEachRow(tensor, region, channel, [&](const std::vector<double>& row) {
            summary.channels[channel].merge(statisticsOf(row, tensor.desc().dtype));
        });
    });
    return summary;
}

Histogram histogram(const Tensor& tensor, const Region& region, const Interval& range) {
    Histogram result{range};
    result.channels.resize(region.size.c);
    const Binning binning(range);
    parallelFor(region.size.c, [&](std::int64_t channel) {
        forEachRow(tensor, region, channel, [&](const std::vector<double>& row) {
            for (const double value : row) {
                if (std::isfinite(value)) {
                    const float bin = (static_cast<float>(value) * 0.5F - binning.halfLow) * binning.scale;
                    ++result.channels[channel]
                                     [static_cast<int>(std::clamp(bin, 0.0F, Histogram::kBins - 1.0F))];
                }
            }
        });
    });
    return result;
}

}  // namespace tl
