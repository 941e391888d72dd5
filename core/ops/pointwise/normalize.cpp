#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/operation_list.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

enum class Arithmetic { F32, F16, F16Fused };

double unitScale(const TensorDesc& input) {
    return 1 / nominalRange(input.dtype).high;
}

const Parameter kMean{.key = "mean",
                      .label = "Mean",
                      .help = "Subtracted after scale and bias.",
                      .kind = ParameterKind::PerChannel,
                      .fallback = std::vector{0.0}};
const Parameter kStd{.key = "std",
                     .label = "Std",
                     .help = "The divisor, applied last.",
                     .kind = ParameterKind::PerChannel,
                     .fallback = std::vector{1.0}};
const Parameter kNormalizeTo{.key = "to",
                             .label = "To",
                             .help = "The output type.",
                             .kind = ParameterKind::Choice,
                             .choices = {"f16", "f32"},
                             .fallback = "f16",
                             .isTriedByExplain = true};
const Parameter kNormalizeScale{
    .key = "scale",
    .label = "Scale",
    .help = "Multiplies the input first.",
    .kind = ParameterKind::PerChannel,
    .derive = [](const Arguments& args) -> Value { return std::vector{unitScale(args.input())}; },
    .whenAbsent = "1 over an integer type's maximum, or 1",
    .isRare = true};
const Parameter kBias{.key = "bias",
                      .label = "Bias",
                      .help = "Added after the scale.",
                      .kind = ParameterKind::PerChannel,
                      .fallback = std::vector{0.0},
                      .isRare = true};
const Parameter kArithmetic{
    .key = "arithmetic",
    .label = "Arithmetic",
    .help = "One multiply-add in f32; or in half, rounded after each operation or only at the end.",
    .kind = ParameterKind::Choice,
    .choices = {"f32", "f16", "f16_fused"},
    .fallback = "f32",
    .isRare = true,
    .isTriedByExplain = true};

/// x * a + b.
struct Line {
    double a;
    double b;
};

std::vector<Line> linesOf(const Arguments& args) {
    const TensorDesc& input = args.input();
    bool skipsAlpha = false;
    const auto perChannel = [&](const Parameter& parameter, double forAlpha) {
        std::vector<double> values = args.numbers(parameter);
        const std::int64_t count = std::ssize(values);
        if (count != 1 && count != input.size.c && count != input.colorChannels()) {
            throw UserError(
                fmt::format("{} has {} values but the input has {} channel{}; give one value, or one "
                            "for each channel",
                            parameter.key, count, input.size.c, input.size.c == 1 ? "" : "s"));
        }
        skipsAlpha = skipsAlpha || (input.hasAlpha() && count == input.colorChannels());
        values.resize(input.size.c, count == 1 ? values[0] : forAlpha);
        return values;
    };
    const std::vector<double> scale = perChannel(kNormalizeScale, unitScale(input));
    const std::vector<double> bias = perChannel(kBias, 0);
    const std::vector<double> mean = perChannel(kMean, 0);
    const std::vector<double> deviation = perChannel(kStd, 1);
    if (std::ranges::count(deviation, 0.0) > 0) {
        throw UserError("std is a divisor, so it cannot be 0");
    }

    const auto namesAlpha = [&](const Parameter* parameter) {
        return std::ssize(args.numbers(*parameter)) == input.size.c;
    };
    std::vector<Line> lines(input.size.c);
    for (std::size_t c = 0; c < lines.size(); ++c) {
        lines[c] = {scale[c] / deviation[c], (bias[c] - mean[c]) / deviation[c]};
    }
    if (skipsAlpha && std::ranges::none_of(std::array{&kBias, &kMean, &kStd}, namesAlpha)) {
        lines.back() = {scale.back(), 0};
    }
    return lines;
}

class Normalize final : public ElementwiseComputation {
public:
    explicit Normalize(const Arguments& args)
        : ElementwiseComputation(args.input(), args.input().withType(args.type(kNormalizeTo))),
          arithmetic_(args.choice<Arithmetic>(kArithmetic)),
          lines_(linesOf(args)),
          expectsUnitRange_(isFloat(args.input().dtype) && !args.isSet(kNormalizeScale) &&
                            std::ranges::max(args.numbers(kMean)) <= 1 &&
                            std::ranges::max(args.numbers(kStd)) <= 1) {
        const DType precision = arithmetic_ == Arithmetic::F32 ? DType::F32 : DType::F16;
        for (Line& line : lines_) {
            line = {roundTo(precision, line.a), roundTo(precision, line.b)};
            if (!std::isfinite(line.a) || !std::isfinite(line.b)) {
                throw UserError(fmt::format(
                    "scale / std or (bias - mean) / std is too large for {} arithmetic", nameOf(precision)));
            }
        }
    }

