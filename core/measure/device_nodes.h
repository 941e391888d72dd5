#pragma once

#include <map>

#include "core/devices/common/device.h"
#include "core/pipeline/plan.h"

namespace tl {

/// Keeps a chain's results on a device while its steps are timed one after the other.
class DeviceNodes {
public:
    /// Uploads the input, and what the chain loads. The chain must outlive it.
    DeviceNodes(Device& device, const Tensor& input, const Chain& chain);

    const SharedDeviceTensor& at(int node) const { return tensors_.at(node); }
    DeviceInputs inputsOf(const Stage& stage) const;
    void add(int node, SharedDeviceTensor result) { tensors_[node] = std::move(result); }
    /// Frees the results that no step after this node reads. What was uploaded stays.
    void keepForStepsAfter(int node);

private:
    const Chain* chain_;
    std::map<int, SharedDeviceTensor> tensors_;
};

}  // namespace tl
