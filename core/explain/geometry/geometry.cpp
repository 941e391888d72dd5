#include "core/explain/geometry/geometry.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/ops/computation.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

/// The lines first..end of a picture that has `whole`. They may reach past it.
struct Cut {
    int first = 0;
    int end = 0;
    int whole = 0;

    int keptFirst() const { return std::max(0, first); }
    int kept() const { return std::min(end, whole) - keptFirst(); }
    int padBefore() const { return std::max(0, -first); }
    int padAfter() const { return std::max(0, end - whole); }
};

Cut firstCutOf(const AxisMap& map) {
    return {map.start, map.start + map.length, map.source};
}

Cut lastCutOf(const AxisMap& map) {
    return {map.offset, map.offset + map.dump, map.resized};
}

Findings orientFindings(const Orientation& orientation) {
    // In the order of Orientation::all.
    constexpr std::array<std::array<const char*, 2>, 8> kSteps{
        {{"", ""},
         {"flip left and right", "flip=horizontal"},
         {"flip top and bottom", "flip=vertical"},
         {"turn by 180°", "rotate=180"},
         {"swap rows and columns, which is a quarter turn and a flip", "rotate=90 flip=horizontal"},
         {"turn by 90° clockwise", "rotate=90"},
         {"turn by 90° anticlockwise", "rotate=270"},
         {"turn by 90° clockwise and flip top and bottom", "rotate=90 flip=vertical"}}};
    const std::array all = Orientation::all();
    const auto& [text, values] = kSteps[std::ranges::find(all, orientation) - all.begin()];
    return orientation == Orientation() ? Findings()
                                        : Findings{Finding::of(text, {std::string("orient ") + values})};
}

Findings cropFindings(const Cut& rows, const Cut& columns) {
    if (rows.kept() == rows.whole && columns.kept() == columns.whole) {
        return {};
    }
    const auto isCentred = [&](double (*rounded)(double)) {
        return std::ranges::all_of(std::array{rows, columns}, [&](const Cut& cut) {
            return cut.keptFirst() == rounded((cut.whole - cut.kept()) / 2.0);
        });
    };
    std::string place = fmt::format("at={},{}", rows.keptFirst(), columns.keptFirst());
    std::string words = fmt::format("start the crop at y {}, x {}", rows.keptFirst(), columns.keptFirst());
    if (isCentred(std::rint)) {
        place.clear();
        words = "take the centre";
    } else if (isCentred(std::floor)) {
        place = "center=floor";
        words = "take the centre, and round an odd remainder down (center floor)";
    }
    return {
        {{parseStep(fmt::format("crop size={},{} {}", rows.kept(), columns.kept(), place))},
         {{fmt::format("crop to {}×{}", rows.kept(), columns.kept()), {"size"}}, {words, {"at", "center"}}}}};
}

Finding padFinding(const Cut& rows, const Cut& columns, std::string_view border, double fill) {
    const auto holds = [&](bool (*test)(const Cut&)) { return test(rows) && test(columns); };
    const int height = rows.end - rows.first;
    const int width = columns.end - columns.first;
    std::string place = fmt::format("pads={},{},{},{}", rows.padBefore(), columns.padBefore(),
                                    rows.padAfter(), columns.padAfter());
    std::string words =
        fmt::format("pad by {} at the top, {} on the left, {} at the bottom and {} on the right",
                    rows.padBefore(), columns.padBefore(), rows.padAfter(), columns.padAfter());
    if (holds([](const Cut& cut) { return cut.padBefore() == (cut.padBefore() + cut.padAfter()) / 2; })) {
        place = fmt::format("size={},{}", height, width);
        words = fmt::format("letterbox to {}×{} with the picture in the centre", height, width);
    } else if (holds([](const Cut& cut) { return cut.padBefore() == 0; })) {
        place = fmt::format("size={},{} anchor=top_left", height, width);
        words = fmt::format("letterbox to {}×{} with the picture at the top left", height, width);
    }
    const bool isConstant = border == "constant";
    return {{parseStep(fmt::format("pad {} border={} fill={}", place, border, isConstant ? fill : 0))},
            {{words, {"pads", "size", "multiple", "anchor"}},
             {isConstant ? fmt::format("fill the padding with {:.6g}", fill)
                         : fmt::format("fill the padding by the border {}", border),
              {"border", "fill"}}}};
}

Findings shiftFindings(int down, int across, std::string_view border) {
    if (down == 0 && across == 0) {
        return {};
    }
    // A line that takes in its next neighbour moves the picture towards the start.
    const double y = 0 - 0.5 * down;
    const double x = 0 - 0.5 * across;
    return {Finding::of(fmt::format("shift the picture by half a pixel: y {}, x {}", y, x),
                        {fmt::format("warp matrix=[[1,0,{}],[0,1,{}]] border={}", x, y, border)})};
}

