#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tl {

enum class Colormap { Gray, Viridis, Magma, Inferno, Plasma, Cividis, Turbo, Diverging };

/// In the order of Colormap.
std::vector<std::string_view> colormapNames();

/// Red, green and blue from the low end to the high end.
using Palette = std::array<std::array<std::uint8_t, 3>, 256>;
Palette paletteOf(Colormap colormap);

}  // namespace tl
