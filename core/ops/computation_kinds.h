// The computations that a device does not run as kernels of ours.
#pragma once

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"

namespace tl {

/// Has no kernel of ours, so it has no schedule and no plan.
class KernelFreeComputation : public Computation {
public:
    using Computation::Computation;

    Splitting splitting() const final { return Splitting::None; }
    std::vector<Schedule> schedules(const DeviceTraits& /*device*/) const final { return {}; }
    DevicePlan plan(const Schedule& /*schedule*/, const Tile& /*in*/, const Tile& /*out*/) const final {
        return {};
    }
};

/// Its input's bytes under another description. The two share their memory.
class Reinterpretation final : public KernelFreeComputation {
public:
    using KernelFreeComputation::KernelFreeComputation;

    double reference(const TileReader& in, const Dims& at) const override {
        return in(input().positionOf(at.dot(output().strides())));
    }
    bool dependsOnLayout() const override { return false; }
};

/// A tensor that is already on the host. It has no inputs.
class ConstantTensor final : public KernelFreeComputation {
public:
    ConstantTensor(Tensor values, std::vector<std::string> notes)
        : KernelFreeComputation(std::vector<TensorDesc>(), values.desc()),
          values_(std::move(values)),
          notes_(std::move(notes)) {}

    const Tensor& values() const { return values_; }
    double reference(const TileReader& /*in*/, const Dims& at) const override { return values_.at(at); }
    std::vector<std::string> warnings() const override { return notes_; }

private:
    Tensor values_;
    std::vector<std::string> notes_;
};

/// Null where the computation is of another kind.
template <class Kind>
const Kind* as(const Computation& computation) {
    return dynamic_cast<const Kind*>(&computation);
}

template <class Kind>
bool is(const Computation& computation) {
    return as<Kind>(computation) != nullptr;
}

}  // namespace tl
