#include "core/ops/fusion/blocked_transposition.h"

#include <algorithm>

#include "core/ops/device_plan.h"

namespace tl {
namespace {

constexpr std::string_view kBlocks = "blocks";

/// The output's axes in the order of the kernel's Axes. Nothing where none runs along the input's memory.
std::optional<std::array<Axis, 4>> transposedAxesOf(const Rearrangement& step) {
    const TensorDesc& output = step.output();
    const auto isX = [&](Axis axis) { return output.size[axis] > 1 && output.strides()[axis] == 1; };
    const auto isY = [&](Axis axis) { return step.shiftAlong(axis).dot(step.input().strides()) == 1; };
    std::array<Axis, 4> axes = kAllAxes;
    std::ranges::stable_sort(axes, std::greater(),
                             [&](Axis axis) { return std::pair(isX(axis), isY(axis)); });
    return isX(axes[0]) && isY(axes[1]) ? std::optional(axes) : std::nullopt;
}

}  // namespace

std::optional<Schedule> blockedTranspositionFor(const Rearrangement& step) {
    constexpr int kSquare = 8;
    constexpr int kBlock = 64;
    const auto axes = step.hasConstantSteps() ? transposedAxesOf(step) : std::nullopt;
    if (!axes || std::min(step.output().size[(*axes)[0]], step.output().size[(*axes)[1]]) < kSquare) {
        return std::nullopt;
    }
    return Schedule{kBlocks, {1, 1}, {kBlock, kBlock}};
}

bool isBlockedTransposition(const Schedule& schedule) {
    return schedule.variant == kBlocks;
}

DevicePlan blockedTransposition(const Rearrangement& step, const Schedule& schedule, const Tile& in,
                                const Tile& out) {
    // These two are as in transpose_blocks.cl.
    struct Walk {
        std::int64_t length;
        std::int64_t inStep;
        std::int64_t outStep;
    };
    struct Axes {
        std::array<Walk, 4> each;
        std::int64_t firstInput;
    };
    const Dims strides = in.desc().strides();
    Axes axes{.firstInput = (step.sourceOf(out.region.origin) - in.region.origin).dot(strides)};
    std::ranges::transform(transposedAxesOf(step).value(), axes.each.begin(), [&](Axis axis) {
        return Walk{out.region.size[axis], step.shiftAlong(axis).dot(strides), out.desc().strides()[axis]};
    });
    const auto& [x, y, inner, outer] = axes.each;
    const int block = schedule.item[0];
    ProgramSource source(1);
    source.define("IN", unsignedOfSize(in.whole.dtype))
        .define("BLOCK", block)
        .include("fusion/transpose_blocks.cl");
    return {{{source.text(),
              "transpose_blocks",
              {KernelArgument::input(), KernelArgument::output(), KernelArgument::value(axes)},
              {divideUp(x.length, block), divideUp(y.length, block), inner.length * outer.length}}}};
}

}  // namespace tl
