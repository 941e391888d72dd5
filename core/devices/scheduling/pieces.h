#pragma once

#include <array>
#include <cstdint>

// A GPU that drives a display is reset when a kernel runs for about two seconds, and no kernel can be
// cancelled. So a long launch is cut into pieces of about 100 ms.

namespace tl {

class Computation;
struct DeviceTraits;
struct Tile;

/// How long a plain kernel could take for this part of the output, on a slow device of this kind and size.
double pessimisticMs(const Computation& computation, const Tile& output, const DeviceTraits& device);
/// Whether that is long enough to need pieces.
bool needsPieces(double pessimisticMs, const DeviceTraits& device);

/// A box of a launch's work-groups.
struct Piece {
    std::array<std::int64_t, 3> first{};
    std::array<std::int64_t, 3> count{};

    std::int64_t groups() const { return count[0] * count[1] * count[2]; }
};

/// Hands out the work-groups of a launch in order, and learns how many of them make 100 ms.
class PieceCutter {
public:
    /// A piece has at least `leastGroups`, which keep the device busy. Without `cutsRows` it has whole rows.
    PieceCutter(const std::array<std::int64_t, 3>& groups, bool cutsRows, std::int64_t leastGroups,
                double pessimisticMs);

    std::int64_t totalGroups() const { return groups_[0] * groups_[1] * groups_[2]; }
    /// The piece that starts after `done` groups.
    Piece pieceAfter(std::int64_t done) const;
    void learn(const Piece& piece, double ms);

private:
    std::array<std::int64_t, 3> groups_;
    bool cutsRows_;
    double leastGroups_;
    double groupsInPiece_;
};

}  // namespace tl
