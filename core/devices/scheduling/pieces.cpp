#include "core/devices/scheduling/pieces.h"

#include <algorithm>

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"

namespace tl {
namespace {

constexpr double kPieceMs = 100;

}  // namespace

double pessimisticMs(const Computation& computation, const Tile& output, const DeviceTraits& device) {
    double flopsPerUnitMs = device.isCpu ? 1e7 : 2e7;
    // The compute units of NVIDIA's recent GPUs are far wider than others.
    flopsPerUnitMs *= device.tensorCoreLocalBytes > 0 ? 8 : 1;
    const double share =
        static_cast<double>(output.region.size.product()) / static_cast<double>(output.whole.elementCount());
    return share * std::max(computation.flops(), static_cast<double>(computation.bytesMoved())) /
           (flopsPerUnitMs * device.computeUnits);
}

bool needsPieces(double pessimisticMs, const DeviceTraits& device) {
    // A CPU is never reset, and its driver compiles again for a launch with an offset.
    return pessimisticMs > (device.isCpu ? 2.5 : 0.5) * kPieceMs;
}

PieceCutter::PieceCutter(const std::array<std::int64_t, 3>& groups, bool cutsRows, std::int64_t leastGroups,
                         double pessimisticMs)
    : groups_(groups),
      cutsRows_(cutsRows),
      leastGroups_(static_cast<double>(leastGroups)),
      groupsInPiece_(static_cast<double>(totalGroups()) * kPieceMs / 4 / pessimisticMs) {}

Piece PieceCutter::pieceAfter(std::int64_t done) const {
    const std::int64_t row = groups_[0];
    const std::int64_t plane = row * groups_[1];
    const double usual = std::max(groupsInPiece_, leastGroups_);
    // A short rest goes along, since a piece of its own would leave most of the device idle.
    const std::int64_t wanted = static_cast<double>(totalGroups() - done) < 1.5 * usual
                                    ? totalGroups() - done
                                    : static_cast<std::int64_t>(usual);
    const std::array first{done % row, done % plane / row, done / plane};
    if (done % plane == 0 && wanted >= plane) {
        return {first, {row, groups_[1], wanted / plane}};
    }
    if (done % row == 0 && (wanted >= row || !cutsRows_)) {
        return {first, {row, std::clamp<std::int64_t>(wanted / row, 1, groups_[1] - first[1]), 1}};
    }
    return {first, {std::min(wanted, row - first[0]), 1, 1}};
}

void PieceCutter::learn(const Piece& piece, double ms) {
    // The groups at the start may have had less to do than the rest, so pieces grow by degrees.
    const double most = 8 * std::max(groupsInPiece_, leastGroups_);
    groupsInPiece_ = std::min(most, static_cast<double>(piece.groups()) * kPieceMs / std::max(ms, 1e-3));
}

}  // namespace tl
