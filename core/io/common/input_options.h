#pragma once

#include <bit>
#include <optional>

#include "core/tensor/tensor_desc.h"

namespace tl {

/// How to read a file that has no header.
struct RawOptions {
    DType dtype = DType::U8;
    Shape shape;
    /// Bytes to skip at the start.
    std::int64_t offset = 0;
    /// Bytes from one row to the next, where rows are padded.
    std::optional<std::int64_t> rowStride;
    std::endian byteOrder = std::endian::little;

    /// Takes "dtype=f16 shape=1,3,224,224", with offset, row_stride and byte_order. Throws UserError.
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
