#include "core/compare/layer_comparison.h"

#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/engine/interactive/layer_figures.h"
#include "core/interchange/model_expansion.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/neural/convolution.h"

namespace tl {
namespace {

bool computes(const ChainStep& step) {
    return !is<KernelFreeComputation>(*step.computation) && !is<Rearrangement>(*step.computation);
}

/// Walks the layers twice over: once along A's own values, and once with B's in their place.
class LayerJudge {
public:
    LayerJudge(Engine& engine, const LayerComparisonRequest& request, const std::stop_token& stop)
        : engine_(&engine),
          request_(&request),
          model_(request.step->expansion.get()),
          chained_(engine, *model_, placed(request.inputsOfA), stop),
          alone_(engine, *model_, placed(request.inputsOfB.empty() ? request.inputsOfA : request.inputsOfB),
                 stop),
          distances_(model_->layers.size()) {}

    std::optional<LayerVerdict> judge(std::size_t index) {
        const Layer& layer = model_->layers[index];
        for (const std::size_t input : layer.inputs) {
            distances_[index] = std::max(distances_[index], distances_[input]);
        }
        distances_[index] += layer.kind == Layer::Kind::Computed ? 1 : 0;
        // Folded, it would make A's convolution again, and share the blame for B's.
        if (layer.unfoldedNode && divergent_.contains(layer.inputs.front())) {
            alone_.replace(layer.innerNode, alone_.resultOf(*layer.unfoldedNode));
        }
        const std::optional<Tensor> given = layer.hasValues() ? request_->b(index) : std::nullopt;
        if (!given) {
            return std::nullopt;
        }
        const Tensor b = inInnerOrder(*model_, layer, *given);
        const Result chained = chained_.innerResultOf(layer);
        const Tensor a = valuesOf(chained);
        const Tensor own = valuesOf(alone_.resultOf(layer.innerNode));
        const LayerFigures figures = LayerFigures::of(b);
        mixesPrecisions = mixesPrecisions || isMixed(a, b);
        const Tolerance tolerance =
            toleranceOf(layer, own, b, figures.rms, std::exchange(distances_[index], 0));

        LayerVerdict verdict{index, difference(a, b), difference(own, b, tolerance, Counting::VerdictOnly),
                             tolerance.summary()};
        verdict.loss = verdict.own.mismatches > 0 ? verdict.own.rmse() / figures.rms : 0;
        verdict.overflows = LayerFigures::of(a).isFinite() != figures.isFinite();
        verdict.ms = chained.ms;
        if (verdict.own.verdict() == Verdict::Different) {
            divergent_.insert(index);
        }
        if (verdict.own.mismatches > 0) {
            alone_.replace(layer.innerNode,
                           engine_->placeCached(KeyedTensor(convertedTo(b, own.desc().dtype))));
        }
        return verdict;
    }

    bool mixesPrecisions = false;

private:
    static bool isMixed(const Tensor& a, const Tensor& b) {
        return isFloat(a.desc().dtype) && isFloat(b.desc().dtype) && a.desc().dtype != b.desc().dtype;
    }

    std::vector<Result> placed(const std::vector<Tensor>& inputs) const {
        std::vector<Result> results;
        results.reserve(inputs.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            results.push_back(
                engine_->placeCached(KeyedTensor(convertedTo(inputs[i], model_->inputs[i].dtype))));
        }
        return results;
    }

    Tensor valuesOf(const Result& result) const {
        if (!result.tensor) {
            throw DeviceError(fmt::format("{} on {}: {}", request_->step->label(),
                                          engine_->device().info().name, result.deviceError));
        }
        return engine_->device().valuesOf(*result.tensor);
    }

    /// `distance` counts the layers since the last ones that B has.
    Tolerance toleranceOf(const Layer& layer, const Tensor& own, const Tensor& b, double rms, int distance) {
        const auto ownSteps = std::span(model_->steps).subspan(layer.steps.first - 1, layer.steps.length());
        const bool endsComputing =
            layer.innerNode >= layer.steps.first && computes(model_->stepAt(layer.innerNode));
        std::optional<Derivation> derivation;
        if (endsComputing) {
            const ChainStep& last = model_->stepAt(layer.innerNode);
            derivation = {last.computation};
            std::ranges::transform(last.inputs, std::back_inserter(derivation->inputs),
                                   [this](int node) { return valuesOf(alone_.resultOf(node)); });
        }
        ToleranceOverride chosen = request_->chosen;
        if (request_->sides > 0 && !mixesPrecisions && distance == 1 && endsComputing &&
            std::ranges::count_if(ownSteps, computes) == 1) {
            return stepTolerance(derivation->step, derivation->inputs, request_->sides, chosen);
        }
        if (!isFloat(own.desc().dtype)) {
            // A value on the edge between two levels may be rounded either way.
            return {chosen.absolute.value_or(layer.op == "QuantizeLinear" ? 1 : 0),
                    chosen.relative.value_or(0)};
        }
        chosen.relative = chosen.relative.value_or(relativeToleranceOf(own, b, distance));
        Tolerance tolerance = fileTolerance(own, b, derivation, chosen);
        // In f16, the rounding of a sum's terms is what counts, and those are about as large as the layer's
        // values.
        const bool isNarrow = own.desc().dtype == DType::F16 || b.desc().dtype == DType::F16;
        const double slack = layer.approximation + (isNarrow ? 8 * *chosen.relative * rms : 0);
        if (tolerance.allows) {
            tolerance.allows = [slack, usual = tolerance.allows](const Mismatch& found) {
                return found.excess <= slack || usual(found);
            };
        }
        // A convolution's terms are far larger than its values where its bias takes away their mean.
        if (tolerance.allows && isNarrow && derivation && is<Convolution>(*derivation->step)) {
            tolerance.allows = [step = derivation->step, inputs = TileReader(derivation->inputs),
                                share = 2 * *chosen.relative,
                                usual = tolerance.allows](const Mismatch& found) {
                return usual(found) ||
                       (std::isfinite(found.excess) &&
                        found.excess <= share * as<Convolution>(*step)->normOfTerms(inputs, found.at));
            };
        }
        return tolerance;
    }

