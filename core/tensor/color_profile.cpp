#include "core/tensor/color_profile.h"

#include <algorithm>

namespace tl {

ColorProfile::ColorProfile(std::span<const std::byte> bytes)
    : bytes_(bytes.empty() ? nullptr : std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end())) {
}

std::span<const std::byte> ColorProfile::bytes() const {
    return bytes_ ? std::span(*bytes_) : std::span<const std::byte>();
}

bool ColorProfile::operator==(const ColorProfile& other) const {
    return bytes_ == other.bytes_ || std::ranges::equal(bytes(), other.bytes());
}

}  // namespace tl
