#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "core/ops/colormap.h"
#include "core/ops/operations/list.h"
#include "core/ops/support/lookup.h"
#include "core/ops/support/pchip.h"
#include "core/tensor/errors.h"

namespace tl {
namespace {

constexpr std::int64_t kMaxEntries = 65536;
/// A power of two, so that every half in 2^-6..1 falls on an entry.
constexpr int kFloatCurveSteps = 65536;
constexpr int kPlotSteps = 255;

enum class Curve {
    Identity,
    Invert,
    Gamma,
    BrightnessContrast,
    Levels,
    Threshold,
    Posterize,
    Points,
    Colormap
};

const Parameter kTable{.key = "table",
                       .label = "Table",
                       .help = "Values for all channels, or rows with a column for each. Replaces the curve.",
                       .kind = ParameterKind::ArrayFile,
                       .whenAbsent = "use the curve",
                       .isRare = true};

bool usesCurve(const Arguments& args) {
    return !args.isSet(kTable);
}

/// A table saved as one line of a text file is a list, unless it has just a value for each channel.
std::int64_t columnsOf(const NumberArray& table, const TensorDesc& input) {
    const bool isList = table.shape.size() != 2 || (table.shape[0] == 1 && table.shape[1] != input.size.c);
    return isList ? 1 : table.shape[1];
}

const Parameter kDomain{
    .key = "domain",
    .label = "Domain",
    .help = "The input values at the two ends of a curve, or of a table for float input.",
    .kind = ParameterKind::Range,
    .derive = [](const Arguments& args) -> Value {
        const Interval range = nominalRange(args.input().dtype);
        return std::vector{range.low, range.high};
    },
    .whenAbsent = "an integer type's range, or 0 to 1",
    .isRare = true,
    .onlyIf = [](const Arguments& args) { return usesCurve(args) || isFloat(args.input().dtype); }};

Interval domainOf(const Arguments& args) {
    return args.range(kDomain);
}

const Parameter kCurve{.key = "curve",
                       .label = "Curve",
                       .help = "Maps the domain, as 0 to 1, onto the output type's range.",
                       .kind = ParameterKind::Choice,
                       .choices = {"identity", "invert", "gamma", "brightness_contrast", "levels",
                                   "threshold", "posterize", "points", "colormap"},
                       .fallback = "identity",
                       .onlyIf = usesCurve};
const Parameter kBlack{.key = "black",
                       .label = "Black",
                       .help = "The input value that becomes the lowest output.",
                       .derive = [](const Arguments& args) -> Value { return domainOf(args).low; },
                       .whenAbsent = "the domain's low end",
                       .deriveSlider = domainOf,
                       .onlyWith = Condition{"curve", {"levels"}},
                       .onlyIf = usesCurve};
const Parameter kWhite{.key = "white",
                       .label = "White",
                       .help = "The input value that becomes the highest output.",
                       .derive = [](const Arguments& args) -> Value { return domainOf(args).high; },
                       .whenAbsent = "the domain's high end",
                       .deriveSlider = domainOf,
                       .onlyWith = Condition{"curve", {"levels"}},
                       .onlyIf = usesCurve};
const Parameter kGamma{.key = "gamma",
                       .label = "Gamma",
                       .help = "The exponent: below 1 brightens, above 1 darkens.",
                       .fallback = 1.0,
                       .limits = {0.001, 1000},
                       .slider = Interval{0.2, 5},
                       .isLogarithmic = true,
                       .onlyWith = Condition{"curve", {"gamma", "levels"}},
                       .onlyIf = usesCurve};
const Parameter kBrightness{.key = "brightness",
                            .label = "Brightness",
                            .help = "Added after the contrast, as a share of the range.",
                            .fallback = 0.0,
                            .slider = Interval{-1, 1},
                            .onlyWith = Condition{"curve", {"brightness_contrast"}},
                            .onlyIf = usesCurve};
const Parameter kContrast{.key = "contrast",
                          .label = "Contrast",
                          .help = "The slope about the middle of the range.",
                          .fallback = 1.0,
                          .slider = Interval{0, 4},
                          .onlyWith = Condition{"curve", {"brightness_contrast"}},
                          .onlyIf = usesCurve};
const Parameter kLevel{
    .key = "level",
    .label = "Level",
    .help = "Input values from this one up become the highest output, the rest the lowest.",
    .derive = [](const Arguments& args) -> Value {
        const double middle = domainOf(args).low + domainOf(args).width() / 2;
        return isFloat(args.input().dtype) ? middle : std::ceil(middle);
    },
    .whenAbsent = "the middle of the domain",
    .deriveSlider = domainOf,
    .onlyWith = Condition{"curve", {"threshold"}},
    .onlyIf = usesCurve};
const Parameter kBands{.key = "bands",
                       .label = "Bands",
                       .help = "How many output values remain.",
                       .fallback = 4.0,
                       .isWhole = true,
                       .limits = {2, kMaxEntries},
                       .slider = Interval{2, 32},
                       .onlyWith = Condition{"curve", {"posterize"}},
                       .onlyIf = usesCurve};
const Parameter kPoints{
    .key = "points",
    .label = "Points",
    .help = "Pairs [x, y] from 0 to 1, joined by a cubic that does not overshoot (PCHIP).",
    .kind = ParameterKind::Points,
    .fallback = ArrayValue::of({{2, 2}, {0, 0, 1, 1}}),
    .limits = {0, 1},
    .onlyWith = Condition{"curve", {"points"}},
    .onlyIf = usesCurve};
const Parameter kColormap{.key = "colormap",
                          .label = "Colour map",
                          .help = "Turns one channel into red, green and blue.",
                          .kind = ParameterKind::Choice,
                          .choices = colormapNames(),
                          .fallback = "viridis",
                          .onlyWith = Condition{"curve", {"colormap"}},
                          .onlyIf = usesCurve};
const Parameter kOffset{
    .key = "offset",
    .label = "Offset",
    .help = "Added to an integer value to give its index in the table.",
    .derive = [](const Arguments& args) -> Value {
        const auto table = args.array(kTable);
        const std::int64_t length = table ? std::ssize(table->values) / columnsOf(*table, args.input()) : 0;
        return isSigned(args.input().dtype) ? std::floor(static_cast<double>(length) / 2) : 0.0;
    },
    .whenAbsent = "0 for unsigned input, half the table's length for signed",
    .isWhole = true,
    .limits = {-2 * kMaxEntries, 2 * kMaxEntries},
    .isRare = true,
    .onlyIf = [](const Arguments& args) { return !usesCurve(args) && !isFloat(args.input().dtype); }};
const Parameter kOutside{.key = "outside",
                         .label = "Outside",
                         .help = "What a value beyond the table or the domain becomes.",
                         .kind = ParameterKind::Choice,
                         .choices = {"keep", "clamp", "fill"},
                         .fallback = "keep",
                         .isRare = true};
const Parameter kFill{.key = "fill",
                      .label = "Fill",
                      .help = "The output for values outside.",
                      .fallback = 0.0,
                      .isRare = true,
                      .onlyWith = Condition{"outside", {"fill"}}};
const Parameter kTo{.key = "to",
                    .label = "To",
                    .help = "The output type.",
                    .kind = ParameterKind::Choice,
                    .choices = typeChoices(),
                    .derive =
                        [](const Arguments& args) {
                            const auto table = args.array(kTable);
                            const auto isFraction = [](double entry) { return entry != std::trunc(entry); };
                            const bool needsFloat = table && !isFloat(args.input().dtype) &&
                                                    std::ranges::any_of(table->values, isFraction);
                            return typeValue(needsFloat ? DType::F32 : args.input().dtype);
                        },
                    .whenAbsent = "the input's type, or f32 for a table with fractions",
                    .isRare = true};

/// From a value in the input's units to 0..1, before clamping.
using Shaper = std::function<double(double)>;

std::vector<Shaper> colormapShapers(const Arguments& args, const Shaper& unit) {
    if (const TensorDesc& input = args.input(); input.size.c != 1 && input.colorChannels() != 3) {
        throw UserError(
            fmt::format("a colour map needs one channel or three colours, but the input has {} "
                        "channels",
                        input.size.c));
    }
    const Palette palette = paletteOf(args.choice<Colormap>(kColormap));
    std::vector<Shaper> shapers(3);
    for (std::size_t c = 0; c < shapers.size(); ++c) {
        shapers[c] = [=](double x) {
            const double position = std::clamp(unit(x), 0.0, 1.0) * 255;
            const std::size_t entry = std::min<std::size_t>(static_cast<std::size_t>(position), 254);
            return std::lerp(palette[entry][c], palette[entry + 1][c],
                             position - static_cast<double>(entry)) /
                   255;
        };
    }
    return shapers;
}

std::vector<Shaper> shapersOf(const Arguments& args) {
    const Shaper unit = [domain = domainOf(args)](double x) { return (x - domain.low) / domain.width(); };
    const double gamma = args.number(kGamma);
    switch (args.choice<Curve>(kCurve)) {
    case Curve::Identity: break;
    case Curve::Invert: return {[=](double x) { return 1 - unit(x); }};
    case Curve::Gamma: return {[=](double x) { return std::pow(unit(x), gamma); }};
    case Curve::BrightnessContrast:
        return {[=, brightness = args.number(kBrightness), contrast = args.number(kContrast)](double x) {
            return (unit(x) - 0.5) * contrast + 0.5 + brightness;
        }};
    case Curve::Levels: {
        const Interval levels{args.number(kBlack), args.number(kWhite)};
        if (levels.width() <= 0) {
            throw UserError(fmt::format("white ({}) must be above black ({})", levels.high, levels.low));
        }
        return {[=](double x) { return std::pow(std::max(0.0, (x - levels.low) / levels.width()), gamma); }};
    }
    case Curve::Threshold:
        return {[level = args.number(kLevel)](double x) { return x >= level ? 1.0 : 0.0; }};
    case Curve::Posterize:
        return {
            [=, bands = args.number(kBands)](double x) { return std::floor(unit(x) * bands) / (bands - 1); }};
    case Curve::Points:
        return {[=, spline = Pchip(*args.array(kPoints))](double x) { return spline(unit(x)); }};
    case Curve::Colormap: return colormapShapers(args, unit);
    }
    return {unit};
}

std::vector<double> sample(const Shaper& shaper, const Interval& over, std::int64_t steps,
                           const Interval& onto) {
    const double step = steps > 0 ? over.width() / static_cast<double>(steps) : 0;
    std::vector<double> values(steps + 1);
    for (std::int64_t i = 0; i <= steps; ++i) {
        const double x = i == steps ? over.high : over.low + static_cast<double>(i) * step;
        values[i] = onto.low + std::clamp(shaper(x), 0.0, 1.0) * onto.width();
    }
    return values;
}

Lookup curveLookup(const Arguments& args) {
    const DType from = args.input().dtype;
    const Interval outputRange = nominalRange(args.type(kTo));
    Lookup lookup{.domain = domainOf(args), .plot = CurvePlot{domainOf(args)}};
    std::int64_t steps = kFloatCurveSteps;
    if (!isFloat(from)) {
        lookup.domain = {std::max(std::ceil(lookup.domain.low), limitsOf(from).low),
                         std::min(std::floor(lookup.domain.high), limitsOf(from).high)};
        if (lookup.domain.width() < 0) {
            throw UserError(fmt::format("the domain holds no {} value", nameOf(from)));
        }
        steps = static_cast<std::int64_t>(lookup.domain.width());
    }
    for (const Shaper& shaper : shapersOf(args)) {
        lookup.columns.push_back(sample(shaper, lookup.domain, steps, outputRange));
        lookup.plot->lines.push_back(sample(shaper, lookup.plot->domain, kPlotSteps, {0, 1}));
    }
    if (args.input().hasAlpha()) {
        // Opaque stays opaque in the new type.
        lookup.alphaScale = outputRange.high / nominalRange(from).high;
    }
    return lookup;
}

Lookup tableLookup(const Arguments& args, const NumberArray& table) {
    const TensorDesc& input = args.input();
    if (table.shape.empty() || table.shape.size() > 2) {
        throw UserError(
            fmt::format("the table is {}; it must be a list, or rows with a column for each channel",
                        formatShape(table.shape)));
    }
    const std::int64_t columns = columnsOf(table, input);
    const std::int64_t length = std::ssize(table.values) / columns;
    if (length > kMaxEntries) {
        throw UserError(fmt::format("the table has {} rows; the limit is {}", length, kMaxEntries));
    }
    if (columns != 1 && input.size.c != 1 && columns != input.size.c) {
        throw UserError(
            fmt::format("the table has {} columns but the input has {} channels; give one column, "
                        "or one for each channel",
                        columns, input.size.c));
    }

    Lookup lookup{.columns = std::vector<std::vector<double>>(columns), .domain = domainOf(args)};
    for (std::size_t i = 0; i < table.values.size(); ++i) {
        lookup.columns[i % columns].push_back(table.values[i]);
    }
    if (!isFloat(input.dtype)) {
        const double offset = args.number(kOffset);
        lookup.domain = {-offset, static_cast<double>(length - 1) - offset};
    }
    const auto [lowest, highest] = std::ranges::minmax(table.values);
    if (const DType to = args.type(kTo); lowest < limitsOf(to).low || highest > limitsOf(to).high) {
        lookup.warnings.push_back(
            fmt::format("the table runs from {} to {}, which {} cannot hold; set a wider `to`", lowest,
                        highest, nameOf(to)));
    }
    return lookup;
}

std::shared_ptr<const Computation> prepare(const Arguments& args) {
    const TensorDesc& input = args.input();
    if (input.dtype == DType::U32 || input.dtype == DType::S32) {
        throw UserError(
            fmt::format("a table cannot cover {} input; put a depth_convert to 16 bits or to f32 first",
                        nameOf(input.dtype)));
    }
    const auto table = args.array(kTable);
    Lookup lookup = table ? tableLookup(args, *table) : curveLookup(args);
    lookup.outside = args.choice<Outside>(kOutside);
    lookup.fill = args.number(kFill);

    TensorDesc output = input.withType(args.type(kTo));
    if (input.size.c == 1 && lookup.columns.size() > 1) {
        output.layout = output.layout.with(Axis::C);
        output.size.c = std::ssize(lookup.columns);
    }
    return makeLookup(input, output, std::move(lookup));
}

}  // namespace

const Operation& operations::lut() {
    static const Operation operation{
        .name = "lut",
        .title = "Lookup table",
        .help = "Replaces each value through a curve or a table.",
        .keywords = "lut curve tone map remap palette",
        .parameters = {&kCurve, &kBlack, &kWhite, &kGamma, &kBrightness, &kContrast, &kLevel, &kBands,
                       &kPoints, &kColormap, &kTable, &kOffset, &kDomain, &kOutside, &kFill, &kTo},
        .recipes = {{"Gamma", "Brighten or darken the mid-tones.", {{"curve", "gamma"}, {"gamma", 0.8}}},
                    {"Brightness and contrast",
                     "Shift and stretch the values about the middle.",
                     {{"curve", "brightness_contrast"}, {"contrast", 1.2}}},
                    {"Levels", "Set the black and white points.", {{"curve", "levels"}}},
                    {"Curve",
                     "Drag the points of a tone curve.",
                     {{"curve", "points"},
                      {"points", ArrayValue::of({{4, 2}, {0, 0, 0.25, 0.18, 0.75, 0.82, 1, 1}})}}},
                    {"Invert", "Make a negative.", {{"curve", "invert"}}},
                    {"Threshold", "Make a binary mask.", {{"curve", "threshold"}}},
                    {"Posterize", "Keep a few levels.", {{"curve", "posterize"}}},
                    {"Colour map",
                     "Turn one channel into false colour, as a heatmap.",
                     {{"curve", "colormap"}}}},
        .prepare = prepare,
        .suggest = [](const TensorDesc&) { return Values{{"curve", "gamma"}}; }};
    return operation;
}

}  // namespace tl
