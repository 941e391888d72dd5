#include "core/explain/values/normalization.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/pipeline/step_text.h"

namespace tl {
namespace {

double valueFor(const std::vector<double>& values, std::size_t channel) {
    return values[values.size() == 1 ? 0 : channel];
}

std::vector<double> merged(std::vector<double> values) {
    values.resize(std::ranges::count(values, values[0]) == std::ssize(values) ? 1 : values.size());
    return values;
}

std::vector<double> scaled(std::vector<double> values, double factor) {
    std::ranges::transform(values, values.begin(), [=](double value) { return value * factor; });
    return values;
}

std::vector<Normalization> famousNormalizations() {
    std::vector<Normalization> all;
    for (const Preset& preset : findOperation("normalize").presets) {
        all.push_back({std::get<std::vector<double>>(preset.values.at("mean")),
                       std::get<std::vector<double>>(preset.values.at("std")),
                       {1},
                       fmt::format("as in the preset {}", preset.name)});
    }
    const std::vector imageNet{123.675, 116.28, 103.53};
    const std::vector cifar{0.4914, 0.4822, 0.4465};
    all.insert(all.end(), {{{123.68, 116.779, 103.939}, {1}, {255}, "as in Caffe"},
                           {{123.68, 116.78, 103.94}, {1}, {255}, "as in Caffe"},
                           {{123.68, 116.78, 103.94}, {1 / 0.017}, {255}, "as in Caffe's MobileNet"},
                           {{123, 117, 104}, {1}, {255}, "as in Caffe's GoogLeNet and SSD"},
                           {{122.7717, 115.9465, 102.9801}, {1}, {255}, "as in Faster R-CNN"},
                           {imageNet, {1}, {255}, "as in Detectron2"},
                           {imageNet, {58.395, 57.12, 57.375}, {255}, "as ImageNet's are in levels"},
                           {{0.485, 0.456, 0.406}, {1}, {1}, "which is ImageNet's mean alone"},
                           {{127.5}, {128}, {255}, "as in FaceNet"},
                           {{127}, {128}, {255}, "as in EfficientNet-Lite"},
                           {{128}, {128}, {255}, "as in TensorFlow Lite's examples"},
                           {cifar, {0.247, 0.2435, 0.2616}, {1}, "as for CIFAR-10"},
                           {cifar, {0.2023, 0.1994, 0.201}, {1}, "as is usual for CIFAR-10"},
                           {{0.1307}, {0.3081}, {1}, "as for MNIST"}});
    return all;
}

/// How the factor differs from the one that the chain has, or would have by default.
std::string factorWords(const std::vector<double>& factor, double usual) {
    const auto is = [&](double value) {
        return factor.size() == 1 && std::abs(factor[0] / value - 1) < 1e-9;
    };
    if (is(usual)) {
        return "";
    }
    if (is(usual * 255)) {
        return "leave out the 1/255 in the scale";
    }
    if (is(usual / 255)) {
        return usual > 1 ? "divide by 255 in the scale" : "divide by 255 once more in the scale";
    }
    return fmt::format("scale white to {:.6g}", fmt::join(factor, ", "));
}

std::string constantWords(const Normalization& own, const Normalization& usual) {
    std::vector<std::string> parts;
    if (own.mean != usual.mean) {
        parts.push_back(fmt::format("mean {:.5g}", fmt::join(own.mean, ", ")));
    }
    // Where only a mean is subtracted, that is what the origin is known for.
    const bool isMeanAlone = own.deviation == std::vector{1.0} && own.mean.size() > 1 && !parts.empty();
    if (own.deviation != usual.deviation && !isMeanAlone) {
        parts.push_back(fmt::format("std {:.5g}", fmt::join(own.deviation, ", ")));
    }
    std::string words = parts.empty() ? "" : fmt::format("use {}", fmt::join(parts, " and "));
    if (!parts.empty() && !own.origin.empty()) {
        words += (own.origin.starts_with("in ") ? " " : ", ") + own.origin;
    }
    words += own.deviation != usual.deviation && isMeanAlone ? ", with std 1" : "";
    const std::string factor = factorWords(own.factor, usual.factor[0]);
    return words.empty() || factor.empty() ? words + factor : words + ", and " + factor;
}

}  // namespace

Normalization Normalization::of(const ChainStep& step) {
    const auto numbers = [&](const char* key) {
        return step.arguments->numbers(step.operation->parameter(key));
    };
    const DType type = step.arguments->input().dtype;
    // Floats with a scale of their own are likely to hold levels.
    const double white = isFloat(type) && numbers("scale")[0] < 0.01 ? 255 : whiteOf(type);
    std::vector<double> mean = numbers("mean");
    const std::vector<double> bias = numbers("bias");
    if (bias.size() == 1) {
        std::ranges::transform(mean, mean.begin(), [&](double value) { return value - bias[0]; });
    }
    std::vector<double> factor = scaled(numbers("scale"), white);
    std::ranges::transform(factor, factor.begin(), [](double value) { return roundToDigits(value, 12); });
    return {mean, numbers("std"), factor};
}

Normalization Normalization::through(const std::vector<ChannelLine>& lines, int digits) {
    const double steepest = std::abs(
        std::ranges::max(lines, {}, [](const ChannelLine& line) { return std::abs(line.slope); }).slope);
    // Constants that would be tiny as shares of white were meant as levels.
    const double factor = steepest > 40 ? 255 : 1;
    Normalization found{{}, {}, {}};
    for (const ChannelLine& line : lines) {
        const bool isFlat = std::abs(line.slope) <= 1e-9 * steepest;
        const double deviation = isFlat ? 1 : factor / line.slope;
        const double mean = -line.offset * deviation;
        found.mean.push_back(
            std::abs(mean) < factor * std::pow(0.1, digits + 1) ? 0 : roundToDigits(mean, digits));
        found.deviation.push_back(roundToDigits(deviation, digits));
        found.factor.push_back(isFlat ? 0 : factor);
    }
    return {merged(found.mean), merged(found.deviation), merged(found.factor)};
}

bool Normalization::suits(std::size_t channels) const {
    return std::ranges::all_of(std::array{mean.size(), deviation.size(), factor.size()},
                               [=](std::size_t count) { return count == 1 || count == channels; });
}

ChannelLine Normalization::lineOf(std::size_t channel) const {
    const double divisor = valueFor(deviation, channel);
    return {static_cast<int>(channel), valueFor(factor, channel) / divisor,
            -valueFor(mean, channel) / divisor};
}

Finding Normalization::finding(DType input, const std::string& typeWords, std::string_view type,
                               const std::optional<Normalization>& given) const {
    Step step = parseStep(fmt::format("normalize {}", type));
    step.set("mean", mean);
    step.set("std", deviation);
    if (factor != std::vector{1.0} || input == DType::S8) {
        step.set("scale", scaled(factor, 1 / whiteOf(input)));
    }
    const std::string words = constantWords(*this, given.value_or(Normalization()));
    return {{step},
            {{words.empty() ? fmt::format("divide by {}", whiteOf(input)) : words,
              {"mean", "std", "scale", "bias"}},
             {typeWords, {"to", "arithmetic"}}}};
}

std::vector<Normalization> knownNormalizations(const std::optional<Normalization>& given) {
    std::vector<Normalization> all = famousNormalizations();
    if (given) {
        all.insert(all.begin(), *given);
    }
    for (Normalization each : std::vector(all)) {
        if (each.mean.size() == 3) {
            std::ranges::reverse(each.mean);
            std::ranges::reverse(each.deviation);
            each.origin = "in BGR order" + (each.origin.empty() ? "" : ", " + each.origin);
            all.push_back(each);
        }
    }
    for (const Normalization& each : std::vector(all)) {
        for (const double factor : {255.0, 1.0 / 255}) {
            all.push_back(each);
            all.back().factor = scaled(each.factor, factor);
        }
    }
    return all;
}

}  // namespace tl
