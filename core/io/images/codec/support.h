#pragma once

#include <cstring>

#include "core/base/errors.h"
#include "core/io/images/codec/image_codec.h"

// What the codecs of all modules share.
namespace tl {

/// An object of a C library, with the function that frees it.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
std::span<T> viewAs(std::span<std::byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

inline std::string_view asText(std::span<const std::uint8_t> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Stores the low `size` bytes of `value` as the sample at `index`.
inline void storeSample(std::span<std::byte> target, std::size_t index, std::size_t size,
                        std::int64_t value) {
    if (size == 1) {
        target[index] = static_cast<std::byte>(value);
    } else {
        std::memcpy(&target[index * size], &value, size);
    }
}

/// Reads an unsigned sample of `size` bytes.
inline std::uint64_t loadSample(std::span<const std::byte> source, std::size_t index, std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, &source[index * size], size);
    return value;
}

/// An empty cause means that the file ends early.
UserError damagedImage(const std::string& cause = {});
std::vector<std::uint8_t> readWholeFile(const std::filesystem::path& path);

/// The smallest type that holds integers of up to 32 bits.
StoredType integerType(int bits, bool isSigned);
std::size_t byteCountOf(const Page& page);
/// Throws where the frames together pass a limit.
std::vector<Page> repeatPage(const Page& page, std::int64_t count);
/// Says that the values do not fill their type, where `bits` is no whole number of bytes.
void noteDepth(Page& page, int bits);

/// Keeps the first `targetPixelBytes` of each pixel.
void dropLastChannels(const std::byte* source, std::size_t sourcePixelBytes, std::span<std::byte> target,
                      std::size_t targetPixelBytes);

/// Empty unless the profile is for `colors` channels: gray, RGB or CMYK. Another would give wrong colours.
ColorProfile fittingProfile(std::span<const std::byte> profile, std::int64_t colors);
/// The colour channels of gray or RGB, with or without alpha.
inline std::int64_t colorsAmong(std::int64_t channels) {
    return channels < 3 ? 1 : 3;
}

}  // namespace tl
