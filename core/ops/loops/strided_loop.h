// The host's half of strided_loop.cl, the kernel that combines tensors of any layouts element by element.
#pragma once

#include <set>

#include "core/ops/device_plan.h"
#include "core/ops/loops/loop_body.h"
#include "core/ops/loops/snippet.h"

namespace tl {

/// Where a loop finds its elements in one buffer. A stride of 0 broadcasts.
struct StridedView {
    DType type = DType::U8;
    /// Of the element for the box's corner, in channel 0 of `channels`.
    std::int64_t offset = 0;
    Dims strides;
    /// How many channels each pixel has from `offset` on; 0 where the view has no whole pixels.
    std::int64_t channels = 0;
    /// Which of the job's inputs the buffer is.
    std::size_t input = 0;

    /// Of a tile's buffer, from the pixel at `corner` on.
    static StridedView of(const Tile& tile, const Dims& corner, std::size_t input = 0);
};

/// One launch, which fills a box of an output.
struct StridedLoop {
    /// The most channels that a loop makes at once, or takes apart in registers.
    static constexpr int kMostInterleaved = 16;

    /// In the output's coordinates.
    Region box;
    /// The output's.
    Layout order;
    StridedView output;
    std::vector<StridedView> inputs;
    /// Returns the result, in the output's type.
    std::function<std::string(LoopBody&)> write;
    /// Whether `write` must know its channel. Without that, a loop still makes a few channels at once where
    /// that is quicker.
    bool unrollsChannels = false;
    /// The per-element steps that `write` calls, and other files of functions.
    std::vector<Snippet> snippets;
    std::set<std::string_view> libraries;
    /// How many steps count their faults.
    std::int64_t countingSteps = 0;

    static std::vector<Schedule> schedules(const DeviceTraits& device);
    static std::vector<Schedule> variations(const DeviceTraits& device);
    static bool runs(const Schedule& schedule);
    Launch launch(const Schedule& schedule) const;

private:
    LoopBody bodyFor(bool isUnrolled) const;
    bool gainsFromUnrolling(const LoopBody& rolled) const;
};

}  // namespace tl
