#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/padding.h"
#include "core/ops/device_plan.h"
#include "core/ops/neural/convolution_weights.h"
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
const Parameter kWeightScale{
    .key = "scale",
    .label = "Scale",
    .help = "Multiplies each output channel's weights before they are rounded, which folds in a batch norm.",
    .kind = ParameterKind::ArrayFile,
    .whenAbsent = "1",
    .isRare = true};
const Parameter kLayerStrides{.key = "strides",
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
const Parameter kLayerPads = windowPadsParameter("same_upper");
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

const Parameter kSpreadWeights{
    .key = "weights",
    .label = "Weights",
    .help = "An array of inputs, one group's outputs, height and width, as in PyTorch and ONNX.",
    .kind = ParameterKind::ArrayFile,
    .whenAbsent = "a 3×3 tent for each channel, which interpolates at a stride of 2"};
const Parameter kSpreadStrides = [] {
    Parameter strides = kLayerStrides;
    strides.help = "Output pixels from one input pixel to the next.";
    return strides;
}();
const Parameter kCutPads{.key = "pads",
                         .label = "Pads",
                         .help = "Cut from the output's top, left, bottom and right.",
                         .kind = ParameterKind::Sides,
                         .fallback = std::vector(4, 0.0),
                         .isWhole = true,
                         .limits = {0, kMaxReach},
                         .slider = Interval{0, 4}};
const Parameter kOutputPadding{.key = "output_padding",
                               .label = "Output padding",
                               .help = "Further rows and columns at the bottom and right.",
                               .kind = ParameterKind::Pair,
                               .fallback = std::vector{0.0, 0.0},
                               .isWhole = true,
                               .limits = {0, 65536},
                               .slider = Interval{0, 4},
                               .isRare = true};

Layout layoutOf(WeightsLayout layout) {
    switch (layout) {
    case WeightsLayout::Oihw: return Layout::parse("nchw");
    case WeightsLayout::Ohwi: return Layout::parse("nhwc");
    case WeightsLayout::Hwio:
    case WeightsLayout::Yxio: break;
    }
    return Layout::parse("hwcn");
}

int groupsOf(const Arguments& args) {
    const int groups = args.whole(kGroups);
    if (args.input().size.c % groups != 0) {
        throw UserError(
            fmt::format("groups={} does not divide the input's {} channels", groups, args.input().size.c));
    }
    return groups;
}

DType precisionOf(const Arguments& args) {
    return args.input().dtype == DType::F16 ? DType::F16 : DType::F32;
}

std::vector<double> scalesOf(const Arguments& args) {
    const auto given = args.array(kWeightScale);
    return given ? given->values : std::vector{1.0};
}

/// What the two operations have in common.
ConvolutionSettings settingsOf(const Arguments& args, const ConvolutionWeights& weights) {
    const DType precision = precisionOf(args);
    return {.weights = weights,
            .bias = biasOf(args.array(kBias).get(), weights.outputs, precision),
            .groups = args.whole(kGroups),
            .strides = args.pair(kLayerStrides),
            .dilations = args.pair(kDilations),
            .activation = args.choice<Activation>(kActivation),
            .alpha = args.number(kAlpha),
            .limits = {roundTo(precision, args.range(kLimits).low),
                       roundTo(precision, args.range(kLimits).high)}};
}

/// The input pixels from a kernel's first tap to its last.
int reachOf(int taps, int dilation) {
    const std::int64_t reach = std::int64_t{taps - 1} * dilation + 1;
    if (reach > kMaxReach) {
        throw UserError(fmt::format("the dilated kernel spans {} pixels; the limit is {}", reach, kMaxReach));
    }
    return static_cast<int>(reach);
}

Pair reachOf(const ConvolutionSettings& settings) {
    return {reachOf(settings.weights.height, settings.dilations.y),
            reachOf(settings.weights.width, settings.dilations.x)};
}

std::shared_ptr<const Computation> layerOf(const Arguments& args, ConvolutionSettings settings,
                                           std::int64_t height, std::int64_t width) {
    const TensorDesc& input = args.input();
    const TensorDesc output{precisionOf(args),
                            input.layout.with(Axis::C),
                            {input.size.n, settings.weights.outputs, height, width}};
    requireNarrowAxes(output);
    return std::make_shared<Convolution>(input, output, std::move(settings));
}

std::shared_ptr<const Computation> prepareConv2D(const Arguments& args) {
    const TensorDesc& input = args.input();
    const int groups = groupsOf(args);
    const std::optional<Value> given = args.value(kWeights);
    const Asset source = given ? std::get<Asset>(*given)
                               : Asset::of(filterBank(groups, input.size.c / groups, input.hasAlpha()));
    const Layout layout = layoutOf(given ? args.choice<WeightsLayout>(kWeightsLayout) : WeightsLayout::Oihw);
    ConvolutionSettings settings = settingsOf(
        args, weightsOf(source, {layout, precisionOf(args), groups, args.flag(kFlip), false, scalesOf(args)},
                        input.size.c));
    settings.sumsInHalf = args.choice<Accumulate>(kAccumulate) == Accumulate::F16;
    if (settings.sumsInHalf && input.dtype != DType::F16) {
        throw UserError(
            fmt::format("accumulate=f16 needs f16 input, not {}; put a normalize or a depth_convert first",
                        nameOf(input.dtype)),
            Remedy::inserting("depth_convert to=f16"));
    }
    settings.pads = windowPads(args, kLayerPads, reachOf(settings), settings.strides);
    const Dims size = windowOutput(input, settings.pads, reachOf(settings), settings.strides).size;
    return layerOf(args, std::move(settings), size.h, size.w);
}

NumberArray tentsFor(std::int64_t channels, std::int64_t groups) {
    constexpr std::array kTent{0.25, 0.5, 0.25, 0.5, 1.0, 0.5, 0.25, 0.5, 0.25};
    const std::int64_t outputs = channels / groups;
    NumberArray tents{{channels, outputs, 3, 3}};
    tents.values.resize(checkedByteCount(tents.shape, sizeof(double)) / sizeof(double));
    for (std::int64_t c = 0; c < channels; ++c) {
        std::ranges::copy(kTent, &tents.values[(c * outputs + c % outputs) * kTent.size()]);
    }
    return tents;
}

std::shared_ptr<const Computation> prepareTransposed(const Arguments& args) {
    const Dims& size = args.input().size;
    const int groups = groupsOf(args);
    const std::optional<Value> given = args.value(kSpreadWeights);
    const Asset source = given ? std::get<Asset>(*given) : Asset::of(tentsFor(size.c, groups));
    ConvolutionSettings settings = settingsOf(
        args,
        weightsOf(source, {Layout::parse("cnhw"), precisionOf(args), groups, false, true, scalesOf(args)},
                  size.c));
    settings.isTransposed = true;
    const Sides pads = settings.pads = args.sides(kCutPads);
    const Pair reach = reachOf(settings);
    const Pair further = args.pair(kOutputPadding);
    const std::int64_t height =
        (size.h - 1) * settings.strides.y + reach.y + further.y - pads.top - pads.bottom;
    const std::int64_t width =
        (size.w - 1) * settings.strides.x + reach.x + further.x - pads.left - pads.right;
    if (height < 1 || width < 1) {
        throw UserError("pads leave nothing of the output");
    }
    return layerOf(args, std::move(settings), height, width);
}

}  // namespace

