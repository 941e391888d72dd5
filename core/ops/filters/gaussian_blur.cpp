// gaussian_blur, and the unsharp mask that is built on it.
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/alpha_weighting.h"
#include "core/ops/filters/linear_filter.h"
#include "core/ops/filters/long_blur.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

constexpr int kMaxRadius = 2048;

const Parameter kSigma{.key = "sigma",
                       .label = "Sigma",
                       .help = "The standard deviation in pixels; 0 copies.",
                       .fallback = 1.0,
                       .limits = {0, 10000},
                       .slider = Interval{0, 20}};
const Parameter kRadius{
    .key = "radius",
    .label = "Radius",
    .help = "The pixels taken on each side.",
    .derive = [](const Arguments& args) -> Value { return std::ceil(3 * args.number(kSigma)); },
    .whenAbsent = "3 · sigma, rounded up",
    .isWhole = true,
    .limits = {0, kMaxRadius},
    .slider = Interval{0, 60},
    .isRare = true};
const Parameter kBlurTo = filterTypeParameter();
const Parameter kBlurBorder = borderParameter();
const Parameter kBlurFill = borderFillParameter();
const Parameter kWeighAlpha = alphaWeightingParameter([](const Arguments&) -> Value { return true; }, "on");

std::vector<double> gaussianTaps(double sigma, int radius) {
    std::vector<double> taps;
    for (int x = -radius; x <= radius; ++x) {
        taps.push_back(x == 0 ? 1 : std::exp(-0.5 * x * x / (sigma * sigma)));
    }
    const double sum = std::reduce(taps.begin(), taps.end());
    for (double& tap : taps) {
        // A tap that f32 cannot hold in full is dropped, so that every device has the same ones.
        tap = tap < 0x1p-100 ? 0 : tap / sum;
    }
    return taps;
}

std::vector<double> tapsOf(const Arguments& args) {
    const double sigma = args.number(kSigma);
    const int radius = sigma == 0 ? 0 : args.whole(kRadius);
    if (radius > kMaxRadius) {
        throw UserError(
            fmt::format("sigma={} needs a radius of {}, and the limit is {}; lower sigma, or set radius",
                        sigma, radius, kMaxRadius));
    }
    return gaussianTaps(sigma, radius);
}

std::shared_ptr<const Computation> makeBlur(const TensorDesc& input, DType to, const BlurSettings& blur) {
    if (std::ssize(blur.taps) > kMaxFilterSide) {
        return makeLongBlur(input, to, blur);
    }
    std::vector<double> column = blur.taps;
    std::ranges::transform(column, column.begin(), [&](double tap) { return blur.gain * tap; });
    return std::make_shared<LinearFilter>(input, to,
                                          FilterSettings{.kernel = FilterKernel::separable(column, blur.taps),
                                                         .border = blur.border,
                                                         .fill = blur.fill,
                                                         .hasSlidingSize = true,
                                                         .centerWeight = blur.center});
}

std::shared_ptr<const Computation> makeFilter(const Arguments& args, const BlurSettings& blur) {
    if (!args.uses(kWeighAlpha) || !args.flag(kWeighAlpha) || blur.taps.size() == 1) {
        return makeBlur(args.input(), args.type(kBlurTo), blur);
    }
    const double fill = blur.border == Border::Constant ? blur.fill : 0;
    return weighedByAlpha(args.input(), {args.type(kBlurTo), fill}, [&](const TensorDesc& products) {
        return makeBlur(products, products.dtype, blur);
    });
}

std::shared_ptr<const Computation> prepareGaussianBlur(const Arguments& args) {
    return makeFilter(args, {tapsOf(args), args.choice<Border>(kBlurBorder), args.number(kBlurFill)});
}

const Parameter kAmount{.key = "amount",
                        .label = "Amount",
                        .help = "How much of the difference from the blur is added.",
                        .fallback = 1.0,
                        .limits = {0, 1000},
                        .slider = Interval{0, 5}};

std::shared_ptr<const Computation> prepareMask(const Arguments& args) {
    const double amount = args.number(kAmount);
    return makeFilter(args, {.taps = tapsOf(args), .gain = -amount, .center = 1 + amount});
}

}  // namespace

const Operation& operations::gaussianBlur() {
    static const Operation operation{
        .name = "gaussian_blur",
        .title = "Gaussian blur",
        .help = "Blurs every channel with a Gaussian.",
        .keywords = "smooth soften denoise noise lowpass",
        .parameters = {&kSigma, &kBlurTo, &kRadius, &kBlurBorder, &kBlurFill, &kWeighAlpha},
        .prepare = prepareGaussianBlur,
        .alternatives = [](const Arguments& args) {
            return std::vector<CandidateChange>{
                {"cut the kernel off at 4 · sigma, as SciPy does",
                 {{"radius", std::min<double>(kMaxRadius, std::round(4 * args.number(kSigma)))}}}};
        }};
    return operation;
}

const Operation& operations::unsharpMask() {
    static const Operation operation{.name = "unsharp_mask",
                                     .title = "Unsharp mask",
                                     .help = "Sharpens: x + amount · (x − its Gaussian blur).",
                                     .keywords = "sharpen detail crisp clarity",
                                     .parameters = {&kAmount, &kSigma, &kBlurTo, &kRadius, &kWeighAlpha},
                                     .prepare = prepareMask};
    return operation;
}

}  // namespace tl
