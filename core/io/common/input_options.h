#pragma once

#include <array>
#include <bit>
#include <optional>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// How a camera or a video decoder packs a picture. `Plain` is an array of one type.
enum class PixelFormat { Plain, Raw10, Raw12, Nv12, Nv21, I420, Yuyv, Uyvy, P010 };
inline constexpr std::array<std::string_view, 9> kPixelFormatNames{"plain", "raw10", "raw12", "nv12", "nv21",
                                                                   "i420",  "yuyv",  "uyvy",  "p010"};

/// How to read a file that has no header.
struct RawOptions {
    DType dtype = DType::U8;
    Shape shape;
    /// Bytes to skip at the start.
    std::int64_t offset = 0;
    /// Bytes from one row to the next, where rows are padded.
    std::optional<std::int64_t> rowStride;
    std::endian byteOrder = std::endian::little;
    /// With any other than `Plain`, the shape is the picture's height and width, and the type follows.
    PixelFormat format = PixelFormat::Plain;
    /// Which of several that follow one another, from 0.
    std::optional<std::int64_t> frame;

    bool isYCbCr() const { return format >= PixelFormat::Nv12; }

    /// Takes "dtype=f16 shape=1,3,224,224", or "format=raw10 shape=3000,4000", with offset, row_stride,
    /// byte_order and frame. Throws UserError.
    static RawOptions parse(std::string_view text);
    /// What `parse` takes.
    std::string text() const;

    bool operator==(const RawOptions&) const = default;
};

/// At most a dozen plausible types and shapes that fill exactly `fileBytes`, likeliest first.
std::vector<RawOptions> suggestRawOptions(std::int64_t fileBytes);

struct InputOptions {
    /// Overrides the layout that is guessed or stored.
    std::optional<Layout> layout;
    std::optional<RawOptions> raw;
    /// Ignores the EXIF orientation.
    bool storedOrientation = false;
    /// Loads the indices of a palette image, such as class labels, in place of their colours.
    bool paletteIndices = false;

    bool operator==(const InputOptions&) const = default;
};

}  // namespace tl
