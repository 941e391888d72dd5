#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/memo.h"
#include "core/ops/common/padding.h"
#include "core/ops/device_plan.h"
#include "core/ops/neural/convolution.h"
#include "core/ops/operation_list.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

enum class WeightsLayout { Oihw, Ohwi, Hwio, Yxio };

enum class Accumulate { F32, F16 };

const Parameter kWeights{.key = "weights",
                         .label = "Weights",
                         .help = "An array of four axes, in the order of weights_layout.",
                         .kind = ParameterKind::ArrayFile,
                         .whenAbsent = "a bank of eight edge and colour filters"};
const Parameter kWeightsLayout{.key = "weights_layout",
                               .label = "Weights layout",
                               .help = "The order of the output, input, height and width axes. yxio is hwio.",
                               .kind = ParameterKind::Choice,
                               .choices = {"oihw", "ohwi", "hwio", "yxio"},
                               .fallback = "oihw",
                               .isTriedByExplain = true,
                               .onlyIf = [](const Arguments& args) { return args.isSet(kWeights); }};
const Parameter kBias{.key = "bias",
                      .label = "Bias",
                      .help = "One value for each output channel, or one for all.",
                      .kind = ParameterKind::ArrayFile,
                      .whenAbsent = "none"};
const Parameter kStrides{.key = "strides",
                         .label = "Strides",
                         .help = "Input pixels from one output pixel to the next.",
                         .kind = ParameterKind::Pair,
                         .fallback = std::vector{1.0, 1.0},
                         .isWhole = true,
                         .limits = {1, 65536},
                         .slider = Interval{1, 8}};
const Parameter kActivation{.key = "activation",
                            .label = "Activation",
                            .help = "Applied after the bias.",
                            .kind = ParameterKind::Choice,
                            .choices = activationNames(),
                            .fallback = "none"};
const Parameter kAlpha{.key = "alpha",
                       .label = "Alpha",
                       .help = "The slope of leaky_relu, or the scale of elu, below zero.",
                       .derive = [](const Arguments& args) -> Value {
                           return args.choice<Activation>(kActivation) == Activation::Elu ? 1 : 0.01;
                       },
                       .whenAbsent = "0.01 for leaky_relu, 1 for elu",
                       .slider = Interval{0, 1},
                       .onlyWith = Condition{"activation", {"leaky_relu", "elu"}}};
const Parameter kLimits{.key = "limits",
                        .label = "Limits",
                        .help = "The lowest and highest output.",
                        .kind = ParameterKind::Range,
                        .fallback = std::vector{0.0, 6.0},
                        .onlyWith = Condition{"activation", {"clamp"}}};
const Parameter kPads = windowPadsParameter("same_upper");
const Parameter kDilations{.key = "dilations",
                           .label = "Dilations",
                           .help = "Input pixels from one tap to the next.",
                           .kind = ParameterKind::Pair,
                           .fallback = std::vector{1.0, 1.0},
                           .isWhole = true,
                           .limits = {1, 65536},
                           .slider = Interval{1, 8},
                           .isRare = true};
const Parameter kGroups{.key = "groups",
                        .label = "Groups",
                        .help = "Splits the channels into groups that are convolved apart.",
                        .fallback = 1.0,
                        .isWhole = true,
                        .limits = {1, 1 << 20},
                        .isRare = true};
const Parameter kFlip{.key = "flip",
                      .label = "Flip",
                      .help = "Turn each filter half a turn, which makes the correlation a true convolution.",
                      .kind = ParameterKind::Flag,
                      .fallback = false,
                      .isRare = true,
                      .isTriedByExplain = true};
const Parameter kAccumulate{
    .key = "accumulate",
    .label = "Accumulate",
    .help = "f16 rounds the sum to half after every tap, as clDNN's half kernel does.",
    .kind = ParameterKind::Choice,
    .choices = {"f32", "f16"},
    .fallback = "f32",
    .isRare = true,
    .isTriedByExplain = true,
    .onlyIf = [](const Arguments& args) { return args.input().dtype == DType::F16; }};

float narrowed(double value, DType precision, std::string_view what) {
    const double rounded = roundTo(precision, value);
    if (std::isinf(rounded)) {
        throw UserError(
            fmt::format("{} holds {}, which is too large for {}", what, value, nameOf(precision)));
    }
    return static_cast<float>(rounded);
}

/// Weights are a tensor whose batch is the output channels.
Layout layoutOf(WeightsLayout layout) {
    switch (layout) {
    case WeightsLayout::Oihw: return Layout::parse("nchw");
    case WeightsLayout::Ohwi: return Layout::parse("nhwc");
    case WeightsLayout::Hwio:
    case WeightsLayout::Yxio: break;
    }
    return Layout::parse("hwcn");
}

/// `stored` describes the values, and `weights` gives the order that they are put in.
RoundedWeights roundWeights(const std::vector<double>& values, const TensorDesc& stored, bool flips,
                            const ConvolutionWeights& weights) {
    RoundedWeights rounded{std::vector<float>(values.size()), std::vector<double>(weights.outputs)};
    for (std::int64_t i = 0; i < stored.elementCount(); ++i) {
        Dims at = stored.positionOf(i);
        if (flips) {
            at = {at.n, at.c, stored.size.h - 1 - at.h, stored.size.w - 1 - at.w};
        }
        const float value = narrowed(values[i], stored.dtype, "weights");
        rounded.values[weights.index(at.n, static_cast<int>(at.h), static_cast<int>(at.w), at.c)] = value;
        rounded.gains[at.n] += std::abs(value);
    }
    return rounded;
}