    double apply(double value, std::int64_t channel) const override {
        const auto [a, b] = lines_[channel];
        switch (arithmetic_) {
        case Arithmetic::F32: break;
        case Arithmetic::F16: return roundToHalf(roundToHalf(roundToHalf(value) * a) + b);
        case Arithmetic::F16Fused: return roundToHalf(roundToHalf(value) * a + b);
        }
        return std::fma(static_cast<float>(value), static_cast<float>(a), static_cast<float>(b));
    }

    std::vector<Snippet> snippets() const override {
        Snippet snippet{"pointwise/normalize.cl",
                        {{"IN_HALF", arithmetic_ == Arithmetic::F32 ? "0" : "1"},
                         {"FUSED", arithmetic_ == Arithmetic::F16Fused ? "1" : "0"}},
                        {{}, {}}};
        for (const Line& line : lines_) {
            snippet.perChannel[0].push_back(encodeElement(DType::F32, line.a));
            snippet.perChannel[1].push_back(encodeElement(DType::F32, line.b));
        }
        return only(std::move(snippet));
    }

    double absoluteError(const TileReader& in, const Dims& at) const override {
        const auto [a, b] = lines_[at.c];
        const double roundoff = arithmetic_ == Arithmetic::F32 ? 0x1p-24 : 0x1p-11;
        return std::isfinite(in(at)) ? 4 * roundoff * (std::abs(in(at)*a) + std::abs(b)) : 0;
    }

    std::vector<InputCheck> checks() const override {
        std::vector<InputCheck> all = ElementwiseComputation::checks();
        if (expectsUnitRange_) {
            addCheck(all, RangeFault::Unscaled,
                     [](double value, std::int64_t /*channel*/) { return value < kFarAboveOne ? 0 : 1; });
        }
        return all;
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        const auto inHalf = [](const OnnxValue& value) {
            return value.as(StoredType::F16).as(StoredType::F32);
        };
        const OnnxValue a =
            constantAlong(x, Axis::C, std::ssize(lines_), [this](auto c) { return lines_[c].a; });
        const OnnxValue b =
            constantAlong(x, Axis::C, std::ssize(lines_), [this](auto c) { return lines_[c].b; });
        if (arithmetic_ == Arithmetic::F32) {
            return resultOfPlanes(*this, hasOffsets() ? x * a + b : x * a);
        }
        const OnnxValue product = inHalf(x) * a;
        return resultOfPlanes(
            *this, ((arithmetic_ == Arithmetic::F16 ? inHalf(product) : product) + b).as(StoredType::F16));
    }

    /// ONNX has no multiply-add that rounds only once.
    bool isExactInOnnx() const override { return arithmetic_ == Arithmetic::F16 || !hasOffsets(); }

private:
    bool hasOffsets() const { return std::ranges::count(lines_, 0.0, &Line::b) < std::ssize(lines_); }

    Arithmetic arithmetic_;
    std::vector<Line> lines_;
    bool expectsUnitRange_;
};

std::vector<CandidateChange> alternatives(const Arguments& args) {
    const auto scaledBy = [&](double factor) {
        std::vector<double> scale = args.numbers(kNormalizeScale);
        std::ranges::transform(scale, scale.begin(), [=](double each) { return each * factor; });
        return Values{{"scale", scale}};
    };
    return {{"leave out the 1/255 in the scale", scaledBy(255)},
            {"divide by 255 once more in the scale", scaledBy(1.0 / 255)}};
}

Values meanAndStd(std::vector<double> mean, std::vector<double> deviation) {
    return {{"mean", std::move(mean)}, {"std", std::move(deviation)}};
}

}  // namespace

const Operation& operations::normalize() {
    static const Operation operation{
        .name = "normalize",
        .title = "Normalize",
        .help = "Computes (x · scale + bias − mean) / std for each channel, as f16 or f32.",
        .keywords = "normalise standardize mean std u8 f16 half preprocess totensor",
        .parameters = {&kMean, &kStd, &kNormalizeTo, &kNormalizeScale, &kBias, &kArithmetic},
        .presets = {{"unit", "To 0..1.", meanAndStd({0}, {1})},
                    {"symmetric", "To -1..1.", meanAndStd({0.5}, {0.5})},
                    {"imagenet", "ImageNet's mean and deviation.",
                     meanAndStd({0.485, 0.456, 0.406}, {0.229, 0.224, 0.225})},
                    {"clip", "CLIP's mean and deviation.",
                     meanAndStd({0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711})}},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Normalize>(args);
        },
        .explainTriesPresets = true,
        .alternatives = alternatives,
        .insertions =
            [](const TensorDesc& input) {
                return isFloat(input.dtype) ? std::vector<CandidateChange>{{"divide by 255",
                                                                            {{"scale", 1.0 / 255},
                                                                             {"to", typeValue(input.dtype)}}}}
                                            : std::vector<CandidateChange>();
            }};
    return operation;
}

}  // namespace tl
