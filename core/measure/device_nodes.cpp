#include "core/measure/device_nodes.h"

#include <algorithm>

namespace tl {

DeviceNodes::DeviceNodes(Device& device, const Tensor& input, const Chain& chain) : chain_(&chain) {
    add(0, device.upload(input).tensor);
    for (const ChainStep& step : chain.steps) {
        if (const Tensor* loaded = step.loadedTensor()) {
            add(step.number, device.upload(*loaded).tensor);
        }
    }
}

DeviceInputs DeviceNodes::inputsOf(const Stage& stage) const {
    DeviceInputs inputs(stage.inputs.size());
    std::ranges::transform(stage.inputs, inputs.begin(), [this](int node) { return at(node); });
    return inputs;
}

void DeviceNodes::keepForStepsAfter(int node) {
    std::erase_if(tensors_, [&](const auto& entry) {
        const int held = entry.first;
        const auto readsIt = [held](const ChainStep& step) {
            return std::ranges::count(step.inputs, held) > 0;
        };
        return held > 0 && held < node && chain_->steps[held - 1].loadedTensor() == nullptr &&
               std::ranges::none_of(std::span(chain_->steps).subspan(node), readsIt);
    });
}

}  // namespace tl
