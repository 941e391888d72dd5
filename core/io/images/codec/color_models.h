#pragma once

#include "core/io/images/codec/image_codec.h"

// Colour models that load as the RGB picture that they stand for.
namespace tl {

/// Turns the description of a u8 or u16 page of CMYK, and perhaps alpha, into that of its RGB.
void describeCmykAsRgb(Page& page);
/// `cmyk` describes `inks`, in which 0 is no ink. Its profile, if it has one, gives sRGB.
void convertCmyk(const Page& cmyk, std::span<const std::byte> inks, std::span<std::byte> rgb);
/// JPEG and Photoshop files store 0 for full ink. Alpha stays as it is.
void invertInks(const Page& cmyk, std::span<std::byte> inks);

/// Converts 8-bit pixels of full-range BT.601 in place.
void convertYCbCr(std::span<std::byte> pixels);

/// The note for a palette image.
std::string paletteNote(bool loadsIndices);

/// Red, green and blue for each index.
class Palette {
public:
    /// Takes 16-bit colours.
    explicit Palette(std::array<std::vector<std::uint16_t>, 3> colors);

    /// u8 where the colours are 8-bit ones that were widened, and otherwise u16.
    StoredType type() const { return isDeep_ ? StoredType::U16 : StoredType::U8; }
    /// Writes the colour of `index` as the three samples from `at`. An index past the end takes the last.
    void storeColor(std::span<std::byte> target, std::size_t at, std::uint64_t index) const;

private:
    std::array<std::vector<std::uint16_t>, 3> colors_;
    bool isDeep_;
};

}  // namespace tl
