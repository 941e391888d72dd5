#include "core/io/images/oiio/header_checks.h"

#include <algorithm>
#include <fstream>

#include "core/io/images/codec/color_models.h"

namespace tl {
namespace {

/// Reads a little-endian field.
std::size_t fieldAt(std::span<const std::uint8_t> file, std::size_t offset, std::size_t size) {
    if (offset + size > file.size()) {
        throw damagedImage();
    }
    return loadSample(std::as_bytes(file.subspan(offset)), 0, size);
}

std::vector<std::uint8_t> headOf(const std::filesystem::path& path) {
    constexpr std::size_t kHeadBytes = 4096;
    std::vector<std::uint8_t> head(kHeadBytes);
    head.resize(std::ifstream(path, std::ios::binary)
                    .read(reinterpret_cast<char*>(head.data()), kHeadBytes)
                    .gcount());
    return head;
}

struct PaletteTable {
    std::size_t offset;
    std::size_t entries;
    std::size_t entryBytes;
    std::size_t firstIndex = 0;
};

/// OpenImageIO always applies a palette. With each entry set to its own index, the colours are the indices.
void handlePalette(CheckedFile& file, const PaletteTable& table, bool loadsIndices) {
    file.notes.push_back(paletteNote(loadsIndices));
    if (!loadsIndices) {
        return;
    }
    if (table.entryBytes < 3 || table.firstIndex + table.entries > 256) {
        throw UserError("the indices of this kind of palette cannot be loaded; convert it to a palette PNG");
    }
    for (std::size_t i = 0; i < table.entries; ++i) {
        const std::size_t at = table.offset + i * table.entryBytes;
        fieldAt(file.contents, at, 3);
        std::fill_n(&file.contents[at], 3, table.firstIndex + i);
    }
    file.channels = 1;
}

void checkBmpMasks(CheckedFile& file, std::span<const std::uint8_t> head, std::size_t bits,
                   bool hasAlphaMask) {
    using Masks = std::array<std::size_t, 3>;
    const Masks masks{fieldAt(head, 54, 4), fieldAt(head, 58, 4), fieldAt(head, 62, 4)};
    const std::size_t alpha = hasAlphaMask ? fieldAt(head, 66, 4) : 0;
    const bool isUsual =
        bits == 16
            ? alpha == 0 && (masks == Masks{0xF800, 0x7E0, 0x1F} || masks == Masks{0x7C00, 0x3E0, 0x1F})
            : (alpha == 0 || alpha == 0xFF000000) && masks == Masks{0xFF0000, 0xFF00, 0xFF};
    if (!isUsual) {
        throw UserError("BMP with these colour masks cannot be read; convert it to PNG");
    }
    if (alpha == 0) {
        file.channels = 3;
    }
}

CheckedFile checkBmp(const std::filesystem::path& path, bool loadsIndices) {
    enum Compression : std::uint8_t { Plain, Rle8, Rle4, Masked };
    constexpr std::size_t kFileHeaderBytes = 14;
    const std::vector<std::uint8_t> head = headOf(path);
    CheckedFile file;
    const std::size_t headerBytes = fieldAt(head, kFileHeaderBytes, 4);
    const bool isOs2 = headerBytes == 12;
    const std::size_t bits = fieldAt(head, isOs2 ? 24 : 28, 2);
    const std::size_t compression = isOs2 ? 0 : fieldAt(head, 30, 4);
    if (compression > Masked) {
        throw UserError("BMP with this compression cannot be read; convert it to PNG");
    }
    if (compression == Masked) {
        checkBmpMasks(file, head, bits, headerBytes >= 56);
    } else if (bits == 32) {
        file.channels = 3;
        file.notes.emplace_back("each pixel's fourth byte is left out, as its header declares no alpha");
    } else if (bits <= 8) {
        const std::size_t declared = isOs2 ? 0 : fieldAt(head, 46, 4);
        file.contents = readWholeFile(path);
        handlePalette(file,
                      {kFileHeaderBytes + headerBytes, declared > 0 ? declared : 1U << bits, isOs2 ? 3U : 4U},
                      loadsIndices);
    }
    if (bits == 16) {
        file.notes.emplace_back("its 5-bit and 6-bit values are scaled to 0..255");
    }
    // Many writers end the last row before they end the picture, and OpenImageIO takes that for one row too
    // many.
    if ((compression == Rle8 || compression == Rle4) &&
        asText(file.contents).ends_with(std::string_view("\0\0\0\1", 4))) {
        file.contents[file.contents.size() - 3] = 1;
    }
    return file;
}

CheckedFile checkTarga(const std::filesystem::path& path, bool loadsIndices) {
    constexpr std::size_t kHeaderBytes = 18;
    const std::vector<std::uint8_t> head = headOf(path);
    CheckedFile file;
    const auto field = [&head](std::size_t offset, std::size_t size = 1) {
        return fieldAt(head, offset, size);
    };
    const bool hasPalette = field(2) % 8 == 1;
    if (hasPalette) {
        file.contents = readWholeFile(path);
        handlePalette(file, {kHeaderBytes + field(0), field(5, 2), (field(7) + 7) / 8, field(3, 2)},
                      loadsIndices);
    }
    if (const bool isGray = field(2) % 8 == 3; !isGray && field(hasPalette ? 7 : 16) <= 16) {
        file.notes.emplace_back("its 5-bit values are scaled to 0..255");
    }
    return file;
}

CheckedFile checkPhotoshop(const std::filesystem::path& path) {
    enum Mode : std::uint8_t { Gray = 1, Rgb = 3, Cmyk = 4 };
    const std::vector<std::uint8_t> head = headOf(path);
    const std::size_t depth = fieldAt(head, 23, 1);
    const std::size_t mode = fieldAt(head, 25, 1);
    if ((mode != Gray && mode != Rgb && mode != Cmyk) || (depth != 8 && depth != 16)) {
        throw UserError(
            "Photoshop files in other modes than 8-bit and 16-bit Grayscale, RGB and CMYK cannot be read; "
            "save it as TIFF");
    }
    return {.storedChannels = head[13], .isCmyk = mode == Cmyk};
}

}  // namespace

CheckedFile checkHeader(const std::filesystem::path& path, ImageFormat format, bool loadsIndices) {
    switch (format) {
    case ImageFormat::Bmp: return checkBmp(path, loadsIndices);
    case ImageFormat::Targa: return checkTarga(path, loadsIndices);
    case ImageFormat::Photoshop: return checkPhotoshop(path);
    case ImageFormat::Radiance:
        if (asText(headOf(path)).find("FORMAT=32-bit_rle_xyze") != std::string::npos) {
            throw UserError("Radiance files in XYZ cannot be read; convert it with ra_xyze -r");
        }
        return {};
    default: return {};
    }
}

}  // namespace tl
