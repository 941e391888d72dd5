#include "core/io/images/codec/support.h"

#include <fstream>

#include <fmt/core.h>

namespace tl {

UserError damagedImage(const std::string& cause) {
    return UserError{"the image is truncated or damaged: " + (cause.empty() ? "it ends early" : cause)};
}

std::vector<std::uint8_t> readWholeFile(const std::filesystem::path& path) {
    std::ifstream stream(path, std::ios::binary | std::ios::ate);
    std::vector<std::uint8_t> file(stream ? checkedByteCount({stream.tellg()}, 1) : 0);
    if (!stream.seekg(0).read(reinterpret_cast<char*>(file.data()), std::ssize(file))) {
        throw UserError("the file was cut short or lost while it was being read");
    }
    return file;
}

StoredType integerType(int bits, bool isSigned) {
    using enum StoredType;
    if (bits <= 8) {
        return isSigned ? S8 : U8;
    }
    if (bits <= 16) {
        return isSigned ? S16 : U16;
    }
    return isSigned ? S32 : U32;
}

std::size_t byteCountOf(const Page& page) {
    return checkedByteCount(page.shape, traitsOf(page.type).size);
}

std::vector<Page> repeatPage(const Page& page, std::int64_t count) {
    constexpr std::int64_t kMostFrames = 1'000'000;
    if (count < 1) {
        throw damagedImage("it has no frames");
    }
    if (count > kMostFrames) {
        throw UserError(fmt::format("it has {} frames; the limit is {}", count, kMostFrames));
    }
    std::vector<Page> pages(count, page);
    return pages;
}

void noteDepth(Page& page, int bits) {
    if (bits != 8 * traitsOf(page.type).size) {
        page.notes.push_back(fmt::format("its {}-bit values are kept as stored", bits));
    }
}

void dropLastChannels(const std::byte* source, std::size_t sourcePixelBytes, std::span<std::byte> target,
                      std::size_t targetPixelBytes) {
    for (std::size_t at = 0; at < target.size(); at += targetPixelBytes, source += sourcePixelBytes) {
        std::memcpy(&target[at], source, targetPixelBytes);
    }
}

ColorProfile fittingProfile(std::span<const std::byte> profile, std::int64_t colors) {
    constexpr std::size_t kHeaderBytes = 128;
    constexpr std::size_t kColorSpaceOffset = 16;
    constexpr std::array<std::string_view, 5> kSpaces{"", "GRAY", "", "RGB ", "CMYK"};
    const std::string_view text(reinterpret_cast<const char*>(profile.data()), profile.size());
    const bool fits = text.size() >= kHeaderBytes && colors < std::ssize(kSpaces) &&
                      text.substr(kColorSpaceOffset, 4) == kSpaces.at(colors);
    return fits ? ColorProfile(profile) : ColorProfile();
}

}  // namespace tl
