#include "core/codegen/onnx_deviation.h"

#include <cmath>
#include <random>

#include <fmt/core.h>

#include "core/codegen/onnx_chain.h"
#include "core/compare/tolerance.h"
#include "core/engine/engine.h"
#include "core/interchange/model_expansion.h"
#include "core/io/input/input.h"
#include "core/ops/operation.h"

namespace tl {
namespace {

struct FiniteValues {
    double magnitude = 0;
    bool areAll = true;

    static FiniteValues of(const Tensor& tensor) {
        FiniteValues found;
        for (std::int64_t i = 0, count = tensor.desc().elementCount(); i < count; ++i) {
            const double size = std::abs(tensor.at(i));
            found = std::isfinite(size) ? FiniteValues{std::max(found.magnitude, size), found.areAll}
                                        : FiniteValues{found.magnitude, false};
        }
        return found;
    }
};

Tensor outputOf(Engine& engine, const ChainStep& step, const std::vector<Tensor>& inputs,
                const std::stop_token& stop) {
    if (!step.expansion) {
        return engine.runAlone(step, inputs, {}, stop).output;
    }
    std::vector<Result> placed;
    std::ranges::transform(inputs, step.expansion->inputs, std::back_inserter(placed),
                           [&](const Tensor& input, const TensorDesc& desc) {
                               return engine.placeCached(KeyedTensor(convertedTo(input, desc.dtype)));
                           });
    const Result result = engine.evaluateStep(step, placed, stop);
    if (!result.tensor) {
        throw DeviceError(fmt::format("{}: {}", step.label(), result.deviceError));
    }
    return engine.device().valuesOf(*result.tensor);
}

/// The step that the exported operators are, where that is another than this one. ONNX sums in f32, and a
/// merged model keeps its own types.
std::optional<ChainStep> standInFor(const Chain& chain, ChainStep step) {
    step.digest = step.digest.then("as exported");
    if (!step.expansion) {
        step.computation = step.computation->closestInOnnx();
        return step.computation ? std::optional(step) : std::nullopt;
    }
    Values values = step.arguments->values();
    if (values.erase("precision") == 0) {
        return std::nullopt;
    }
    std::vector<TensorDesc> inputs;
    std::vector<const Tensor*> loaded;
    for (const int node : step.inputs) {
        const TensorDesc desc = chain.outputAfter(node).value();
        inputs.push_back(isFloat(desc.dtype) ? desc.withType(DType::F32) : desc);
        loaded.push_back(node > 0 ? chain.steps[node - 1].loadedTensor() : nullptr);
    }
    step.expansion =
        std::make_shared<const Expansion>(expandModel(Arguments(*step.operation, values, inputs), loaded));
    return step;
}

/// What two orders of the step's f32 arithmetic can differ by, from the terms of a sample of its elements.
double roundingOfStep(const Computation& step, const std::vector<Tensor>& inputs, double magnitude) {
    constexpr std::int64_t kSamples = 4096;
    // Runtimes work out such as exp and tanh to a few units in the last place.
    constexpr double kLeastRelative = 0x1p-21;
    const TileReader reader(inputs);
    const std::int64_t count = step.output().elementCount();
    const std::int64_t stride = count > kSamples ? count / kSamples + 1 : 1;
    double absolute = 0;
    for (std::int64_t i = 0; i < count; i += stride) {
        const double error = step.absoluteError(
            reader, step.output().positionOf(std::min(count - 1, i + i / stride % stride)));
        absolute = std::isfinite(error) ? std::max(absolute, error) : absolute;
    }
    return 2 * (absolute + std::max(step.relativeError().value_or(0), kLeastRelative) * magnitude);
}

double roundingOfModel(const ChainStep& step, const Tensor& output, double magnitude) {
    const Expansion& expansion = *step.expansion;
    const bool isHalf = std::ranges::any_of(
        modelOf(step).weights, [](const auto& entry) { return entry.second.type() == StoredType::F16; });
    const Operand kind(convertedTo(output, isHalf ? DType::F16 : DType::F32));
    return relativeToleranceOf(kind, kind, expansion.depthOf(expansion.output)) * magnitude +
           expansion.layers[expansion.output].approximation;
}

/// The least error can take a value across a rounding to that type.
double afterRounding(DType type, double error, double magnitude) {
    if (!isFloat(type)) {
        return std::floor(error) + 1;
    }
    return error + (type == DType::F16 ? std::ldexp(1.0, std::ilogb(std::max(magnitude, 0x1p-14)) - 10) : 0);
}

std::optional<StepDeviation> deviationOf(Engine& engine, const Chain& chain, const ChainStep& step,
                                         const std::vector<Tensor>& inputs, const Tensor& output,
                                         const std::stop_token& stop) {
    if (!step.expansion && step.computation->isExactInOnnx()) {
        return std::nullopt;
    }
    const std::optional<ChainStep> standIn = standInFor(chain, step);
    const double magnitude = FiniteValues::of(output).magnitude;
    const double rounding = step.expansion
                                ? roundingOfModel(step, output, magnitude)
                                : roundingOfStep(*standIn.value_or(step).computation, inputs, magnitude);
    StepDeviation found{step.number, step.operation->name,
                        afterRounding(output.desc().dtype, rounding, magnitude),
                        "a runtime rounds its arithmetic otherwise"};
    if (standIn) {
        found.maxAbs += difference(outputOf(engine, *standIn, inputs, stop), output).maxAbs;
        found.cause = step.expansion ? "the model keeps its own precision" : "ONNX sums in f32";
    }
    return found;
}

/// Every value moved by `amount` times a sign.
Tensor shifted(const Tensor& tensor, double amount, const std::function<int()>& nextSign) {
    std::vector<double> values = tensor.values();
    std::ranges::transform(values, values.begin(), [&](double value) { return value + nextSign() * amount; });
    return Tensor::fromValues(tensor.desc(), values);
}

using Alteration =
    std::function<Tensor(const ChainStep& step, const std::vector<Tensor>& inputs, const Tensor& output)>;

/// The chain's result, where each step passes on what `alter` makes of its output.
Tensor resultWith(Engine& engine, const Tensor& input, const Chain& chain, const Alteration& alter,
                  const std::stop_token& stop) {
    const int last = chain.producerOf(static_cast<int>(chain.steps.size()));
    const std::vector<bool> isNeeded = nodesNeededFor(chain.steps, {last});
    std::map<int, Tensor> nodes{{0, input}};
    for (const ChainStep& step : chain.steps) {
        if (isNeeded[step.number]) {
            std::vector<Tensor> inputs;
            std::ranges::transform(step.inputs, std::back_inserter(inputs),
                                   [&](int node) { return nodes.at(node); });
            nodes.emplace(step.number, alter(step, inputs, outputOf(engine, step, inputs, stop)));
        }
    }
    return nodes.at(last);
}

/// To three digits, and never less than it is.
double roundedUp(double error) {
    const double unit = std::pow(10, std::floor(std::log10(error)) - 2);
    return error > 0 && std::isfinite(error) && error != std::round(error) ? std::ceil(error / unit) * unit
                                                                           : error;
}

}  // namespace

OnnxDeviation OnnxDeviation::measure(Engine& engine, const Tensor& input, const Chain& chain,
                                     const std::stop_token& stop) {
    OnnxDeviation all{.hasNonFinite = !FiniteValues::of(input).areAll};
    const auto look = [&](const ChainStep& step, const std::vector<Tensor>& inputs, const Tensor& output) {
        all.hasNonFinite = all.hasNonFinite || !FiniteValues::of(output).areAll;
        if (const std::optional<StepDeviation> found =
                deviationOf(engine, chain, step, inputs, output, stop)) {
            all.steps.push_back(*found);
        }
        return output;
    };
    const Tensor result = resultWith(engine, input, chain, look, stop);
    if (all.steps.empty()) {
        return all;
    }
    // Errors of one sign add up in a blur, and mixed ones in a difference.
    std::minstd_rand random;  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
    const std::array<std::function<int()>, 3> patterns{[] { return 1; }, [] { return -1; },
                                                       [&] { return random() % 2 == 0 ? 1 : -1; }};
    for (const std::function<int()>& nextSign : patterns) {
        const auto shift = [&](const ChainStep& step, const std::vector<Tensor>& /*inputs*/,
                               const Tensor& output) {
            const auto own = std::ranges::find(all.steps, step.number, &StepDeviation::step);
            return own != all.steps.end() ? shifted(output, own->maxAbs, nextSign) : output;
        };
        all.maxAbs =
            std::max(all.maxAbs, difference(resultWith(engine, input, chain, shift, stop), result).maxAbs);
    }
    return all;
}

std::string OnnxDeviation::text() const {
    std::string lines;
    for (const StepDeviation& each : steps) {
        lines += fmt::format("Step {} ({}) may differ by up to {:.10g}, since {}.\n", each.step,
                             each.operation, roundedUp(each.maxAbs), each.cause);
    }
    lines += steps.empty() ? "Every step is exact, so the result is the same.\n"
                           : fmt::format("On this input, the result may then differ by up to {:.10g}.\n",
                                         roundedUp(maxAbs));
    return lines +
           (hasNonFinite ? "That leaves out what comes of NaN or infinity, which this input meets.\n" : "");
}

}  // namespace tl
