#include "core/ops/view/mosaic.h"

#include <algorithm>
#include <cmath>

#include "core/ops/device_plan.h"

namespace tl {
namespace {

/// The columns that let `count` cells of this width over height appear largest on a landscape screen.
std::int64_t bestColumns(std::int64_t count, double aspect) {
    constexpr double kScreenAspect = 1.6;
    constexpr double kHolePenalty = 1.15;
    const auto extent = [=](std::int64_t columns) {
        const double size = std::max(static_cast<double>(columns) * aspect / kScreenAspect,
                                     static_cast<double>(divideUp(count, columns)));
        return count % columns == 0 ? size : size * kHolePenalty;
    };
    // No count of columns beyond the penalty's reach of the ideal one can win.
    const double ideal = std::sqrt(static_cast<double>(count) * kScreenAspect / aspect);
    const auto within = [=](double columns) {
        return std::clamp<std::int64_t>(std::llround(columns), 1, count);
    };
    std::int64_t best = within(std::min(ideal, static_cast<double>(count)) / 2 - 1);
    for (std::int64_t columns = best + 1, last = within(2 * ideal + 1); columns <= last; ++columns) {
        best = extent(columns) < extent(best) ? columns : best;
    }
    return best;
}

}  // namespace

Mosaic::Mosaic(const TensorDesc& desc, const ViewSettings& settings) : desc_(desc), count_{1, 1} {
    const Dims& size = desc.size;
    if (settings.channels == ChannelMode::Single) {
        first_.c = std::clamp<std::int64_t>(settings.channel, 0, size.c - 1);
    } else if (settings.channels == ChannelMode::Grid ||
               (settings.channels == ChannelMode::Automatic && size.c > 4)) {
        count_.c = size.c;
    } else {
        colorChannels_ = static_cast<int>(std::clamp<std::int64_t>(desc.colorChannels(), 1, 3));
        showsAlpha_ = desc.hasAlpha() && size.c == colorChannels_ + 1;
    }
    if (settings.batch == BatchMode::Single) {
        first_.n = std::clamp<std::int64_t>(settings.image, 0, size.n - 1);
    } else {
        count_.n = size.n;
    }

    const double aspect = static_cast<double>(size.w) / static_cast<double>(size.h);
    blockColumns_ = bestColumns(count_.c, aspect);
    blockRows_ = divideUp(count_.c, blockColumns_);
    const std::int64_t blocksAcross =
        bestColumns(count_.n, aspect * static_cast<double>(blockColumns_) / static_cast<double>(blockRows_));
    columns_ = blocksAcross * blockColumns_;
    rows_ = divideUp(count_.n, blocksAcross) * blockRows_;
    gap_ = count_.n * count_.c > 1 ? divideUp(std::min(size.w, size.h), 32) : 0;
}

std::int64_t Mosaic::width() const {
    return columns_ * (desc_.size.w + gap_) - gap_;
}

std::int64_t Mosaic::height() const {
    return rows_ * (desc_.size.h + gap_) - gap_;
}

std::optional<Mosaic::Cell> Mosaic::cell(std::int64_t column, std::int64_t row) const {
    if (column < 0 || column >= columns_ || row < 0 || row >= rows_) {
        return std::nullopt;
    }
    const std::int64_t image = row / blockRows_ * (columns_ / blockColumns_) + column / blockColumns_;
    const std::int64_t channel = row % blockRows_ * blockColumns_ + column % blockColumns_;
    if (image >= count_.n || channel >= count_.c) {
        return std::nullopt;
    }
    return Cell{first_.n + image, first_.c + channel, column * (desc_.size.w + gap_),
                row * (desc_.size.h + gap_)};
}

std::optional<Dims> Mosaic::elementAt(double x, double y) const {
    const bool isInside =
        x >= 0 && y >= 0 && x < static_cast<double>(width()) && y < static_cast<double>(height());
    if (!isInside) {
        return std::nullopt;
    }
    const auto across = static_cast<std::int64_t>(x);
    const auto down = static_cast<std::int64_t>(y);
    const std::optional<Cell> found = cell(across / (desc_.size.w + gap_), down / (desc_.size.h + gap_));
    if (!found) {
        return std::nullopt;
    }
    const Dims element{found->image, found->firstChannel, down - found->top, across - found->left};
    return desc_.whole().contains(element) ? std::optional(element) : std::nullopt;
}

std::optional<Mosaic::Cell> Mosaic::cellOf(const Dims& element) const {
    const Dims at = element - first_;
    const std::int64_t channel = at.c / (colorChannels_ + (showsAlpha_ ? 1 : 0));
    if (at.n < 0 || at.n >= count_.n || at.c < 0 || channel >= count_.c) {
        return std::nullopt;
    }
    const std::int64_t blocksAcross = columns_ / blockColumns_;
    return cell(at.n % blocksAcross * blockColumns_ + channel % blockColumns_,
                at.n / blocksAcross * blockRows_ + channel / blockColumns_);
}

}  // namespace tl
