#include "core/ops/view/difference_map.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/parallel.h"
#include "core/ops/view/view_tables.h"
#include "core/tensor/element.h"
#include "core/tensor/summary.h"

namespace tl {
namespace {

/// Without its sign, a float's bits rise with its magnitude, and those of NaN are the highest.
constexpr std::uint32_t kMagnitudeBits = 0x7FFFFFFF;

float worstIn(const Tensor& difference, const Dims& strides, const Region& region) {
    const std::byte* data = difference.bytes().data();
    std::uint32_t worst = 0;
    for (std::int64_t y = 0; y < region.size.h; ++y) {
        for (std::int64_t c = 0; c < region.size.c; ++c) {
            const std::int64_t first = (region.origin + Dims{0, c, y, 0}).dot(strides);
            for (std::int64_t x = 0; x < region.size.w; ++x) {
                const auto bits = loadAs<std::uint32_t>(data, first + x * strides.w);
                worst = (bits & kMagnitudeBits) > (worst & kMagnitudeBits) ? bits : worst;
            }
        }
    }
    return std::bit_cast<float>(worst);
}

}  // namespace

std::array<std::uint8_t, 3> differenceColor(double share) {
    constexpr std::array<std::uint8_t, 3> kSame{8, 8, 10};
    constexpr std::array kAbove{110.0, 190.0, 255.0};
    constexpr std::array kBelow{255.0, 165.0, 60.0};
    if (std::isnan(share) || share == 0) {
        return share == 0 ? kSame : kNanColor;
    }
    const double brightness = std::lerp(0.35, 1.0, std::min(std::abs(share), 1.0));
    std::array<std::uint8_t, 3> color{};
    std::ranges::transform(share > 0 ? kAbove : kBelow, color.begin(),
                           [=](double level) { return static_cast<std::uint8_t>(level * brightness); });
    return color;
}

Tensor renderDifference(const Tensor& difference, const View& view, double fullScale) {
    const ViewTables tables(view);
    const TensorDesc desc = view.pictureDesc();
    const Dims strides = difference.desc().strides();
    const std::int64_t channels = view.mosaic.colorChannels() + (view.mosaic.showsAlpha() ? 1 : 0);
    Bytes picture(desc.byteCount());
    parallelFor(desc.size.h, [&](std::int64_t y) {
        const ViewTables::Span& down = tables.rows[y];
        for (std::int64_t x = 0; x < desc.size.w; ++x) {
            const ViewTables::Span& across = tables.columns[x];
            ViewTables::Color color{};
            if (const ViewTables::Cell* cell = tables.cellAt(down, across)) {
                // The colour view may leave later channels out, but the map must not.
                const std::int64_t count = channels > 1 ? difference.desc().size.c : 1;
                const Region covered{{cell->image, cell->channel, down.first, across.first},
                                     {1, count, down.end - down.first, across.end - across.first}};
                const auto [red, green, blue] =
                    differenceColor(worstIn(difference, strides, covered) / fullScale);
                color = {red, green, blue, 255};
            }
            std::memcpy(picture.data() + (y * desc.size.w + x) * 4, color.data(), color.size());
        }
    });
    return {desc, std::move(picture)};
}

double largestDifference(const Tensor& difference) {
    const double largest = summarize(difference, difference.desc().whole()).total().magnitude();
    return largest > 0 ? largest : 1;
}

}  // namespace tl