    Engine* engine_;
    const LayerComparisonRequest* request_;
    const Expansion* model_;
    LayerRunner chained_;
    LayerRunner alone_;
    std::vector<int> distances_;
    std::set<std::size_t> divergent_;
};

const LayerVerdict* firstOf(const std::vector<LayerVerdict>& layers,
                            const std::function<bool(const LayerVerdict&)>& holds) {
    const auto found = std::ranges::find_if(layers, holds);
    return found != layers.end() ? &*found : nullptr;
}

}  // namespace

const LayerVerdict* LayerComparison::find(std::string_view name) const {
    return firstOf(layers, [&](const LayerVerdict& each) { return model->layers[each.layer].name == name; });
}

const LayerVerdict* LayerComparison::firstDivergent() const {
    return firstOf(layers, [](const LayerVerdict& each) { return each.own.verdict() == Verdict::Different; });
}

const LayerVerdict* LayerComparison::firstOverflowing() const {
    return firstOf(layers, &LayerVerdict::overflows);
}

std::vector<const LayerVerdict*> LayerComparison::lossiest() const {
    std::vector<const LayerVerdict*> losing;
    for (const LayerVerdict& each : layers) {
        if (each.loss > 0 && std::isfinite(each.loss)) {
            losing.push_back(&each);
        }
    }
    std::ranges::stable_sort(losing, std::greater(), &LayerVerdict::loss);
    losing.resize(std::min<std::size_t>(losing.size(), 5));
    return losing;
}

Difference LayerComparison::own() const {
    if (layers.empty() || firstDivergent() != nullptr) {
        return layers.empty() ? Difference() : firstDivergent()->own;
    }
    return std::ranges::max(
               layers, {},
               [](const LayerVerdict& each) { return std::pair(each.own.maxAbs, each.own.mismatches); })
        .own;
}

std::vector<std::string> LayerComparison::findings() const {
    const auto titleOf = [this](const LayerVerdict& each) {
        const std::string& op = model->layers[each.layer].op;
        return fmt::format("{} ({})", addressOf(each), op.empty() ? "an input" : op);
    };
    std::vector<std::string> sentences;
    if (const LayerVerdict* first = firstDivergent()) {
        sentences.push_back(fmt::format("The first layer to diverge is {}, by up to {:.4g}.", titleOf(*first),
                                        first->own.maxAbs));
    }
    if (const LayerVerdict* first = firstOverflowing(); first != nullptr || mixesPrecisions) {
        sentences.push_back(first ? fmt::format("The first layer to overflow is {}.", titleOf(*first))
                                  : "No layer overflows.");
    }
    std::vector<std::string> losses;
    for (const LayerVerdict* each : lossiest()) {
        losses.push_back(fmt::format("{} {:.2g}%", addressOf(*each), 100 * each->loss));
    }
    if (mixesPrecisions && !losses.empty()) {
        sentences.push_back(
            fmt::format("These lose most, as a share of their values: {}.", fmt::join(losses, ", ")));
    }
    return sentences;
}

LayerComparison compareLayers(Engine& engine, const LayerComparisonRequest& request,
                              const std::stop_token& stop) {
    LayerComparison comparison{request.step->number, request.prefix, request.step->expansion};
    LayerJudge judge(engine, request, stop);
    for (std::size_t layer = 0; layer < comparison.model->layers.size(); ++layer) {
        if (const std::optional<LayerVerdict> verdict = judge.judge(layer)) {
            comparison.layers.push_back(*verdict);
        }
    }
    comparison.mixesPrecisions = judge.mixesPrecisions;
    return comparison;
}

Pipeline withPrecision(Pipeline pipeline, DType precision) {
    for (Step& step : pipeline.steps) {
        if (step.isModel()) {
            step.set("precision", typeValue(precision));
        }
    }
    return pipeline;
}

}  // namespace tl
