#pragma once

#include <optional>
#include <string>

#include "core/tensor/tensor_desc.h"

namespace tl {

struct DevicePlan;
struct DeviceTraits;
struct Parameter;
struct Schedule;
struct Tile;
class TileReader;

/// A transfer curve to draw: for each line, heights in 0..1 at equal steps over `domain`.
struct CurvePlot {
    Interval domain;
    std::vector<std::vector<double>> lines;
};

/// An operation with its values and its input's description settled. Immutable, so threads may share it.
class Computation {
public:
    /// The output loses its colour profile where it has another number of channels than the input.
    Computation(const TensorDesc& input, const TensorDesc& output);
    Computation(const Computation&) = delete;
    Computation& operator=(const Computation&) = delete;
    virtual ~Computation() = default;

    const TensorDesc& input() const { return input_; }
    const TensorDesc& output() const { return output_; }

    /// The whole rows of the input that some whole rows of the output need; by default, the same ones.
    virtual Region inputRegion(const Region& outputRegion) const;
    /// The most that any schedule holds in between, for such a tile.
    virtual std::int64_t scratchBytes(const Region& /*inputRegion*/, const Region& /*outputRegion*/) const {
        return 0;
    }

    /// One output element, before it is rounded to the output type. This defines the operation.
    virtual double reference(const TileReader& in, const Dims& at) const = 0;

    // Before it is rounded to the output type, a device's element may be off by the sum of these two.

    /// As a share of the element. Nothing for an exact step, which gives the same bits on every device.
    virtual std::optional<double> relativeError() const { return std::nullopt; }
    /// From the element's own terms. It is infinite where they are too large for f32 to give any answer. An
    /// exact step gives what another order of its arithmetic could change.
    virtual double absoluteError(const TileReader& /*in*/, const Dims& /*at*/) const { return 0; }
    /// Holds every element, before it is rounded, that finite inputs within `input` can give.
    virtual Interval outputRange(const Interval& input) const { return input; }

    /// Those that the device can run, best first. They depend on the whole step, never on a tile.
    virtual std::vector<Schedule> schedules(const DeviceTraits& device) const = 0;
    /// Other sizes of those, for the tuner to try.
    virtual std::vector<Schedule> variations(const DeviceTraits& device) const;
    virtual DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const = 0;

    /// Whether the output's memory would differ if the input's axes had other names.
    virtual bool dependsOnLayout() const { return true; }
    /// Arithmetic operations, counting a multiply-add as two; 0 where moving bytes is all the work.
    virtual double flops() const { return 0; }
    /// Likely mistakes that show in the parameters alone.
    virtual std::vector<std::string> warnings() const { return {}; }
    virtual std::optional<CurvePlot> curve() const { return std::nullopt; }

    /// Those that the step's file adds to the operation's table. They live as long as this does.
    virtual std::span<const Parameter> declaredParameters() const;
    /// Where the kernel is the user's, the seconds that it may take. It then runs in a process of its own,
    /// whole, and has no reference.
    virtual std::optional<double> timeLimit() const { return std::nullopt; }

private:
    TensorDesc input_;
    TensorDesc output_;
};

}  // namespace tl
