#include "core/ops/common/colormap.h"

#include <cmath>

#include <opencv2/imgproc.hpp>

namespace tl {
namespace {

Palette grayPalette() {
    Palette palette;
    for (std::size_t i = 0; i < palette.size(); ++i) {
        palette[i].fill(static_cast<std::uint8_t>(i));
    }
    return palette;
}

/// Blue through white to red.
Palette divergingPalette() {
    constexpr std::array<double, 3> kLow{30, 80, 190};
    constexpr std::array<double, 3> kHigh{190, 30, 40};
    constexpr double kMiddle = 245;
    Palette palette;
    for (std::size_t i = 0; i < palette.size(); ++i) {
        const double side = static_cast<double>(i) / 127.5 - 1;
        for (std::size_t c = 0; c < 3; ++c) {
            const double level = std::lerp(kMiddle, side < 0 ? kLow[c] : kHigh[c], std::abs(side));
            palette[i][c] = static_cast<std::uint8_t>(std::lround(level));
        }
    }
    return palette;
}

Palette openCvPalette(cv::ColormapTypes type) {
    Palette palette = grayPalette();
    cv::Mat rgb(1, static_cast<int>(palette.size()), CV_8UC3, palette.data());
    cv::Mat bgr;
    cv::applyColorMap(rgb, bgr, type);
    cv::cvtColor(bgr, rgb, cv::COLOR_BGR2RGB);
    return palette;
}

}  // namespace

std::vector<std::string_view> colormapNames() {
    return {"gray", "viridis", "magma", "inferno", "plasma", "cividis", "turbo", "diverging"};
}

Palette paletteOf(Colormap colormap) {
    switch (colormap) {
    case Colormap::Gray: break;
    case Colormap::Viridis: return openCvPalette(cv::COLORMAP_VIRIDIS);
    case Colormap::Magma: return openCvPalette(cv::COLORMAP_MAGMA);
    case Colormap::Inferno: return openCvPalette(cv::COLORMAP_INFERNO);
    case Colormap::Plasma: return openCvPalette(cv::COLORMAP_PLASMA);
    case Colormap::Cividis: return openCvPalette(cv::COLORMAP_CIVIDIS);
    case Colormap::Turbo: return openCvPalette(cv::COLORMAP_TURBO);
    case Colormap::Diverging: return divergingPalette();
    }
    return grayPalette();
}

}  // namespace tl
