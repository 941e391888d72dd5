#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tl {

enum class Axis : std::uint8_t { N, C, H, W };
inline constexpr std::array kAllAxes{Axis::N, Axis::C, Axis::H, Axis::W};
inline constexpr std::size_t kMaxRank = 8;

char letterOf(Axis axis);

/// Names each of a tensor's axes with a letter, slowest first, as in "hwc", "w" or "nnchw".
/// Image operations see any tensor as four axes: all of its n axes count as one, and an axis that it lacks
/// has length 1.
class Layout {
public:
    /// "hw".
    Layout() = default;
    /// Takes "yxfb", "bfyx", or up to eight letters of "nchw", of which only n may repeat, in one run. Throws
    /// UserError otherwise.
    static Layout parse(std::string_view text);
    /// Whether `parse` takes these letters.
    static bool isValid(std::string_view letters);

    /// One letter for each axis of the shape. A scalar's name is empty.
    std::string name() const;
    std::size_t rank() const { return name().size(); }
    bool has(Axis axis) const;
    /// How many n axes there are.
    std::size_t batchRank() const { return batchRank_; }

    /// The order in memory that image operations see. It has n at most once, and always has h and w.
    std::span<const Axis> axes() const { return {axes_.data(), axisCount_}; }
    /// The letters of `axes`.
    std::string order() const;

    /// Adds a missing n in front, a missing c at the end, or a missing h or w beside the other.
    Layout with(Axis axis) const;
    /// With that many axes in the place of n, if it has one.
    Layout withBatchRank(std::size_t count) const;

    bool operator==(const Layout&) const = default;

private:
    std::array<Axis, 4> axes_{Axis::H, Axis::W};
    std::uint8_t axisCount_ = 2;
    std::uint8_t batchRank_ = 0;
    bool hasHeight_ = true;
    bool hasWidth_ = true;
};

/// The axis that a letter of a layout's name stands for.
Axis axisOf(char letter);

}  // namespace tl
