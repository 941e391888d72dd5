#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tl {

enum class Axis : std::uint8_t { N, C, H, W };

inline constexpr std::array kAllAxes{Axis::N, Axis::C, Axis::H, Axis::W};

char letterOf(Axis axis);

/// The order of a tensor's axes in memory, slowest first. It always has h and w.
class Layout {
public:
    /// "hw".
    Layout() = default;
    /// Takes letters of "nchw" in any order, "yxfb" or "bfyx". Throws UserError otherwise.
    static Layout parse(std::string_view text);

    std::span<const Axis> axes() const { return {axes_.data(), rank_}; }
    std::size_t rank() const { return rank_; }
    bool has(Axis axis) const;
    /// Adds a missing n in front, or a missing c at the end.
    Layout with(Axis axis) const;
    std::string name() const;

    bool operator==(const Layout&) const = default;

private:
    std::array<Axis, 4> axes_{Axis::H, Axis::W};
    std::size_t rank_ = 2;
};

}  // namespace tl
