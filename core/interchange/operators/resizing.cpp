// Resize and Upsample. The usual cases are a `resize` step, and the rest are sums of gathered taps.
#include <cmath>

#include <fmt/core.h>

#include "core/interchange/operators/pictures.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

/// One axis that is resized.
struct Scaling {
    std::size_t axis = 0;
    double in = 1;
    double out = 1;
    /// It need not be out / in, since `out` is rounded.
    double scale = 1;
    /// The shares of the axis between which tf_crop_and_resize takes its samples.
    Interval region;
};

/// A node's attributes, with the defaults of its opset.
struct Interpolation {
    std::string mode;
    std::string coordinates;
    std::string rounding;
    double cubicA;
    bool excludesOutside;
    bool antialiases;

    Interpolation(const Call& call, bool isEarly)
        : mode(call.text("mode", "nearest")),
          coordinates(isEarly ? "asymmetric" : call.text("coordinate_transformation_mode", "half_pixel")),
          rounding(isEarly ? "early" : call.text("nearest_mode", "round_prefer_floor")),
          cubicA(call.number("cubic_coeff_a", -0.75)),
          excludesOutside(call.whole("exclude_outside", 0) != 0),
          antialiases(call.whole("antialias", 0) != 0) {
        if (mode != "nearest" && mode != "linear" && mode != "cubic") {
            refuseValue("mode", mode);
        }
    }

    double positionOf(double place, const Scaling& axis) const {
        const double centered = (place + 0.5) / axis.scale - 0.5;
        const double share = axis.out > 1 ? place / (axis.out - 1) : 0.5;
        const std::map<std::string_view, double> positions{
            {"half_pixel", centered},
            {"half_pixel_symmetric", centered + axis.in / 2 * (1 - axis.out / (axis.scale * axis.in))},
            {"pytorch_half_pixel", axis.out > 1 ? centered : 0},
            {"align_corners", axis.out > 1 ? place * (axis.in - 1) / (axis.scale * axis.in - 1) : 0},
            {"asymmetric", place / axis.scale},
            {"tf_half_pixel_for_nn", centered + 0.5},
            {"tf_crop_and_resize", std::lerp(axis.region.low, axis.region.high, share) * (axis.in - 1)}};
        if (!positions.contains(coordinates) || !(std::abs(positions.at(coordinates)) < 0x1p40)) {
            refuseValue("coordinate_transformation_mode", coordinates);
        }
        // Runtimes keep a position in f32, where one that should be whole comes out so.
        return static_cast<float>(positions.at(coordinates));
    }

    double nearestTo(double position, const Scaling& axis) const {
        if (rounding == "floor" || rounding == "ceil" || rounding == "early") {
            return rounding == "ceil" || (rounding == "early" && axis.scale < 1) ? std::ceil(position)
                                                                                 : std::floor(position);
        }
        if (rounding != "round_prefer_floor" && rounding != "round_prefer_ceil") {
            refuseValue("nearest_mode", rounding);
        }
        return rounding == "round_prefer_floor" ? std::ceil(position - 0.5) : std::floor(position + 0.5);
    }

    double weightAt(double distance) const {
        const double d = std::abs(distance);
        if (mode == "linear" || d >= 2) {
            return std::max(0.0, 1 - d);
        }
        return d <= 1 ? ((cubicA + 2) * d - (cubicA + 3)) * d * d + 1 : cubicA * (((d - 5) * d + 8) * d - 4);
    }
};

void keepAspectRatio(std::vector<Scaling>& axes, bool staysWithin) {
    const auto [least, most] = std::ranges::minmax(axes, {}, &Scaling::scale);
    for (Scaling& axis : axes) {
        axis.scale = staysWithin ? least.scale : most.scale;
        axis.out = std::round(axis.scale * axis.in);
    }
}

