#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/filters/linear_filter.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

Asset square(std::vector<double> weights) {
    const auto side = static_cast<std::int64_t>(std::sqrt(weights.size()));
    return Asset::of({{side, side}, std::move(weights)});
}

Asset sharpenKernel() {
    return square({0, -1, 0, -1, 5, -1, 0, -1, 0});
}

const Parameter kKernel{
    .key = "kernel",
    .label = "Kernel",
    .help = "Rows of weights. The one at half the height and half the width is the centre.",
    .kind = ParameterKind::Matrix,
    .fallback = sharpenKernel(),
    .limits = limitsOf(DType::F32)};
const Parameter kDivisor{.key = "divisor", .label = "Divisor", .help = "Divides the sum.", .fallback = 1.0};
const Parameter kOffset{
    .key = "offset", .label = "Offset", .help = "Added after the division.", .fallback = 0.0};
const Parameter kFilterTo = filterTypeParameter();
const Parameter kFlip{.key = "flip",
                      .label = "Flip",
                      .help = "Turn the kernel half a turn, which makes the correlation a true convolution.",
                      .kind = ParameterKind::Flag,
                      .fallback = false,
                      .isRare = true,
                      .isTriedByExplain = true};
const Parameter kFilterBorder = borderParameter();
const Parameter kFilterFill = borderFillParameter();

FilterKernel kernelOf(const Arguments& args) {
    auto [shape, weights] = *args.array(kKernel);
    if (shape.size() > 2) {
        throw UserError(
            fmt::format("the kernel is {}; it must be rows of numbers. For weights with channels, use "
                        "conv2d",
                        formatShape(shape)));
    }
    shape.insert(shape.begin(), 2 - shape.size(), 1);
    if (std::ranges::max(shape) > kMaxFilterSide) {
        throw UserError(
            fmt::format("the kernel is {0}; the limit is {1}×{1}", formatShape(shape), kMaxFilterSide));
    }
    if (args.flag(kFlip)) {
        std::ranges::reverse(weights);
    }
    return FilterKernel::dense(static_cast<int>(shape[0]), static_cast<int>(shape[1]), std::move(weights));
}

std::shared_ptr<const Computation> prepareFilter(const Arguments& args) {
    if (!std::isfinite(static_cast<float>(1 / args.number(kDivisor)))) {
        throw UserError(fmt::format("divisor cannot be {}", args.number(kDivisor)));
    }
    return std::make_shared<LinearFilter>(args.input(), args.type(kFilterTo),
                                          FilterSettings{.kernel = kernelOf(args),
                                                         .divisor = args.number(kDivisor),
                                                         .offset = args.number(kOffset),
                                                         .border = args.choice<Border>(kFilterBorder),
                                                         .fill = args.number(kFilterFill),
                                                         .keepsAlpha = args.input().hasAlpha()});
}

Values signedResult(Asset kernel) {
    return {{"kernel", std::move(kernel)}, {"to", "f32"}};
}

}  // namespace

const Operation& operations::filter() {
    static const Operation operation{
        .name = "filter",
        .title = "Filter",
        .help = "Convolves each channel with one 2-D kernel.",
        .keywords = "convolve correlate kernel matrix filter2d",
        .parameters = {&kKernel, &kDivisor, &kOffset, &kFilterTo, &kFlip, &kFilterBorder, &kFilterFill},
        .presets = {{"box",
                     "Blur and denoise with the mean of 3×3 pixels.",
                     {{"kernel", square(std::vector(9, 1.0))}, {"divisor", 9.0}}},
                    {"sharpen", "Bring out fine detail.", {{"kernel", sharpenKernel()}}},
                    {"emboss",
                     "A relief, lit from one corner.",
                     {{"kernel", square({-2, -1, 0, -1, 1, 1, 0, 1, 2})}}},
                    {"motion",
                     "Blur along a row of 9 pixels.",
                     {{"kernel", Asset::of({{1, 9}, std::vector(9, 1.0)})}, {"divisor", 9.0}}},
                    {"sobel_x", "The gradient across: vertical edges.",
                     signedResult(square({-1, 0, 1, -2, 0, 2, -1, 0, 1}))},
                    {"sobel_y", "The gradient down: horizontal edges.",
                     signedResult(square({-1, -2, -1, 0, 0, 0, 1, 2, 1}))},
                    {"laplacian", "The second derivative: edges in any direction.",
                     signedResult(square({0, 1, 0, 1, -4, 1, 0, 1, 0}))}},
        .prepare = prepareFilter};
    return operation;
}

}  // namespace tl