ConvolutionWeights weightsOf(const Arguments& args, DType precision) {
    const TensorDesc& input = args.input();
    const int groups = args.whole(kGroups);
    if (input.size.c % groups != 0) {
        throw UserError(
            fmt::format("groups={} does not divide the input's {} channels", groups, input.size.c));
    }
    const std::optional<Value> given = args.value(kWeights);
    const Asset source = given ? std::get<Asset>(*given)
                               : Asset::of(filterBank(groups, input.size.c / groups, input.hasAlpha()));
    const std::shared_ptr<const NumberArray>& array = source.numbers;
    if (array->shape.size() != 4) {
        throw UserError(fmt::format("the weights are {}; they need four axes. For one 2-D kernel, use filter",
                                    formatShape(array->shape)));
    }
    const TensorDesc desc = TensorDesc::fromShape(
        precision, layoutOf(given ? args.choice<WeightsLayout>(kWeightsLayout) : WeightsLayout::Oihw),
        array->shape);
    if (desc.size.c * groups != input.size.c) {
        throw UserError(
            fmt::format("the {} weights take {} input channels, but the input has {}; check "
                        "weights_layout, groups and the input's layout",
                        formatShape(array->shape), desc.size.c * groups, input.size.c));
    }
    if (desc.size.n % groups != 0) {
        throw UserError(fmt::format("groups={} does not divide the {} output channels", groups, desc.size.n));
    }
    const bool flips = args.flag(kFlip);
    ConvolutionWeights weights{desc.size.n, desc.size.c, static_cast<int>(desc.size.h),
                               static_cast<int>(desc.size.w),
                               source.digest.then(desc.text()).then(flips ? "flipped" : "")};
    weights.rounded = source.derived->get(weights.digest,
                                          [&] { return roundWeights(array->values, desc, flips, weights); });
    return weights;
}

std::vector<float> biasOf(const Arguments& args, std::int64_t outputs, DType precision) {
    const auto array = args.array(kBias);
    const std::vector<double> given = array ? array->values : std::vector{0.0};
    if (given.size() != 1 && std::ssize(given) != outputs) {
        throw UserError(
            fmt::format("bias has {} values but there are {} output channels", given.size(), outputs));
    }
    std::vector<float> bias(outputs);
    for (std::size_t o = 0; o < bias.size(); ++o) {
        bias[o] = narrowed(given[o % given.size()], precision, "bias");
    }
    return bias;
}

/// The input pixels from a kernel's first tap to its last.
int reachOf(int taps, int dilation) {
    const std::int64_t reach = std::int64_t{taps - 1} * dilation + 1;
    if (reach > kMaxReach) {
        throw UserError(fmt::format("the dilated kernel spans {} pixels; the limit is {}", reach, kMaxReach));
    }
    return static_cast<int>(reach);
}

std::shared_ptr<const Computation> prepare(const Arguments& args) {
    const TensorDesc& input = args.input();
    const DType precision = input.dtype == DType::F16 ? DType::F16 : DType::F32;
    ConvolutionSettings settings{
        .weights = weightsOf(args, precision),
        .groups = args.whole(kGroups),
        .strides = args.pair(kStrides),
        .dilations = args.pair(kDilations),
        .activation = args.choice<Activation>(kActivation),
        .alpha = args.number(kAlpha),
        .limits = {roundTo(precision, args.range(kLimits).low), roundTo(precision, args.range(kLimits).high)},
        .sumsInHalf = args.choice<Accumulate>(kAccumulate) == Accumulate::F16};
    if (settings.sumsInHalf && precision != DType::F16) {
        throw UserError(
            fmt::format("accumulate=f16 needs f16 input, not {}; put a normalize or a depth_convert first",
                        nameOf(input.dtype)),
            Remedy::inserting("depth_convert to=f16"));
    }
    settings.bias = biasOf(args, settings.weights.outputs, precision);
    const Pair reach{reachOf(settings.weights.height, settings.dilations.y),
                     reachOf(settings.weights.width, settings.dilations.x)};
    settings.pads = windowPads(args, kPads, reach, settings.strides);
    const Dims size = windowOutput(input, settings.pads, reach, settings.strides).size;
    const TensorDesc output{
        precision, input.layout.with(Axis::C), {size.n, settings.weights.outputs, size.h, size.w}};
    return std::make_shared<Convolution>(input, output, std::move(settings));
}

}  // namespace

const Operation& operations::conv2d() {
    static const Operation operation{
        .name = "conv2d",
        .title = "Convolution layer",
        .help = "A network's convolution: weights across channels, a bias and an activation.",
        .keywords = "conv cnn network layer features edges relu depthwise",
        .parameters = {&kWeights, &kWeightsLayout, &kBias, &kStrides, &kActivation, &kAlpha, &kLimits, &kPads,
                       &kDilations, &kGroups, &kFlip, &kAccumulate},
        .prepare = prepare};
    return operation;
}

}  // namespace tl
