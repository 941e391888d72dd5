#include "core/engine/interactive/layer_figures.h"

namespace tl {

LayerFigures LayerFigures::of(const Tensor& values) {
    LayerFigures figures{.count = values.desc().elementCount()};
    const DType type = values.desc().dtype;
    const std::byte* bytes = values.bytes().data();
    double squares = 0;
    for (std::int64_t i = 0; i < figures.count; ++i) {
        const double value = loadElement(type, bytes, i);
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? figures.nans : figures.infinities);
            continue;
        }
        figures.range = {std::min(figures.range.low, value), std::max(figures.range.high, value)};
        figures.zeros += value == 0 ? 1 : 0;
        squares += value * value;
    }
    figures.rms = std::sqrt(squares / static_cast<double>(figures.count));
    return figures;
}

LayerFigures LayerFigures::measure(Device& device, LayerRunner& runner, const Layer& layer) {
    const Result result = runner.innerResultOf(layer);
    LayerFigures figures = result.tensor ? of(device.valuesOf(*result.tensor)) : LayerFigures();
    figures.ms = result.ms;
    figures.schedule = result.fallback.empty() ? result.schedule : result.fallback;
    figures.fault = result.deviceError;
    return figures;
}

}  // namespace tl
