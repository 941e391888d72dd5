#include "core/ops/loops/loop_body.h"

#include <fmt/core.h>

#include "core/ops/device_plan.h"

namespace tl {

void LoopBody::beginChannel(int channel) {
    channel_ = channel;
    nextScalar_ = 0;
}

std::string LoopBody::read(std::size_t view, std::optional<int> channel) {
    channel = channel ? channel : channel_;
    const Operand operand{view, !channel};
    const auto index = std::ranges::find(operands_, operand) - operands_.begin();
    if (index == std::ssize(operands_)) {
        operands_.push_back(operand);
    }
    return fmt::format("READ_OPERAND({}, {})", index, channel.value_or(0));
}

std::string LoopBody::coordinate(Axis axis) {
    if (axis == Axis::C && channel_) {
        return fmt::format("(int8){}", *channel_);
    }
    coordinates_.insert(axis);
    return fmt::format("coordinates_along(LOOP_OF_{0}, nest->origin.{0}, place, count)", letterOf(axis));
}

std::string LoopBody::scalar(float value) {
    scalars_.resize(std::max(scalars_.size(), nextScalar_ + 1));
    scalars_[nextScalar_] = value;
    return fmt::format("SCALAR({})", nextScalar_++);
}

std::string LoopBody::let(DType type, std::string_view expression) {
    std::string name = fmt::format("v{}", names_++);
    add(fmt::format("const {}x8 {} = {};", nameOf(type), name, expression));
    return name;
}

void LoopBody::add(std::string_view statement) {
    text_ += fmt::format(" \\\n    {}", statement);
}

std::vector<float> LoopBody::scalars() const {
    std::vector<float> padded = scalars_;
    padded.resize(roundUp(std::ssize(padded) + 1, 2));
    return padded;
}

}  // namespace tl
