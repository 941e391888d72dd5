#pragma once

#include <memory>

#include "core/ops/computation.h"

namespace tl {

/// The kernel code of a per-element step: a function STEP from a vector of IN to a vector of OUT. After the
/// values, it takes one uint8 for each of `perChannel`, and then a pointer to `constants` if there are any.
struct Snippet {
    std::string_view file;
    std::vector<std::pair<std::string_view, std::string>> defines;
    /// Each has one word for every output channel.
    std::vector<std::vector<std::uint32_t>> perChannel;
    std::vector<std::byte> constants;
    /// Whether the values index the constants, which then gain from local memory.
    bool gathers = false;
    /// Set by ElementwiseComputation.
    DType from = DType::U8;
    DType to = DType::U8;
};

/// A step whose output element depends only on the input element in its place. One input channel may feed
/// several output channels.
class ElementwiseComputation : public Computation {
public:
    using Computation::Computation;

    /// The reference for one element of output channel `channel`.
    virtual double apply(double value, std::int64_t channel) const = 0;
    virtual std::vector<Snippet> snippets() const = 0;

    Region inputRegion(const Region& outputRegion) const final;
    double reference(const TileReader& in, const Dims& at) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final;

protected:
    /// What `snippets` returns for a single step.
    std::vector<Snippet> only(Snippet snippet) const;
};

/// One computation with the bits of `first` and then `second`, or null where they cannot be one kernel.
std::shared_ptr<const Computation> fuse(const std::shared_ptr<const Computation>& first,
                                        const std::shared_ptr<const Computation>& second);

}  // namespace tl
