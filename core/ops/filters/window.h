#pragma once

#include "core/ops/common/border.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"

namespace tl {

/// A step that works each element out from the square around it, in its own channel.
class WindowComputation : public Computation {
public:
    WindowComputation(const TensorDesc& input, DType to, int side, Border border)
        : Computation(input, input.withType(to)), side_(side), border_(border) {}

    std::vector<Tile> partialInputTiles(const Region& outputRegion) const final;
    double reference(const TileReader& in, const Dims& at) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final;

protected:
    static constexpr int kMostValues = 25;

    int side() const { return side_; }

    /// Row by row, and then zeros.
    std::array<double, kMostValues> windowAt(const TileReader& in, const Dims& at) const;
    /// The values come row by row, and may be reordered.
    virtual double ofWindow(std::span<double> values) const = 0;
    /// Adds `of_window` for window.cl.
    virtual void includeIn(ProgramSource& source) const = 0;

private:
    int side_;
    Border border_;
};

}  // namespace tl
