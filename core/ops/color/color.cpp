#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/color/lab.h"
#include "core/ops/color/video_frame.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/fusion/lookup.h"
#include "core/ops/operation_list.h"
#include "core/ops/tile.h"

namespace tl {
namespace {

enum class Conversion {
    RgbToGray,
    RgbToYCbCr,
    YCbCrToRgb,
    RgbToHsv,
    HsvToRgb,
    SrgbToLinear,
    LinearToSrgb,
    RgbToLab,
    LabToRgb,
    Nv12ToRgb,
    Nv21ToRgb,
    I420ToRgb
};

const Parameter kConversion{
    .key = "conversion",
    .label = "Conversion",
    .help = "Hue, saturation and value each span the type's range. Lab is scaled as in OpenCV.",
    .kind = ParameterKind::Choice,
    .choices = {"rgb_to_gray", "rgb_to_ycbcr", "ycbcr_to_rgb", "rgb_to_hsv", "hsv_to_rgb", "srgb_to_linear",
                "linear_to_srgb", "rgb_to_lab", "lab_to_rgb", "nv12_to_rgb", "nv21_to_rgb", "i420_to_rgb"},
    .fallback = "rgb_to_gray"};
const Parameter kMatrix{.key = "matrix",
                        .label = "Matrix",
                        .help = "The standard whose weights make luma.",
                        .kind = ParameterKind::Choice,
                        .choices = {"bt601", "bt709"},
                        .fallback = "bt601",
                        .isTriedByExplain = true,
                        .onlyWith = Condition{"conversion",
                                              {"rgb_to_gray", "rgb_to_ycbcr", "ycbcr_to_rgb", "nv12_to_rgb",
                                               "nv21_to_rgb", "i420_to_rgb"}}};
const Parameter kRange{
    .key = "range",
    .label = "Range",
    .help = "Luma spans the type's range, or 16 to 235 of 255 as in video.",
    .kind = ParameterKind::Choice,
    .choices = {"full", "limited"},
    .derive = [](const Arguments& args) -> Value {
        return args.choice<Conversion>(kConversion) >= Conversion::Nv12ToRgb ? "limited" : "full";
    },
    .whenAbsent = "limited for video frames, else full",
    .isTriedByExplain = true,
    .onlyWith = Condition{"conversion",
                          {"rgb_to_ycbcr", "ycbcr_to_rgb", "nv12_to_rgb", "nv21_to_rgb", "i420_to_rgb"}}};

class HueConversion final : public PerPixelComputation {
public:
    HueConversion(const TensorDesc& input, bool makesHsv)
        : PerPixelComputation(input, 3), makesHsv_(makesHsv) {}

private:
    static Color toHsv(const Color& color) {
        const auto [r, g, b] = color;
        const auto [least, value] = std::ranges::minmax(color);
        const double chroma = value - least;
        double sixths = value == g ? 2 + (b - r) / chroma : 4 + (r - g) / chroma;
        sixths = value == r ? (g - b) / chroma + (g < b ? 6 : 0) : sixths;
        return {chroma > 0 ? sixths / 6 : 0, value > 0 ? chroma / value : 0, value};
    }

    static Color toRgb(const Color& color) {
        const auto level = [&](double start) {
            const double place = std::fmod(start + 6 * (color[0] - std::floor(color[0])), 6);
            return color[2] - color[1] * color[2] * std::clamp(std::min(place, 4 - place), 0.0, 1.0);
        };
        return {level(5), level(3), level(1)};
    }

    static bool isFinite(const Color& color) { return std::isfinite(color[0] + color[1] + color[2]); }

    Color convert(const Color& color) const override {
        if (!isFinite(color)) {
            return {NAN, NAN, NAN};
        }
        return makesHsv_ ? toHsv(color) : toRgb(color);
    }

    OnnxValue convertInOnnx(const OnnxValue& colors) const override {
        const OnnxValue r = channelOf(colors, 0);
        const OnnxValue g = channelOf(colors, 1);
        const OnnxValue b = channelOf(colors, 2);
        if (!makesHsv_) {
            const OnnxValue starts = colors.constant(shapeAlong(Axis::C, 3), std::array{5.0, 3.0, 1.0});
            const OnnxValue place = (starts + r.modulo(1) * 6).modulo(6);
            return b - g * b * place.min(-place + 4).clamped(0, 1);
        }
        const OnnxValue value = r.max(g).max(b);
        const OnnxValue chroma = value - r.min(g).min(b);
        const OnnxValue fromRed = (g - b) / chroma;
        const OnnxValue sixths = ((r - g) / chroma + 4)
                                     .unless(value.equals(g), (b - r) / chroma + 2)
                                     .unless(value.equals(r), fromRed.unless(g < b, fromRed + 6));
        return OnnxValue::joined(
            {r.like(0).unless(chroma > 0, sixths / 6), r.like(0).unless(value > 0, chroma / value), value},
            placeOf(Axis::C));
    }

    Color errorOf(const Color& color) const override {
        if (!isFinite(color)) {
            return {};
        }
        const auto unlessPastFloats = [](double size, double error) {
            return size > limitsOf(DType::F32).high ? HUGE_VAL : error;
        };
        if (makesHsv_) {
            // Hue is a share of a turn, whatever the size of the colours.
            const double chroma = std::ranges::max(color) - std::ranges::min(color);
            return {unlessPastFloats(chroma, 8 * kRoundoff), unlessPastFloats(chroma, 0), 0};
        }
        // The place on the hue circle is a little off, which shows only in a channel that ramps there.
        const double turn = color[0] - std::floor(color[0]);
        const Color result = toRgb(color);
        const Color before = toRgb({turn - 4 * kRoundoff, color[1], color[2]});
        const Color after = toRgb({turn + 4 * kRoundoff, color[1], color[2]});
        Color errors{};
        for (std::size_t c = 0; c < errors.size(); ++c) {
            const double ramp = std::abs(before[c] - result[c]) + std::abs(after[c] - result[c]);
            errors[c] =
                unlessPastFloats(std::abs(color[1] * color[2]), ramp + 8 * kRoundoff * std::abs(color[2]));
        }
        return errors;
    }

