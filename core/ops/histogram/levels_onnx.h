// What levels.h works out, in ONNX. Every value is taken to be finite.
#pragma once

#include "core/ops/common/onnx_planes.h"
#include "core/ops/histogram/levels.h"

namespace tl {

/// A LevelScale for each plane.
struct OnnxScale {
    OnnxValue halfLow;
    OnnxValue scale;

    /// `low` and `high` are doubles.
    static OnnxScale over(const OnnxValue& low, const OnnxValue& high, double most);
    static OnnxScale of(const LevelComputation& step, const OnnxValue& colors);

    OnnxValue shareOf(const OnnxValue& colors, double most) const {
        return ((colors * 0.5 - halfLow) * scale).clamped(0, most);
    }
};

OnnxValue levelsInOnnx(const LevelComputation& step, const OnnxValue& colors);
OnnxValue valuesAtLevels(const LevelComputation& step, const OnnxValue& levels);
/// From `rows` rows of `length` levels, a histogram of doubles for each. Throws UserError for an old opset.
OnnxValue histogramsInOnnx(const LevelComputation& step, const OnnxValue& levels, std::int64_t rows,
                           std::int64_t length);
/// 0 to the last level, as doubles.
OnnxValue everyLevel(const LevelComputation& step, OnnxGraph& graph);

}  // namespace tl
