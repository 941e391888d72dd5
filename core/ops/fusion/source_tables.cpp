#include "core/ops/fusion/source_tables.h"

namespace tl {

SourceTables::SourceTables(const Rearrangement& step, const Tile& in, const Tile& out, int rowsPerStrip,
                           int rowStep)
    : desc_(out.desc()), length_(desc_.strides().h) {
    std::multimap<std::int64_t, std::array<std::int64_t, 3>> bySource;
    for (std::int64_t first = 0; first < desc_.elementCount(); first += length_ * desc_.size.h) {
        const std::int64_t firstRow = std::ssize(rows_);
        const std::int64_t firstColumn = addPlane(step, in, out.region.origin + desc_.positionOf(first));
        for (std::int64_t y = 0; y < desc_.size.h;
             y += y % rowStep == rowStep - 1 ? (rowsPerStrip - 1) * rowStep + 1 : 1) {
            const std::int64_t count =
                std::min<std::int64_t>(rowsPerStrip, divideUp(desc_.size.h - y, rowStep));
            bySource.emplace(rows_[firstRow + y], std::array{firstRow + y, count, firstColumn});
        }
    }
    for (const auto& [source, strip] : bySource) {
        strips_.insert(strips_.end(), strip.begin(), strip.end());
    }
}

std::int64_t SourceTables::addPlane(const Rearrangement& step, const Tile& in, const Dims& corner) {
    const Dims strides = in.desc().strides();
    const Dims& size = in.whole.size;
    const Dims first = step.sourceOf(corner);
    std::vector<std::optional<std::int64_t>> shifts(length_);
    std::int64_t least = INT64_MAX;
    for (std::int64_t i = 0; i < length_; ++i) {
        if (const Dims source = step.sourceOf(corner + desc_.positionOf(i));
            source.w >= 0 && source.w < size.w) {
            shifts[i] = (source - first).dot(strides);
            least = std::min(least, *shifts[i]);
        } else {
            hasOutside_ = true;
        }
    }
    for (Dims at = corner; at.h < corner.h + desc_.size.h; ++at.h) {
        const Dims source = step.sourceOf(at);
        const bool isInside = source.h >= 0 && source.h < size.h && least != INT64_MAX;
        rows_.push_back(isInside ? (source - in.region.origin).dot(strides) + least : kOutside);
        hasOutside_ = hasOutside_ || !isInside;
    }
    std::vector<std::int64_t> columns(length_);
    std::ranges::transform(shifts, columns.begin(),
                           [=](const auto& shift) { return shift ? *shift - least : kOutside; });
    const auto [known, isNew] = starts_.emplace(columns, std::ssize(columns_));
    if (isNew) {
        columns_.insert(columns_.end(), columns.begin(), columns.end());
    }
    return known->second;
}

}  // namespace tl
