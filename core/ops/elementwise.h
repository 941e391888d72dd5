#pragma once

#include <memory>

#include "core/ops/computation.h"
#include "core/ops/snippet.h"

namespace tl {

/// A step whose output element depends only on the input element in its place. One input channel may feed
/// several output channels.
class ElementwiseComputation : public Computation {
public:
    using Computation::Computation;

    /// The reference for one element of output channel `channel`.
    virtual double apply(double value, std::int64_t channel) const = 0;
    virtual std::vector<Snippet> snippets() const = 0;

    bool dependsOnLayout() const override;
    double reference(const TileReader& in, const Dims& at) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const final;
    std::vector<Schedule> variations(const DeviceTraits& device) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final;

protected:
    /// What `snippets` returns for a single step.
    std::vector<Snippet> only(Snippet snippet) const;
};

}  // namespace tl