Finding warpFinding(const Window& window, int height, int width, std::string_view border) {
    const double down = height / window.rows.width();
    const double across = width / window.columns.width();
    return Finding::of(
        fmt::format(
            "sample y {:.2f} to {:.2f} and x {:.2f} to {:.2f} linearly at {}×{}, as an affine warp does",
            window.rows.low, window.rows.high, window.columns.low, window.columns.high, height, width),
        {fmt::format("warp matrix=[[{:.8g},0,{:.8g}],[0,{:.8g},{:.8g}]] size={},{} border={}", across,
                     (0.5 - window.columns.low) * across - 0.5, down, (0.5 - window.rows.low) * down - 0.5,
                     height, width, border)});
}

/// The way to give the size that also suits other pictures, with its words.
std::pair<std::string, std::string> sizeSettingOf(const Geometry& geometry) {
    const AxisMap& rows = geometry.rows;
    const AxisMap& columns = geometry.columns;
    const TensorDesc input{.size = {1, 1, rows.length, columns.length}};
    const auto gives = [&](const std::string& setting) {
        const Step step = parseStep("resize " + setting);
        return step.operation().prepare({step.operation(), step.values(), input})->output().size ==
               Dims{1, 1, rows.resized, columns.resized};
    };
    const int side = std::min(rows.resized, columns.resized);
    if (const std::string fit = fmt::format("fit={},{}", rows.dump, columns.dump);
        geometry.padsLast() && gives(fit)) {
        return {fit, fmt::format("resize to fit inside {}×{}", rows.dump, columns.dump)};
    }
    const bool isWhole =
        rows.resized == rows.dump && columns.resized == columns.dump && rows.dump == columns.dump;
    if (const std::string shorter = fmt::format("short_side={}", side); !isWhole && gives(shorter)) {
        return {shorter, fmt::format("resize the short side to {}", side)};
    }
    const double stretch = 1.0 * rows.resized * columns.length / rows.length / columns.resized;
    return {fmt::format("size={},{}", rows.resized, columns.resized),
            fmt::format("{} to {}×{}", std::abs(stretch - 1) > 0.02 ? "stretch" : "resize", rows.resized,
                        columns.resized)};
}

Finding resizeFinding(const Geometry& geometry) {
    const auto [size, sizeWords] = sizeSettingOf(geometry);
    const std::string_view filter = geometry.filter->settings[geometry.library];
    const Step step = parseStep(fmt::format("resize {} {}", size, filter));
    std::string words = fmt::format("use {}", filter);
    if (const Preset* preset = step.matchingPreset()) {
        words = fmt::format("use the preset {}: {}", preset->name,
                            preset->help.substr(0, preset->help.size() - 1));
    } else if (geometry.filter->taps.coordinates != Coordinates::HalfPixel) {
        words += ", which drops the half-pixel offset";
    }
    return {{step},
            {{sizeWords, {"size", "short_side", "max_side", "fit"}},
             {words, {"method", "antialias", "taps", "coordinates", "nearest", "cubic_a", "edge"}}}};
}

Finding inFloats() {
    return Finding::of("go on in floats, without rounding to integers", {"depth_convert rescale=true"});
}

Findings mapFindings(const Geometry& geometry, double fill) {
    const AxisMap& rows = geometry.rows;
    const AxisMap& columns = geometry.columns;
    Findings all = shiftFindings(rows.shiftBefore, columns.shiftBefore, geometry.warpBorder) +
                   cropFindings(firstCutOf(rows), firstCutOf(columns));
    if (geometry.padsFirst()) {
        all.push_back(padFinding(firstCutOf(rows), firstCutOf(columns), geometry.padBorder, fill));
    }
    if (geometry.resizes()) {
        all.push_back(resizeFinding(geometry));
    }
    Findings shift = shiftFindings(rows.shiftAfter, columns.shiftAfter, geometry.warpBorder);
    if (geometry.floats == Geometry::Floats::AfterResize) {
        shift.insert(shift.begin(), inFloats());
        fill = geometry.shiftsLast ? fill : roundToDigits(geometry.fill, 8);
    }
    Findings framing = cropFindings(lastCutOf(rows), lastCutOf(columns));
    if (geometry.padsLast()) {
        framing.push_back(geometry.lastPad(fill));
    }
    return all + (geometry.shiftsLast ? framing + shift : shift + framing);
}

}  // namespace

Finding Geometry::lastPad(double value) const {
    return padFinding(lastCutOf(rows), lastCutOf(columns), padBorder, value);
}

Findings Geometry::findings(DType type) const {
    Findings all = orientsLast ? Findings() : orientFindings(orientation);
    if (floats == Floats::First) {
        all.push_back(inFloats());
        type = DType::F32;
    }
    const double value = fill * nominalRange(type).high;
    all = all + (warp ? Findings{warpFinding(*warp, rows.dump, columns.dump, warpBorder)}
                      : mapFindings(*this, isFloat(type) ? roundToDigits(value, 8) : std::rint(value)));
    return orientsLast ? all + orientFindings(orientation) : all;
}

}  // namespace tl
