#pragma once

#include <optional>

#include "core/tensor/difference.h"
#include "core/tensor/summary.h"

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
    /// How far a device may be from the reference where no finite input exceeds `inputMagnitude`.
    virtual Tolerance tolerance(double /*inputMagnitude*/) const { return {}; }

    /// Those that the device can run, best first. They depend on the whole step, never on a tile.
    virtual std::vector<Schedule> schedules(const DeviceTraits& device) const = 0;
    /// Other sizes of those, for the tuner to try.
    virtual std::vector<Schedule> variations(const DeviceTraits& device) const;
    virtual DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const = 0;

    /// Whether the output's memory would differ if the input's axes had other names.
    virtual bool dependsOnLayout() const { return true; }
    /// Arithmetic operations, counting a multiply-add as two; 0 where moving bytes is all the work.
    virtual double flops() const { return 0; }
    /// Likely mistakes that show in the values alone.
    virtual std::vector<std::string> warnings() const { return {}; }
    /// Likely mistakes that show in the input's statistics.
    virtual std::vector<std::string> warningsFor(const Summary& /*input*/) const { return {}; }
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