const Operation& operations::conv2d() {
    static const Operation operation{
        .name = "conv2d",
        .title = "Convolution layer",
        .help = "A network's convolution: weights across channels, a bias and an activation.",
        .keywords = "conv cnn network layer features edges relu depthwise",
        .parameters = {&kWeights, &kWeightsLayout, &kBias, &kLayerStrides, &kActivation, &kAlpha, &kLimits,
                       &kLayerPads, &kDilations, &kGroups, &kWeightScale, &kFlip, &kAccumulate},
        .prepare = prepareConv2D};
    return operation;
}

const Operation& operations::convTranspose2d() {
    static const Operation operation{
        .name = "conv_transpose2d",
        .title = "Transposed convolution",
        .help = "A network's upsampling layer: each input pixel adds its weights to the output.",
        .keywords = "deconvolution deconv upsample decoder",
        .parameters = {&kSpreadWeights, &kBias, &kSpreadStrides, &kCutPads, &kActivation, &kAlpha, &kLimits,
                       &kOutputPadding, &kDilations, &kGroups, &kWeightScale},
        .prepare = prepareTransposed,
        .suggest = [](const TensorDesc& /*input*/) { return Values{{"strides", 2.0}, {"pads", 1.0}}; }};
    return operation;
}

}  // namespace tl
