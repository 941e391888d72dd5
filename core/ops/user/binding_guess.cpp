#include "core/ops/user/binding_guess.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "core/ops/user/kernel_binding.h"

namespace tl {
namespace {

/// "srcStep" and "src_step" both become "_src_step_".
std::string wordsOf(std::string_view name) {
    std::string words = "_";
    for (const unsigned char letter : name) {
        if (std::isupper(letter) != 0 && std::islower(static_cast<unsigned char>(words.back())) != 0) {
            words += '_';
        }
        words += static_cast<char>(std::tolower(letter));
    }
    return words + '_';
}

bool saysAnyOf(const KernelParameter& parameter, const std::vector<const char*>& words) {
    const std::string own = wordsOf(parameter.name);
    return std::ranges::any_of(
        words, [&](const char* word) { return own.find(fmt::format("_{}_", word)) != std::string::npos; });
}

/// The last tensor that can be written, unless one is named as an output.
const KernelParameter* outputAmong(std::span<const KernelParameter> parameters) {
    const KernelParameter* output = nullptr;
    for (const KernelParameter& each : parameters) {
        if (each.takesTensor() && !each.form.isReadOnly) {
            output = &each;
            if (each.form.isWriteOnly ||
                saysAnyOf(each, {"dst", "dest", "out", "output", "result", "dstptr"})) {
                break;
            }
        }
    }
    return output;
}

/// Where the pointer's type says so. Bytes may stand for any type.
DType outputTypeFor(const KernelParameter* output, DType usual) {
    const NumberType type = output != nullptr ? output->form.type : NumberType();
    for (const DType each : kAllDTypes) {
        const bool isSignedAlike = isFloat(each) || isSigned(each) == (type.kind == NumberType::Kind::Signed);
        if (type.bytes > 1 && sizeOf(each) == type.bytes &&
            isFloat(each) == (type.kind == NumberType::Kind::Float) && isSignedAlike) {
            return each;
        }
    }
    return usual;
}

/// `unit` is how many of the pointer's elements make one of the tensor's.
Item guessScalar(const KernelParameter& parameter, int unit) {
    const auto times = [=](const char* formula) {
        return Item::of(unit == 1 ? formula : fmt::format("{} * {}", formula, unit));
    };
    if (parameter.form.type.kind == NumberType::Kind::Float) {
        return Item::of(1.0);
    }
    if (saysAnyOf(parameter, {"offset", "off"})) {
        return Item::of(0.0);
    }
    if (saysAnyOf(parameter, {"stride_z", "step_z"})) {
        return times("height * width * channels");
    }
    if (saysAnyOf(parameter, {"step", "stride", "pitch"})) {
        return times(saysAnyOf(parameter, {"x"}) ? "channels" : "width * channels");
    }
    for (const auto& [formula, words] : std::vector<std::pair<const char*, std::vector<const char*>>>{
             {"width", {"width", "cols", "columns", "w", "nx"}},
             {"height", {"height", "rows", "h", "ny"}},
             {"channels", {"channels", "cn", "nc"}},
             {"images * height * width * channels", {"n", "count", "length", "len", "total", "elements"}}}) {
        if (saysAnyOf(parameter, words)) {
            return Item::of(std::string(formula));
        }
    }
    return Item::of(1.0);
}

Item guessValue(const KernelParameter& parameter, int unit) {
    const NumberType& type = parameter.form.type;
    if (parameter.form.kind == KernelParameter::Kind::Sampler) {
        return Item::of("nearest clamp_to_edge");
    }
    if (parameter.form.kind == KernelParameter::Kind::LocalPointer) {
        return Item::of(1024.0 * std::max(1, type.bytes * type.lanes));
    }
    if (type.lanes == 2 && saysAnyOf(parameter, {"size", "dims", "shape"})) {
        return Item::parse("width, height");
    }
    return type.lanes > 1 ? Item{.list = std::vector(type.lanes, Item::of(1.0))}
                          : guessScalar(parameter, unit);
}

NamedItems bindingsIn(const Values& values) {
    const auto* given =
        values.contains("arguments") ? std::get_if<NamedItems>(&values.at("arguments")) : nullptr;
    return given != nullptr ? *given : NamedItems();
}

}  // namespace

Values guessBindings(Values values, const KernelSignature& signature, std::size_t first,
                     const std::vector<TensorDesc>& inputs, std::string_view code) {
    const std::span parameters =
        std::span(signature.parameters).subspan(std::min(first, signature.parameters.size()));
    const KernelParameter* output = first == 0 ? outputAmong(parameters) : nullptr;
    const DType outputType = outputTypeFor(output, inputs[0].dtype);
    const bool isAlone = std::ranges::count_if(parameters, &KernelParameter::takesTensor) == 1;
    const std::string_view written =
        isAlone && outputType == inputs[0].dtype ? kKernelInPlace : kKernelOutput;
    const NamedItems given = bindingsIn(values);
    NamedItems arguments;
    std::size_t nextInput = 0;
    int unit = 1;
    for (const KernelParameter& parameter : parameters) {
        Item guess = guessValue(parameter, unit);
        if (parameter.takesTensor()) {
            const bool isOutput = &parameter == output;
            const std::size_t input = std::min(isOutput ? 0 : nextInput++, inputs.size() - 1);
            guess = Item::of(std::string(isOutput ? written : kKernelInputs[input]));
            // The steps that follow a pointer to bytes count bytes.
            const DType type = isOutput ? outputType : inputs[input].dtype;
            unit = parameter.form.type.bytes == 1 ? sizeOf(type) : 1;
        }
        arguments[parameter.name] = given.contains(parameter.name) ? given.at(parameter.name) : guess;
    }
    values["arguments"] = arguments;
    if (signature.kernels.size() > 1) {
        values.emplace("entry", signature.entry);
    }
    if (outputType != inputs[0].dtype) {
        values.emplace("to", typeValue(outputType));
    }
    if (first == 0 && code.find("_id(1)") == std::string::npos) {
        values.emplace("global", Item::of("images * height * width * channels"));
    }
    return values;
}

}  // namespace tl
