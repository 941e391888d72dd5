#include "ui/evaluation/layer_meter.h"

#include "core/devices/common/stopwatch.h"

namespace tl::ui {

Digest keyOfInputs(const std::vector<Result>& inputs) {
    Digest key;
    std::ranges::for_each(inputs, [&](const Result& input) { key = key.then(input.key); });
    return key;
}

std::shared_ptr<const LayerReport> LayerMeter::advance(Engine& engine,
                                                       const std::shared_ptr<const Expansion>& model,
                                                       const std::vector<Result>& inputs) {
    if (report_.model != model || report_.key != keyOfInputs(inputs)) {
        runner_.emplace(engine, *model, inputs);
        report_ = {model, keyOfInputs(inputs)};
    } else if (!runner_) {
        return nullptr;
    }
    constexpr double kMomentMs = 40;
    for (const Stopwatch stopwatch;
         report_.figures.size() < model->layers.size() && stopwatch.ms() < kMomentMs;) {
        const Layer& layer = model->layers[report_.figures.size()];
        const bool isListed =
            layer.hasValues() && (layer.kind == Layer::Kind::Computed || layer.kind == Layer::Kind::Input);
        report_.figures.push_back(isListed ? LayerFigures::measure(engine.device(), *runner_, layer)
                                           : LayerFigures());
    }
    if (report_.figures.size() == model->layers.size()) {
        runner_.reset();
    }
    return std::make_shared<const LayerReport>(report_);
}

}  // namespace tl::ui