    Interval rangeOf(const Interval& input) const override {
        return input.low >= 0 && input.high <= 1 ? Interval{0, 1} : Interval{-HUGE_VAL, HUGE_VAL};
    }

    std::vector<float> includeIn(ProgramSource& source) const override {
        source.define("CONVERT", makesHsv_ ? "rgb_to_hsv" : "hsv_to_rgb").include("color/color.cl");
        return {static_cast<float>(nominalRange(input().dtype).high)};
    }

    bool makesHsv_;
};

class FloatTransfer final : public ElementwiseComputation {
public:
    FloatTransfer(const TensorDesc& input, bool makesLinear)
        : ElementwiseComputation(input, input), makesLinear_(makesLinear) {}

    double apply(double value, std::int64_t channel) const override {
        return channel == input().colorChannels() ? value : srgbTransfer(value, makesLinear_);
    }
    /// OpenCL's pow may be off by 16 units in the last place.
    std::optional<double> relativeError() const override { return 48 * kRoundoff; }
    /// The exponent is rounded to f32, and that error grows with the result's logarithm.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        const double result = apply(in(at), at.c);
        return std::isfinite(result) && result > 1 ? 2 * kRoundoff * result * std::log(result) : 0;
    }

    std::vector<Snippet> snippets() const override {
        std::vector<std::uint32_t> isAlpha(input().colorChannels());
        isAlpha.resize(input().size.c, 1);
        return only({.file = "color/srgb.cl",
                     .defines = {{"TO_LINEAR", makesLinear_ ? "1" : "0"}},
                     .perChannel = {isAlpha},
                     .library = "common/power.cl"});
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        const OnnxValue colors = x.sliced(placeOf(Axis::C), 0, input().colorChannels());
        return resultOfPlanes(*this, withAlphaOf(srgbTransfer(colors, makesLinear_), x, input()));
    }

private:
    bool makesLinear_;
};

std::shared_ptr<const Computation> makeTransfer(const TensorDesc& input, bool makesLinear) {
    if (isFloat(input.dtype)) {
        return std::make_shared<FloatTransfer>(input, makesLinear);
    }
    requireColorType(input.dtype);
    Lookup lookup{.columns = {{}},
                  .domain = nominalRange(input.dtype),
                  .alphaScale = input.hasAlpha() ? std::optional(1.0) : std::nullopt};
    for (int value = 0; value <= lookup.domain.high; ++value) {
        lookup.columns[0].push_back(lookup.domain.high *
                                    srgbTransfer(value / lookup.domain.high, makesLinear));
    }
    return makeLookup(input, input.dtype, std::move(lookup));
}

std::shared_ptr<const Computation> prepareColor(const Arguments& args) {
    // Every conversion leaves the colour space that the profile describes.
    const TensorDesc input = args.input().withoutProfile();
    const auto conversion = args.choice<Conversion>(kConversion);
    const auto standard = args.choice<LumaStandard>(kMatrix);
    const auto range = args.choice<SignalRange>(kRange);
    const ColorMatrix toRgb = ColorMatrix::fromYCbCr(standard, range, input.dtype);
    switch (conversion) {
    case Conversion::RgbToGray:
        return makeMatrixConversion(input, 1, ColorMatrix::toYCbCr(standard, SignalRange::Full, input.dtype));
    case Conversion::RgbToYCbCr:
        return makeMatrixConversion(input, 3, ColorMatrix::toYCbCr(standard, range, input.dtype));
    case Conversion::YCbCrToRgb: return makeMatrixConversion(input, 3, toRgb);
    case Conversion::RgbToHsv:
    case Conversion::HsvToRgb:
        return std::make_shared<HueConversion>(input, conversion == Conversion::RgbToHsv);
    case Conversion::SrgbToLinear:
    case Conversion::LinearToSrgb: return makeTransfer(input, conversion == Conversion::SrgbToLinear);
    case Conversion::RgbToLab:
    case Conversion::LabToRgb: return makeLabConversion(input, conversion == Conversion::RgbToLab);
    case Conversion::Nv12ToRgb: return makeFrameConversion(input, FrameFormat::Nv12, toRgb);
    case Conversion::Nv21ToRgb: return makeFrameConversion(input, FrameFormat::Nv21, toRgb);
    case Conversion::I420ToRgb: break;
    }
    return makeFrameConversion(input, FrameFormat::I420, toRgb);
}

}  // namespace

const Operation& operations::color() {
    static const Operation operation{
        .name = "color",
        .title = "Colour conversion",
        .help = "Converts between RGB and gray, YCbCr, HSV, Lab or linear light, or decodes a video frame.",
        .keywords = "color colour gray grey luma yuv ycbcr hsv lab cielab srgb linear nv12 nv21 i420 camera",
        .parameters = {&kConversion, &kMatrix, &kRange},
        .recipes = {{"Linear to sRGB",
                     "Encode linear light for a screen.",
                     {{"conversion", "linear_to_srgb"}}}},
        .prepare = prepareColor,
        .suggest = [](const TensorDesc& input) {
            const char* forOthers = input.size.c == 1 && input.size.h % 3 == 0 && input.dtype == DType::U8
                                        ? "nv12_to_rgb"
                                        : "srgb_to_linear";
            return Values{{"conversion", input.colorChannels() == 3 ? "rgb_to_gray" : forOthers}};
        }};
    return operation;
}

}  // namespace tl
