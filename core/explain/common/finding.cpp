#include "core/explain/common/finding.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/number_text.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/chain.h"
#include "core/pipeline/step_text.h"

namespace tl {

Finding Finding::of(const std::string& text, const std::vector<std::string>& steps) {
    Finding finding{.aspects = {{text}}};
    std::ranges::transform(steps, std::back_inserter(finding.steps), parseStep);
    return finding;
}

Finding Finding::kept(const Step& step) {
    Finding finding{{step}, {{"do as in " + formatStep(step)}}};
    finding.steps[0].setName("");
    return finding;
}

std::string Finding::text() const {
    std::vector<std::string> texts;
    std::ranges::transform(aspects, std::back_inserter(texts), &Aspect::text);
    std::erase(texts, "");
    return fmt::format("{}", fmt::join(texts, ", and "));
}

Findings operator+(Findings first, const Findings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

std::vector<Step> stepsOf(const Findings& findings) {
    std::vector<Step> steps;
    for (const Finding& finding : findings) {
        steps.insert(steps.end(), finding.steps.begin(), finding.steps.end());
    }
    return steps;
}

std::optional<Tensor> runOnHost(const Findings& findings, Tensor samples) {
    AssetStore assets;
    for (const ChainStep& step : Chain::prepare({.steps = stepsOf(findings)}, samples.desc(), assets).steps) {
        if (step.state != StepState::Ready) {
            return std::nullopt;
        }
        const TensorDesc& desc = step.computation->output();
        const Dims strides = desc.strides();
        const TileReader in(samples);
        Bytes output(desc.byteCount());
        for (Dims at; at.w < desc.size.w; ++at.w) {
            for (at.c = 0; at.c < desc.size.c; ++at.c) {
                storeElement(desc.dtype, output.data(), at.dot(strides), step.computation->reference(in, at));
            }
        }
        samples = Tensor(desc, std::move(output));
    }
    return samples;
}

double roundToDigits(double value, int digits) {
    return numberFrom<double>(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

}  // namespace tl
