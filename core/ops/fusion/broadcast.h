// Steps whose output element depends on the elements in its place in several inputs.
#pragma once

#include <map>

#include "core/ops/computation.h"
#include "core/ops/loops/strided_loop.h"

namespace tl {

/// The first input with the sizes that all of `inputs` broadcast to, apart from the channels, which stay its
/// own. Axes go by their letters, and several n axes line up at their ends. `names` are for the message.
/// Throws UserError.
TensorDesc broadcastPixels(const std::vector<TensorDesc>& inputs, const std::vector<std::string_view>& names);

/// One such step, or one that is fused with its per-element neighbours. An input may have any layout, and its
/// axes of length 1 serve the whole of the output's.
class BroadcastComputation : public Computation {
public:
    using Computation::Computation;

    /// The steps that are fused in this one, in order: each a BroadcastStep or a single per-element step.
    virtual std::vector<const Computation*> parts() const { return {this}; }
    /// The element of an input that serves a place in the output.
    Dims sourceOf(std::size_t input, const Dims& at) const;

    Splitting splitting() const final { return Splitting::Boxes; }
    Interval outputRange(const Interval& /*input*/) const final { return limitsOf(output().dtype); }
    std::vector<Schedule> schedules(const DeviceTraits& device) const final;
    std::vector<Schedule> variations(const DeviceTraits& device) const final;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final;

protected:
    std::vector<Tile> partialInputTiles(const Region& outputRegion) const final;

private:
    /// The most images in a row over which every input moves by a constant step.
    std::int64_t imagesInRun() const;
    StridedView viewOf(std::size_t input, const Tile& tile, const Region& box) const;
};

class BroadcastStep : public BroadcastComputation {
public:
    /// A step's place in a kernel.
    struct Site {
        LoopBody* body = nullptr;
        /// The loop's views of the step's inputs follow each other from this one on, without those of the
        /// further inputs that are `made`.
        std::size_t firstView = 0;
        /// By their places, the inputs that earlier steps of the kernel have made.
        std::map<std::size_t, std::string> made;
        /// The step's first tally, where it counts its faults.
        std::optional<std::size_t> tally;

        std::string read(std::size_t input, std::optional<int> channel) const;
    };

    using BroadcastComputation::BroadcastComputation;

    /// Adds the step's code, and returns its result in the output's type.
    virtual std::string write(const Site& site) const = 0;
    /// The file of the functions that its code calls.
    virtual std::string_view library() const = 0;
    /// Whether its code differs from channel to channel.
    virtual bool unrollsChannels() const = 0;
    /// Whether it reads another channel of its first input than the one that it makes.
    virtual bool mixesChannelsOfFirstInput() const = 0;
};

/// As `fuse`, where at least one of the two is a BroadcastComputation.
std::shared_ptr<const Computation> fuseBroadcasts(const std::shared_ptr<const Computation>& first,
                                                  const std::shared_ptr<const Computation>& second);

}  // namespace tl
