#include "core/ops/geometry/warp.h"

#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/alpha_weighting.h"
#include "core/ops/operation_list.h"
#include "core/ops/range_fault.h"

namespace tl {
namespace {

constexpr double kLongestWarpedSide = 1 << 22;

bool isTurn(const Arguments& args) {
    return !args.values().contains("matrix") && !args.values().contains("corners");
}

const Parameter kAngle{.key = "angle",
                       .label = "Angle",
                       .help = "Degrees anticlockwise, about the centre.",
                       .fallback = 0.0,
                       .slider = Interval{-45, 45},
                       .onlyIf = isTurn};
const Parameter kScale{.key = "scale",
                       .label = "Scale",
                       .help = "How much larger the picture becomes, about the centre.",
                       .fallback = 1.0,
                       .limits = {1e-6, 1e6},
                       .slider = Interval{0.25, 4},
                       .isLogarithmic = true,
                       .onlyIf = isTurn};
const Parameter kCorners{.key = "corners",
                         .label = "Corners",
                         .help =
                             "Four rows x, y: the input positions that become the output's top left, top "
                             "right, bottom right and bottom left pixel.",
                         .kind = ParameterKind::Matrix,
                         .whenAbsent = "use the angle and the scale",
                         .isRare = true};
const Parameter kWarpMatrix{.key = "matrix",
                            .label = "Matrix",
                            .help = "2×3 or 3×3, from input to output positions x, y, as in OpenCV.",
                            .kind = ParameterKind::Matrix,
                            .whenAbsent = "use the angle and the scale",
                            .isRare = true};

/// Nothing where they are absent, or not four pairs.
std::optional<Corners> givenCorners(const Arguments& args) {
    const auto array = args.array(kCorners);
    if (!array ||
        (array->shape != Shape{4, 2} && (array->values.size() != 8 || std::ranges::max(array->shape) != 8))) {
        return std::nullopt;
    }
    const std::vector<double>& at = array->values;
    return Corners{{{at[0], at[1]}, {at[2], at[3]}, {at[4], at[5]}, {at[6], at[7]}}};
}

Value usualSize(const Arguments& args) {
    const std::optional<Corners> corners = givenCorners(args);
    if (!corners) {
        return pairValue(args.input().size.h, args.input().size.w);
    }
    const auto edge = [&](std::size_t from) {
        const Point& to = (*corners)[(from + 1) % 4];
        const double length = std::hypot(to.x - (*corners)[from].x, to.y - (*corners)[from].y);
        return std::llround(std::clamp(length + 1, 2.0, kLongestWarpedSide));
    };
    return pairValue(std::max(edge(1), edge(3)), std::max(edge(0), edge(2)));
}

const Parameter kWarpSize{.key = "size",
                          .label = "Size",
                          .help = "The output's height and width.",
                          .kind = ParameterKind::Pair,
                          .derive = usualSize,
                          .whenAbsent = "the input's, or that of the corners' longer edges",
                          .isWhole = true,
                          .limits = {1, kLongestWarpedSide},
                          .slider = Interval{1, 200}};
const Parameter kWarpMethod{.key = "method",
                            .label = "Method",
                            .help = "How values between pixels are made. Cubic is OpenCV's, with a = −0.75.",
                            .kind = ParameterKind::Choice,
                            .choices = {"nearest", "linear", "cubic"},
                            .fallback = "linear",
                            .isTriedByExplain = true};
const Parameter kWarpBorder = borderParameter("constant");
const Parameter kWarpFill = borderFillParameter();
const Parameter kWarpWeighsAlpha =
    alphaWeightingParameter([](const Arguments&) -> Value { return true; }, "on");

Dims outputSizeOf(const Arguments& args) {
    return {args.input().size.n, args.input().size.c, args.pair(kWarpSize).y, args.pair(kWarpSize).x};
}

std::optional<Homography> toInputOf(const Arguments& args) {
    args.allowOneOf({&kWarpMatrix, &kCorners});
    const Corners outputCorners = cornersOf(outputSizeOf(args));
    if (const auto matrix = args.array(kWarpMatrix)) {
        const auto count = std::ssize(matrix->values);
        if ((count != 6 && count != 9) ||
            (matrix->shape.back() != 3 && std::ranges::max(matrix->shape) != count)) {
            throw UserError(fmt::format("matrix is {}; it must be 2×3 or 3×3", formatShape(matrix->shape)));
        }
        Homography forward;
        for (int i = 0; i < count; ++i) {
            forward.rows[i / 3][i % 3] = matrix->values[i];
        }
        return forward.inverse();
    }
    if (const auto array = args.array(kCorners)) {
        if (!givenCorners(args)) {
            throw UserError(
                fmt::format("corners is {}; it must be four rows x, y", formatShape(array->shape)));
        }
        return Homography::between(outputCorners, *givenCorners(args));
    }
    const auto middleOf = [](const Corners& corners) { return Point{corners[2].x / 2, corners[2].y / 2}; };
    return Homography::turning(-args.number(kAngle), 1 / args.number(kScale), middleOf(outputCorners),
                               middleOf(cornersOf(args.input().size)));
}

std::shared_ptr<const Computation> prepareWarp(const Arguments& args) {
    const TensorDesc& input = args.input();
    if (static_cast<double>(std::max(input.size.h, input.size.w)) > kLongestWarpedSide) {
        throw UserError(fmt::format("a side of the input has more than {} pixels", kLongestWarpedSide));
    }
    const WarpSettings settings = warpSettingsOf(args);
    if (settings.method == Interpolation::Nearest || !args.uses(kWarpWeighsAlpha) ||
        !args.flag(kWarpWeighsAlpha)) {
        return makeWarp(input, outputSizeOf(args), settings);
    }
    return weighedByAlpha(input, {input.dtype, settings.fill}, [&](const TensorDesc& products) {
        return makeWarp(products, outputSizeOf(args), settings);
    });
}

}  // namespace

WarpSettings warpSettingsOf(const Arguments& args) {
    const std::optional<Homography> toInput = toInputOf(args);
    if (!toInput) {
        throw UserError(args.isSet(kCorners)
                            ? "three of the corners lie on a line, or size is below 2"
                            : "matrix has no inverse, so it would flatten the picture to a line");
    }
    const auto border = args.choice<Border>(kWarpBorder);
    const double fill = border == Border::Constant ? args.number(kWarpFill) : 0;
    if (!fitsType(fill, args.input().dtype)) {
        throw UserError(fmt::format("fill={} does not fit in {}", fill, nameOf(args.input().dtype)));
    }
    return {*toInput, args.choice<Interpolation>(kWarpMethod), border, roundTo(args.input().dtype, fill)};
}

const Operation& operations::warp() {
    static const Operation operation{
        .name = "warp",
        .title = "Warp",
        .help = "Turns, scales, shears or straightens the picture.",
        .keywords = "rotate rotation affine perspective homography transform deskew keystone",
        .parameters = {&kAngle, &kScale, &kWarpMethod, &kWarpSize, &kCorners, &kWarpMatrix, &kWarpBorder,
                       &kWarpFill, &kWarpWeighsAlpha},
        .presets = {{"photograph",
                     "Sharp, with the edge mirrored.",
                     {{"method", "cubic"}, {"border", "reflect101"}}},
                    {"labels", "Keeps the values of a mask.", {{"method", "nearest"}}}},
        .recipes = {{"Rotate", "Turn the picture by any angle.", {{"angle", 10.0}}}},
        .prepare = prepareWarp};
    return operation;
}

}  // namespace tl
