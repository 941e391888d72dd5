#pragma once

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/loops/snippet.h"

namespace tl {

/// A step that only moves elements. It says where each comes from, and the rest follows from that.
class Rearrangement : public Computation {
public:
    Rearrangement(const TensorDesc& input, const TensorDesc& output, double fill = 0);

    /// A place above, below or beside the input stands for the fill value. A move along one axis must shift
    /// the source by the same amount wherever it starts on the others.
    virtual Dims sourceOf(const Dims& at) const = 0;
    /// Whether an element can end in another channel than it came from.
    virtual bool movesChannels() const { return false; }
    /// Whether tables of rows and columns can describe it: what is above or below the input makes up whole
    /// rows in the output's memory, and the tables are quick to make.
    virtual bool suitsTables() const { return true; }

    /// Whether nothing is filled in, and each step along an axis shifts the source by the same amount.
    virtual bool hasConstantSteps() const { return false; }
    /// What one step along an axis of the output adds to the source.
    Dims shiftAlong(Axis axis) const;
    double fill() const { return fill_; }

    Splitting splitting() const override { return Splitting::Boxes; }
    Region inputRegion(const Region& outputRegion) const final;
    Interval outputRange(const Interval& input) const final;
    double reference(const TileReader& in, const Dims& at) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const override;
    std::vector<Schedule> variations(const DeviceTraits& device) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override;
    std::vector<std::string> warnings() const override;

    /// Those that can also run per-element steps on either side. They need `suitsTables`.
    virtual std::vector<Schedule> fusingSchedules(const DeviceTraits& device) const;
    virtual DevicePlan fusedPlan(const Schedule& schedule, const Tile& in, const Tile& out,
                                 const std::vector<Snippet>& before, const std::vector<Snippet>& after) const;

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const final;

protected:
    /// A program that ends with rearrange_common.cl, and the values of its `constants` and `fill`.
    struct FusedProgram {
        ProgramSource source;
        KernelArgument constants;
        KernelArgument fill;
        bool differsByChannel = false;
    };

    FusedProgram fusedProgram(const std::vector<Snippet>& before, const std::vector<Snippet>& after,
                              bool fills, bool mayUseLocalMemory) const;

private:
    Schedule tableSchedule(const DeviceTraits& device) const;

    double fill_;
};

}  // namespace tl
