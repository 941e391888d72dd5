#include "core/ops/histogram/levels_onnx.h"

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {

OnnxScale OnnxScale::over(const OnnxValue& low, const OnnxValue& high, double most) {
    return {(low / 2).as(StoredType::F32),
            (low.like(2 * most) / (high - low)).min(limitsOf(DType::F32).high).as(StoredType::F32)};
}

OnnxScale OnnxScale::of(const LevelComputation& step, const OnnxValue& colors) {
    if (!isFloat(step.input().dtype)) {
        return {colors.like(LevelScale().halfLow), colors.like(LevelScale().scale)};
    }
    const Shape picture{placeOf(Axis::H), placeOf(Axis::W)};
    const OnnxValue low = colors.reduced("ReduceMin", picture).as(StoredType::F64);
    const OnnxValue high = colors.reduced("ReduceMax", picture).as(StoredType::F64);
    const OnnxValue width = high - low;
    const OnnxValue hasOwnRange = (low < 0) | (high > 1) | ((width < 1.0 / 16) & (width > 0));
    return over(low.like(0).unless(hasOwnRange, low), low.like(1).unless(hasOwnRange, high), 65535);
}

OnnxValue levelsInOnnx(const LevelComputation& step, const OnnxValue& colors) {
    const DType type = step.input().dtype;
    return isFloat(type) ? (OnnxScale::of(step, colors).shareOf(colors, 65535) + 0.5).floor()
                         : colors - limitsOf(type).low;
}

OnnxValue valuesAtLevels(const LevelComputation& step, const OnnxValue& levels) {
    const DType type = step.input().dtype;
    return isFloat(type) ? levels * (1.0F / 65535) : levels.round() + limitsOf(type).low;
}

OnnxValue histogramsInOnnx(const LevelComputation& step, const OnnxValue& levels, std::int64_t rows,
                           std::int64_t length) {
    constexpr std::int64_t kFirstWithHistograms = 16;
    OnnxGraph& graph = levels.graph();
    if (graph.opset() < kFirstWithHistograms) {
        throw UserError(fmt::format("a histogram needs opset {}, and the chain's model has opset {}",
                                    kFirstWithHistograms, graph.opset()));
    }
    const auto filled = [&](double value, std::int64_t width) {
        return levels.as(StoredType::F64).like(value).apply("Expand", {graph.wholes({rows, width})});
    };
    return filled(0, step.levelCount())
        .apply("ScatterElements", {levels.reshaped({rows, length}).as(StoredType::S64), filled(1, length)},
               {{"axis", ModelAttribute::whole(1)}, {"reduction", {.text = "add"}}});
}

OnnxValue everyLevel(const LevelComputation& step, OnnxGraph& graph) {
    return graph.wholes({}, {0})
        .apply("Range", {graph.wholes({}, {step.levelCount()}), graph.wholes({}, {1})})
        .as(StoredType::F64);
}

}  // namespace tl
