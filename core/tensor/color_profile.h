#pragma once

#include <memory>
#include <span>
#include <vector>

namespace tl {

/// The bytes of an ICC profile, or none. Copies share them.
class ColorProfile {
public:
    ColorProfile() = default;
    explicit ColorProfile(std::span<const std::byte> bytes);

    bool isEmpty() const { return bytes_ == nullptr; }
    std::span<const std::byte> bytes() const;

    bool operator==(const ColorProfile& other) const;

private:
    std::shared_ptr<const std::vector<std::byte>> bytes_;
};

}  // namespace tl
