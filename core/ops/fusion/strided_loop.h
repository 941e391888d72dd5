// The host's half of strided_loop.cl, the kernel that combines tensors of any layouts element by element.
#pragma once

#include <set>

#include "core/ops/device_plan.h"
#include "core/ops/fusion/snippet.h"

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

/// Collects the OpenCL C that makes eight elements. Its functions return expressions for vectors of eight.
class LoopBody {
public:
    /// The output channel that is being made, where a loop makes all of its channels at once.
    std::optional<int> channel() const { return channel_; }

    /// One of the loop's inputs, in its own type: the given channel, else the one that is being made.
    std::string read(std::size_t view, std::optional<int> channel = {});
    /// As int8.
    std::string coordinate(Axis axis);
    /// As float8. Another value needs no other program.
    std::string scalar(float value);
    /// Gives the expression a name. `type` is that of one element.
    std::string let(DType type, std::string_view expression);
    void add(std::string_view statement);

private:
    friend struct StridedLoop;

    /// A view that is read either in fixed channels, or in the channel that a loop walks.
    struct Operand {
        std::size_t view = 0;
        bool followsChannel = false;

        bool operator==(const Operand&) const = default;
    };

    std::optional<int> channel_;
    std::vector<Operand> operands_;
    std::set<Axis> coordinates_;
    std::vector<float> scalars_;
    /// The scalars of each channel are asked for in the same order, and share their places.
    std::size_t nextScalar_ = 0;
    std::string text_;
    int names_ = 0;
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
