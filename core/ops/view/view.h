#pragma once

#include "core/ops/view/mosaic.h"
#include "core/tensor/tensor.h"

namespace tl {

/// The part of a mosaic that a picture of `width` × `height` pixels shows.
struct Viewport {
    int width = 1;
    int height = 1;
    /// The mosaic's coordinates at the picture's top left corner.
    double left = 0;
    double top = 0;
    /// Pixels per element.
    double zoom = 1;

    /// All of the mosaic, centred, as large as fits.
    static Viewport fitting(const Mosaic& mosaic, int width, int height);
    bool operator==(const Viewport&) const = default;
};

/// Red, green and blue of the pixels that hold a value that is not finite.
inline constexpr std::array<std::uint8_t, 3> kNanColor{255, 0, 255};
inline constexpr std::array<std::uint8_t, 3> kPositiveInfinityColor{255, 140, 0};
inline constexpr std::array<std::uint8_t, 3> kNegativeInfinityColor{0, 220, 255};

/// A picture to draw: u8 hwc with red, green, blue and straight alpha, transparent outside the cells. A pixel
/// is the mean of the elements it covers, unless one of them is not finite.
struct View {
    Mosaic mosaic;
    Viewport viewport;
    /// For each channel of the tensor, the values shown as black and as white.
    std::vector<Interval> ranges;
    Colormap colormap = Colormap::Gray;
    /// As in ViewSettings. Neither changes opacity.
    double exposure = 0;
    double gamma = 1;

    TensorDesc pictureDesc() const;
};

/// The reference for a device's rendering.
Tensor render(const Tensor& tensor, const View& view);

}  // namespace tl