std::vector<Scaling> scalingsOf(const Call& call, bool isEarly) {
    const Shape& shape = call.input().shape;
    const bool hasSizes = !isEarly && call.hasInput(3);
    const std::vector<double> given =
        (hasSizes ? call.numbers("sizes", 3) : call.numbers("scales", isEarly ? 1 : 2))
            .value_or(std::vector<double>());
    const AxisOrder axes =
        call.has("axes") ? axesOf(call.requiredWholes("axes"), shape.size()) : plainOrder(shape.size());
    const bool crops =
        call.text("coordinate_transformation_mode", "") == "tf_crop_and_resize" && call.hasInput(1);
    const std::vector<double> region = crops ? call.numbers("roi", 1).value() : std::vector<double>();
    if (given.size() != axes.size() || axes.empty() || (crops && region.size() != 2 * axes.size())) {
        throw UserError(fmt::format("it needs a scale or a size for each of {} axes", axes.size()));
    }
    std::vector<Scaling> all;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const auto in = static_cast<double>(shape[axes[i]]);
        // The product is taken in f32, where 0.7 of 10 is 7.
        const double out =
            hasSizes ? given[i] : std::floor(static_cast<float>(in) * static_cast<float>(given[i]));
        all.push_back({axes[i], in, out, hasSizes ? out / in : given[i],
                       crops ? Interval{region[i], region[i + axes.size()]} : Interval()});
    }
    if (const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
        hasSizes && policy != "stretch") {
        keepAspectRatio(all, policy == "not_larger");
    }
    for (const Scaling& axis : all) {
        if (axis.in < 1 || axis.out < 1 || axis.out > 1 << 24 || std::isnan(axis.out)) {
            throw UserError(fmt::format("it would make an axis {} long", axis.out));
        }
    }
    std::erase_if(all, [](const Scaling& axis) {
        return axis.in == axis.out && axis.scale == 1 && axis.region == Interval();
    });
    return all;
}

/// The values of a `resize` step that does the same, if there is one.
std::optional<Values> asResizeStep(const Interpolation& how, const GraphTensor& x,
                                   const std::vector<Scaling>& scalings) {
    const std::map<std::string_view, std::string> roundings{{"round_prefer_floor", "round_down"},
                                                            {"round_prefer_ceil", "round_up"},
                                                            {"floor", "floor"},
                                                            {"ceil", "ceil"},
                                                            {"early", "floor"}};
    const std::string coordinates = how.coordinates == "pytorch_half_pixel" ? "half_pixel" : how.coordinates;
    const bool suits =
        x.rank() == 4 && !how.antialiases && !how.excludesOutside && roundings.contains(how.rounding) &&
        std::ranges::count(operations::resize().parameter("coordinates").choices, coordinates) > 0 &&
        std::ranges::all_of(scalings, [&](const Scaling& axis) {
            return axis.axis >= 2 && axis.out > 1 && axis.scale == axis.out / axis.in &&
                   (how.rounding != "early" || axis.scale >= 1);
        });
    if (!suits || how.cubicA < -1.5 || how.cubicA > 0) {
        return std::nullopt;
    }
    std::vector<double> size = numbersOf({x.shape[2], x.shape[3]});
    std::ranges::for_each(scalings, [&](const Scaling& axis) { size[axis.axis - 2] = axis.out; });
    return Values{{"size", size},
                  {"method", how.mode},
                  {"coordinates", coordinates},
                  {"nearest", roundings.at(how.rounding)},
                  {"cubic_a", how.cubicA}};
}

/// The same function of each output place along an axis, as a constant that broadcasts.
GraphTensor alongAxis(StepBuilder& steps, const GraphTensor& x, const Scaling& axis,
                      const std::function<double(std::int64_t)>& valueAt) {
    Shape shape(x.rank() - axis.axis, 1);
    shape.front() = static_cast<std::int64_t>(axis.out);
    return GraphTensor::of(steps.folder().generate(StoredType::F32, shape, valueAt));
}

