#pragma once

#include <memory>

#include "core/ops/computation.h"
#include "core/ops/fusion/input_check.h"

namespace tl {

/// A step whose output element depends only on the input element in its place. One input channel may feed
/// several output channels.
class ElementwiseComputation : public Computation {
public:
    using Computation::Computation;

    /// The reference for one element of output channel `channel`.
    virtual double apply(double value, std::int64_t channel) const = 0;
    virtual std::vector<Snippet> snippets() const = 0;
    /// The same bits in the way that is quickest on a CPU.
    virtual std::vector<Snippet> snippetsForCpu() const { return snippets(); }

    /// By default, for the values that `apply` takes past the output type's limits. It must rise or fall.
    virtual std::vector<InputCheck> checks() const;
    /// The snippets of each step after those of its checks, where `place` steps come before them in a kernel.
    std::vector<Snippet> checkedSnippets(std::size_t place) const;
    /// The steps that are fused in this one, in order.
    virtual std::vector<const ElementwiseComputation*> parts() const { return {this}; }

    Splitting splitting() const final { return Splitting::Boxes; }
    bool dependsOnLayout() const override;
    Interval outputRange(const Interval& /*input*/) const final { return limitsOf(output().dtype); }
    double reference(const TileReader& in, const Dims& at) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const final;
    std::vector<Schedule> variations(const DeviceTraits& device) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final;

    /// By default, a table of every value of the input's type, which must have 16 bits at most.
    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override;

protected:
    /// What `snippets` returns for a single step.
    std::vector<Snippet> only(Snippet snippet) const;
    /// Adds the check for NaN, where floats become integers.
    void addNanCheck(std::vector<InputCheck>& all) const;
    /// Adds a check, unless no value of the input's type can fail it. `side` is as for `harmlessInputs`, and
    /// also gets the channel.
    void addCheck(std::vector<InputCheck>& all, RangeFault fault,
                  const std::function<int(double, std::int64_t)>& side) const;
};

}  // namespace tl
