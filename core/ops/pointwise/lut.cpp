#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/colormap.h"
#include "core/ops/operation_list.h"
#include "core/ops/pointwise/curve_lookup.h"
#include "core/ops/pointwise/pchip.h"

namespace tl {
namespace {

constexpr std::int64_t kMaxEntries = 65536;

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
                       .picking = Picking::Level,
                       .onlyWith = Condition{"curve", {"levels"}},
                       .onlyIf = usesCurve};
const Parameter kWhite{.key = "white",
                       .label = "White",
                       .help = "The input value that becomes the highest output.",
                       .derive = [](const Arguments& args) -> Value { return domainOf(args).high; },
                       .whenAbsent = "the domain's high end",
                       .deriveSlider = domainOf,
                       .picking = Picking::Level,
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
    .picking = Picking::Level,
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
    .fallback = Asset::of({{2, 2}, {0, 0, 1, 1}}),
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
const Parameter kLutTo{
    .key = "to",
    .label = "To",
    .help = "The output type.",
    .kind = ParameterKind::Choice,
    .choices = typeChoices(),
    .derive =
        [](const Arguments& args) {
            const auto table = args.array(kTable);
            const auto isFraction = [](double entry) { return entry != std::trunc(entry); };
            const bool needsFloat =
                table && !isFloat(args.input().dtype) && std::ranges::any_of(table->values, isFraction);
            return typeValue(needsFloat ? DType::F32 : args.input().dtype);
        },
    .whenAbsent = "the input's type, or f32 for a table with fractions",
    .isRare = true};

/// Whether the curve's formula means something past the domain.
bool isOpenEnded(const Arguments& args) {
    return usesCurve(args) && args.choice<Curve>(kCurve) <= Curve::BrightnessContrast;
}

const Parameter kOutsideRule{
    .key = "outside",
    .label = "Outside",
    .help = "What a value beyond the table or the domain becomes. extend carries the formula on, unclamped.",
    .kind = ParameterKind::Choice,
    .choices = {"keep", "clamp", "fill", "extend"},
    .derive = [](const Arguments& args) -> Value {
        if (!usesCurve(args)) {
            return "keep";
        }
        return isOpenEnded(args) && isFloat(args.type(kLutTo)) ? "extend" : "clamp";
    },
    .whenAbsent =
        "keep for a table; extend for float results of identity, invert, gamma and brightness_contrast; else "
        "clamp",
    .isRare = true};
const Parameter kFill{.key = "fill",
                      .label = "Fill",
                      .help = "The output for values outside.",
                      .fallback = 0.0,
                      .isRare = true,
                      .onlyWith = Condition{"outside", {"fill"}}};

/// Nothing for the curves that are drawn through points.
std::optional<ToneCurve> formulaOf(const Arguments& args) {
    const Interval domain = domainOf(args);
    switch (args.choice<Curve>(kCurve)) {
    case Curve::Identity: return ToneCurve{.span = domain};
    case Curve::Invert: return ToneCurve{.span = domain, .slope = -1, .shift = 1};
    case Curve::Gamma: return ToneCurve{CurveForm::Power, domain, args.number(kGamma)};
    case Curve::BrightnessContrast:
        return ToneCurve{
            .span = domain, .slope = args.number(kContrast), .pivot = 0.5, .shift = args.number(kBrightness)};
    case Curve::Levels: {
        const Interval levels{args.number(kBlack), args.number(kWhite)};
        if (levels.width() <= 0) {
            throw UserError(fmt::format("white ({}) must be above black ({})", levels.high, levels.low));
        }
        return ToneCurve{CurveForm::Power, levels, args.number(kGamma)};
    }
    case Curve::Threshold: return ToneCurve{CurveForm::Threshold, domain, args.number(kLevel)};
    case Curve::Posterize: return ToneCurve{CurveForm::Posterize, domain, args.number(kBands)};
    case Curve::Points:
    case Curve::Colormap: break;
    }
    return std::nullopt;
}

/// One for each output channel, or one for all.
std::vector<Shaper> shapersOf(const Arguments& args) {
    if (const std::optional<ToneCurve> formula = formulaOf(args)) {
        return {*formula};
    }
    const ToneCurve share{.span = domainOf(args)};
    if (args.choice<Curve>(kCurve) == Curve::Points) {
        return {[=, spline = Pchip(*args.array(kPoints))](double x) { return spline(share(x)); }};
    }
    if (const TensorDesc& input = args.input(); input.size.c != 1 && input.colorChannels() != 3) {
        throw UserError(fmt::format(
            "a colour map needs one channel or three colours, but the input has {} channels", input.size.c));
    }
    return colormapShapers(args.choice<Colormap>(kColormap), domainOf(args));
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
    if (const DType to = args.type(kLutTo); lowest < limitsOf(to).low || highest > limitsOf(to).high) {
        lookup.warnings.push_back(
            fmt::format("the table runs from {} to {}, which {} cannot hold; set a wider `to`", lowest,
                        highest, nameOf(to)));
    }
    return lookup;
}

std::shared_ptr<const Computation> prepareLut(const Arguments& args) {
    const TensorDesc& input = args.input();
    if (input.dtype == DType::U32 || input.dtype == DType::S32) {
        throw UserError(
            fmt::format("a table cannot cover {} input; put a depth_convert to 16 bits or to f32 first",
                        nameOf(input.dtype)),
            Remedy::inserting("depth_convert to=f32"));
    }
    const auto outside = args.choice<Outside>(kOutsideRule);
    if (outside == Outside::Extend && !isOpenEnded(args)) {
        throw UserError("outside=extend needs the curve identity, invert, gamma or brightness_contrast");
    }
    const DType to = args.type(kLutTo);
    if (const auto table = args.array(kTable)) {
        Lookup lookup = tableLookup(args, *table);
        lookup.outside = outside;
        lookup.fill = args.number(kFill);
        return makeLookup(input, to, std::move(lookup));
    }
    const auto curve = args.choice<Curve>(kCurve);
    return makeCurve(input, to,
                     {.shapers = shapersOf(args),
                      .formula = formulaOf(args),
                      .domain = domainOf(args),
                      .outside = outside,
                      .fill = args.number(kFill),
                      .isOpenEnded = isOpenEnded(args),
                      .hasOwnLevels = curve == Curve::Levels || curve == Curve::Threshold});
}

}  // namespace

const Operation& operations::lut() {
    static const Operation operation{
        .name = "lut",
        .title = "Lookup table",
        .help = "Replaces each value through a curve or a table.",
        .keywords = "lut curve tone map remap palette",
        .parameters = {&kCurve, &kBlack, &kWhite, &kGamma, &kBrightness, &kContrast, &kLevel, &kBands,
                       &kPoints, &kColormap, &kTable, &kOffset, &kDomain, &kOutsideRule, &kFill, &kLutTo},
        .recipes =
            {{"Gamma", "Brighten or darken the mid-tones.", {{"curve", "gamma"}, {"gamma", 0.8}}},
             {"Brightness and contrast",
              "Shift and stretch the values about the middle.",
              {{"curve", "brightness_contrast"}, {"contrast", 1.2}}},
             {"Levels", "Set the black and white points.", {{"curve", "levels"}}},
             {"Curve",
              "Drag the points of a tone curve.",
              {{"curve", "points"}, {"points", Asset::of({{4, 2}, {0, 0, 0.25, 0.18, 0.75, 0.82, 1, 1}})}}},
             {"Invert", "Make a negative.", {{"curve", "invert"}}},
             {"Threshold", "Make a binary mask.", {{"curve", "threshold"}}},
             {"Posterize", "Keep a few levels.", {{"curve", "posterize"}}},
             {"Colour map", "Turn one channel into false colour, as a heatmap.", {{"curve", "colormap"}}}},
        .prepare = prepareLut,
        .suggest = [](const TensorDesc&) { return Values{{"curve", "gamma"}}; }};
    return operation;
}

}  // namespace tl