GraphTensor interpolate(StepBuilder& steps, const Interpolation& how, const GraphTensor& x,
                        const Scaling& axis, const std::vector<double>& positions) {
    const auto takeAt = [&](const auto& indexOf) {
        return take(steps, x, axis.axis, std::ssize(positions), [&](std::int64_t place) {
            return static_cast<std::int64_t>(std::clamp(indexOf(place), 0.0, axis.in - 1));
        });
    };
    if (how.mode == "nearest") {
        return takeAt([&](std::int64_t place) { return how.nearestTo(positions[place], axis); });
    }
    const double squeeze = how.antialiases ? std::min(1.0, axis.scale) : 1;
    const double reach = std::ceil((how.mode == "linear" ? 1 : 2) / squeeze);
    GraphTensor sum = GraphTensor::scalar(0);
    GraphTensor total = GraphTensor::scalar(0);
    for (std::int64_t tap = 1; static_cast<double>(tap) <= 2 * reach; ++tap) {
        const auto indexOf = [&](std::int64_t place) {
            return std::floor(positions[place]) - reach + static_cast<double>(tap);
        };
        const GraphTensor weights = alongAxis(steps, x, axis, [&](std::int64_t place) {
            const bool isLeftOut = how.excludesOutside && (indexOf(place) < 0 || indexOf(place) >= axis.in);
            return isLeftOut ? 0 : how.weightAt((indexOf(place) - positions[place]) * squeeze);
        });
        sum = compute(steps, "{0} * {1} + {2}", {takeAt(indexOf), weights, sum}, StoredType::F64);
        total = compute(steps, "{0} + {1}", {total, weights}, StoredType::F64);
    }
    return compute(steps, "{0} / {1}", {sum, total}, StoredType::F64);
}

Outputs resize(const Call& call, bool isEarly) {
    StepBuilder& steps = call.steps();
    const Interpolation how(call, isEarly);
    const std::vector<Scaling> scalings = scalingsOf(call, isEarly);
    GraphTensor x = call.input();
    if (const std::optional<Values> values = asResizeStep(how, x, scalings); values && !scalings.empty()) {
        return {onPicture(steps, operations::resize(), *values, x)};
    }
    GraphTensor isOutside = GraphTensor::scalar(0);
    for (const Scaling& axis : scalings) {
        steps.folder().charge(static_cast<std::int64_t>(axis.out), 64 * sizeof(double));
        std::vector<double> positions(static_cast<std::size_t>(axis.out));
        std::ranges::generate(positions,
                              [&, place = 0.0]() mutable { return how.positionOf(place++, axis); });
        if (how.coordinates == "align_corners" && std::abs(axis.scale * axis.in - axis.out) > 1e-3) {
            steps.warn(
                "a Resize aligns its corners at a length that is not whole. It follows ONNX's tests, where "
                "ONNX Runtime rounds that length first");
        }
        x = interpolate(steps, how, x, axis, positions);
        if (how.coordinates == "tf_crop_and_resize") {
            const auto liesOutside = [&](std::int64_t place) {
                return positions[place] < 0 || positions[place] > axis.in - 1 ? 1 : 0;
            };
            isOutside = compute(steps, "{0} || {1}", {isOutside, alongAxis(steps, x, axis, liesOutside)},
                                StoredType::Bool);
        }
    }
    if (isOutside.rank() > 0) {
        x = compute(steps, "{1} ? {2} : {0}",
                    {x, isOutside, GraphTensor::scalar(call.number("extrapolation_value", 0))}, x.type);
    }
    return {withType(steps, x, call.input().type)};
}

}  // namespace

std::vector<Operator> resizeOperators() {
    // Other runtimes take their weights from positions in f32.
    constexpr double kPositionError = 4e-5;
    return {{"Resize",
             {"antialias", "axes", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside",
              "extrapolation_value", "keep_aspect_ratio_policy", "mode", "nearest_mode"},
             [](const Call& call) { return resize(call, call.opset() < 11); },
             kPositionError},
            {"Upsample",
             {"mode", "scales"},
             [](const Call& call) { return resize(call, true); },
             kPositionError}};
}

}  // namespace tl::interchange
