#include "core/ops/color/color_adjust.h"

#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

bool hasColors(const Arguments& args) {
    return args.input().colorChannels() == 3;
}

const Parameter kExposure{.key = "exposure",
                          .label = "Exposure",
                          .help = "In stops: each one doubles the stored values.",
                          .fallback = 0.0,
                          .limits = {-64, 64},
                          .slider = Interval{-4, 4}};
const Parameter kGains{.key = "gains",
                       .label = "Gains",
                       .help = "A factor for each colour, which is the white balance.",
                       .kind = ParameterKind::PerChannel,
                       .fallback = std::vector{1.0},
                       .limits = {0, 1e6},
                       .slider = Interval{0, 4},
                       .picking = Picking::Neutral};
const Parameter kSaturation{.key = "saturation",
                            .label = "Saturation",
                            .help = "0 is gray, by the weights of BT.709, and 1 changes nothing.",
                            .fallback = 1.0,
                            .limits = {0, 100},
                            .slider = Interval{0, 3},
                            .onlyIf = hasColors};
const Parameter kMixing{
    .key = "matrix",
    .label = "Matrix",
    .help = "3×3, with a row for each output colour. It comes after the gains and before the saturation.",
    .kind = ParameterKind::Matrix,
    .fallback = Asset::of({{3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}),
    .isRare = true,
    .onlyIf = hasColors};

/// With the exposure. Alpha has 1.
std::vector<double> gainsOf(const Arguments& args) {
    std::vector<double> gains = args.numbers(kGains);
    const std::int64_t colors = args.input().colorChannels();
    if (gains.size() != 1 && std::ssize(gains) != colors && std::ssize(gains) != args.input().size.c) {
        throw UserError(
            fmt::format("gains has {} values but the input has {} colour{}; give one value, or one for each",
                        gains.size(), colors, colors == 1 ? "" : "s"));
    }
    gains.resize(colors, gains.front());
    std::ranges::transform(gains, gains.begin(),
                           [&](double gain) { return gain * std::exp2(args.number(kExposure)); });
    gains.resize(args.input().size.c, 1);
    return gains;
}

/// Where no colours mix, it takes any count of channels, and a NaN stays in its own.
class ChannelGains final : public ElementwiseComputation {
public:
    ChannelGains(const TensorDesc& input, const std::vector<double>& gains)
        : ElementwiseComputation(input, input), gains_(gains.begin(), gains.end()) {}

    double apply(double value, std::int64_t channel) const override {
        return static_cast<float>(value) * gains_[channel];
    }

    std::vector<Snippet> snippets() const override {
        std::vector<std::uint32_t> bits(gains_.size());
        std::ranges::transform(gains_, bits.begin(),
                               [](float gain) { return std::bit_cast<std::uint32_t>(gain); });
        return only({"color/gain.cl", {}, {bits}});
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        return resultOfPlanes(
            *this, x * constantAlong(x, Axis::C, std::ssize(gains_), [this](auto c) { return gains_[c]; }));
    }

private:
    std::vector<float> gains_;
};

std::shared_ptr<const Computation> prepareAdjustment(const Arguments& args) {
    requireColorType(args.input().dtype);
    if (args.isSet(kSaturation) || args.isSet(kMixing)) {
        return makeMatrixConversion(args.input(), 3, adjustmentOf(args));
    }
    return std::make_shared<ChannelGains>(args.input(), gainsOf(args));
}

}  // namespace

ColorMatrix adjustmentOf(const Arguments& args) {
    const NumberArray mixing = *args.array(kMixing);
    if (mixing.values.size() != 9) {
        throw UserError(fmt::format("matrix is {}; it must be 3×3", formatShape(mixing.shape)));
    }
    std::vector<double> gains = gainsOf(args);
    gains.resize(3, gains.front());
    const std::array<double, 4> luma =
        ColorMatrix::toYCbCr(LumaStandard::Bt709, SignalRange::Full, DType::F32).rows[0];
    const double saturation = args.number(kSaturation);
    ColorMatrix matrix;
    for (std::size_t from = 0; from < 3; ++from) {
        const double gray = luma[0] * mixing.values[from] + luma[1] * mixing.values[3 + from] +
                            luma[2] * mixing.values[6 + from];
        for (std::size_t to = 0; to < 3; ++to) {
            matrix.rows[to][from] = gains[from] * std::lerp(gray, mixing.values[3 * to + from], saturation);
        }
    }
    return matrix;
}

const Operation& operations::colorAdjust() {
    static const Operation operation{
        .name = "color_adjust",
        .title = "Colour adjustment",
        .help = "Exposure, white balance, a colour matrix and saturation, on the stored values.",
        .keywords = "color colour exposure white balance gain saturation ccm grade brighten",
        .parameters = {&kExposure, &kGains, &kSaturation, &kMixing},
        .presets = {{"vivid", "Stronger colours.", {{"saturation", 1.4}}},
                    {"gray", "No colour, in three channels.", {{"saturation", 0.0}}}},
        .prepare = prepareAdjustment};
    return operation;
}

}  // namespace tl
