#include "core/explain/chain_split.h"

#include <algorithm>

#include "core/explain/amendment.h"

namespace tl {
namespace {

bool isOneOf(const Step& step, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, step.operation().name) > 0;
}

bool endsChains(const Step& step) {
    return isOneOf(step, {"normalize", "depth_convert", "quantize", "dequantize"});
}

bool keepsSize(const ChainStep& step) {
    if (!step.computation || step.inputs.size() != 1) {
        return false;
    }
    const Dims& in = step.computation->input().size;
    const Dims& out = step.computation->output().size;
    return in.n == out.n && in.h == out.h && in.w == out.w;
}

bool canBeMeasured(const Step& step, const ChainStep& prepared) {
    const bool isKnown = endsChains(step) ||
                         isOneOf(step, {"channels", "transpose", "orient", "crop", "resize", "pad"}) ||
                         (isOneOf(step, {"lut", "color"}) && keepsSize(prepared));
    return step.from().empty() && (isKnown || !step.isEnabled());
}

/// `measured` is where the steps begin that can all be measured.
ChainSplit splitAt(const Pipeline& pipeline, const Chain& chain, std::size_t kept, std::size_t measured) {
    ChainSplit split{kept};
    bool hasResized = false;
    for (std::size_t i = kept; i < pipeline.steps.size(); ++i) {
        const Step& step = pipeline.steps[i];
        const ChainStep& prepared = chain.steps[i];
        if (!step.isEnabled()) {
            continue;
        }
        hasResized = hasResized || isOneOf(step, {"resize"});
        split.cropsFirst = split.cropsFirst || (isOneOf(step, {"crop"}) && !hasResized);
        if (isOneOf(step, {"transpose"})) {
            split.transposition = step;
        } else if (i < measured && !movesPixels(step)) {
            split.between.push_back(Finding::kept(step));
        } else if (isOneOf(step, {"lut", "color"})) {
            split.hints.tones.push_back(Finding::kept(step));
        } else if (endsChains(step)) {
            split.hints.ending.push_back(Finding::kept(step));
        }
        if (i >= measured && isOneOf(step, {"normalize"})) {
            split.hints.normalization = Normalization::of(prepared);
        } else if (isOneOf(step, {"quantize"})) {
            split.hints.quantizationScale =
                prepared.arguments->numbers(step.operation().parameter("scale"))[0];
        }
    }
    return split;
}

}  // namespace

std::vector<ChainSplit> ChainSplit::allOf(const Pipeline& pipeline, const Chain& chain) {
    const std::vector<Step>& steps = pipeline.steps;
    std::size_t measured = steps.size();
    while (measured > 0 && canBeMeasured(steps[measured - 1], chain.steps[measured - 1])) {
        --measured;
    }
    std::vector all{splitAt(pipeline, chain, measured, measured)};
    std::size_t earliest = measured;
    for (std::size_t end = measured; end > 0 && steps[end - 1].from().empty(); --end) {
        const std::size_t i = end - 1;
        if (steps[i].isEnabled() && movesPixels(steps[i])) {
            earliest = i;
        } else if (steps[i].isEnabled() && !keepsSize(chain.steps[i])) {
            break;
        }
    }
    if (earliest < measured) {
        all.push_back(splitAt(pipeline, chain, earliest, measured));
    }
    return all;
}

}  // namespace tl
