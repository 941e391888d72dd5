#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/alpha_weighting.h"
#include "core/ops/geometry/resize_computation.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

constexpr double kLongestSide = 1 << 24;

Interval sideSlider(const Arguments& args) {
    return {1, 2.0 * static_cast<double>(std::max(args.input().size.h, args.input().size.w))};
}

/// Whether no other way to give the size is taken.
bool isAlone(const Arguments& args, std::string_view key) {
    return std::ranges::none_of(std::array{"size", "short_side", "fit"}, [&](const char* other) {
        return other != key && args.values().contains(other);
    });
}

const Parameter kResizeSize{
    .key = "size",
    .label = "Size",
    .help = "The new height and width.",
    .kind = ParameterKind::Pair,
    .derive = [](const Arguments& args) { return pairValue(args.input().size.h, args.input().size.w); },
    .whenAbsent = "the input's",
    .isWhole = true,
    .limits = {1, kLongestSide},
    .deriveSlider = sideSlider,
    .onlyIf = [](const Arguments& args) { return isAlone(args, "size"); }};
const Parameter kShortSide{
    .key = "short_side",
    .label = "Short side",
    .help = "The shorter side's new length. The longer one is truncated, as in torchvision.",
    .whenAbsent = "none",
    .isWhole = true,
    .limits = {1, kLongestSide},
    .deriveSlider = sideSlider,
    .onlyIf = [](const Arguments& args) { return isAlone(args, "short_side"); }};
const Parameter kMaxSide{
    .key = "max_side",
    .label = "Longest",
    .help =
        "With short_side: shrink further where the longer side would pass this, as DETR's processor does.",
    .whenAbsent = "no limit",
    .isWhole = true,
    .limits = {1, kLongestSide},
    .deriveSlider = sideSlider,
    .isRare = true,
    .onlyIf = [](const Arguments& args) { return args.isSet(kShortSide); }};
const Parameter kFit{.key = "fit",
                     .label = "Fit inside",
                     .help = "Take the largest size inside this one with the same proportions.",
                     .kind = ParameterKind::Pair,
                     .whenAbsent = "none",
                     .isWhole = true,
                     .limits = {1, kLongestSide},
                     .deriveSlider = sideSlider,
                     .onlyIf = [](const Arguments& args) { return isAlone(args, "fit"); }};
const Parameter kMethod{
    .key = "method",
    .label = "Method",
    .help =
        "The filter. lanczos has three lobes and lanczos4 four. area weighs the pixels under an output by "
        "their share, and adaptive weighs them alike.",
    .kind = ParameterKind::Choice,
    .choices = {"nearest", "linear", "cubic", "lanczos", "area", "box", "hamming", "lanczos4", "adaptive"},
    .fallback = "linear"};
const Condition kFilters{"method", {"linear", "cubic", "lanczos", "box", "hamming", "lanczos4"}};
const Parameter kAntialias{.key = "antialias",
                           .label = "Antialias",
                           .help = "Widen the filter when shrinking.",
                           .kind = ParameterKind::Flag,
                           .fallback = false,
                           .isTriedByExplain = true,
                           .onlyWith = kFilters};
const Parameter kTaps{.key = "taps",
                      .label = "Taps",
                      .help = "Whose arithmetic makes the indices and weights.",
                      .kind = ParameterKind::Choice,
                      .choices = {"exact", "opencv", "pillow", "torch", "pillow13"},
                      .fallback = "exact",
                      .isRare = true};

/// In the order of its choices.
enum class Taps { Exact, OpenCv, Pillow, Torch, Pillow13 };

Library libraryOf(const Arguments& args) {
    return args.choice<Taps>(kTaps) == Taps::Pillow13 ? Library::Pillow : args.choice<Library>(kTaps);
}

/// Pillow takes the height first where that saves work, by a rule that changed with its release 13.
bool isHeightFirst(Taps taps, const Dims& in, const Dims& out) {
    constexpr std::int64_t kVeryTall = 100;
    if (out.h >= in.h) {
        return false;
    }
    return taps == Taps::Pillow13 ? in.h - out.h > 2 * (in.w - out.w)
                                  : taps == Taps::Pillow && in.h > kVeryTall * in.w;
}

const Parameter kWeighAlpha = alphaWeightingParameter(
    [](const Arguments& args) -> Value {
        return libraryOf(args) == Library::Exact || libraryOf(args) == Library::Pillow;
    },
    "on, but for OpenCV's and PyTorch's taps");

/// Each library has its own rule for the nearest sample.
bool hasOwnRule(const Arguments& args) {
    return args.choice<Method>(kMethod) != Method::Nearest || libraryOf(args) == Library::Exact;
}

const Parameter kCoordinates{
    .key = "coordinates",
    .label = "Coordinates",
    .help = "Where an output sample lies in the input, as in ONNX.",
    .kind = ParameterKind::Choice,
    .choices = {"half_pixel", "align_corners", "asymmetric"},
    .fallback = "half_pixel",
    .isRare = true,
    .isTriedByExplain = true,
    .onlyWith = Condition{"method", {"nearest", "linear", "cubic", "lanczos", "box", "hamming", "lanczos4"}},
    .onlyIf = hasOwnRule};
const Parameter kNearest{.key = "nearest",
                         .label = "Nearest",
                         .help = "How a position becomes an index; round_down and round_up differ at ties.",
                         .kind = ParameterKind::Choice,
                         .choices = {"round_down", "round_up", "floor", "ceil"},
                         .fallback = "round_down",
                         .isRare = true,
                         .isTriedByExplain = true,
                         .onlyWith = Condition{"method", {"nearest"}},
                         .onlyIf = hasOwnRule};
const Parameter kCubicA{.key = "cubic_a",
                        .label = "Cubic a",
                        .help = "The cubic's slope at a distance of 1.",
                        .fallback = -0.75,
                        .limits = {-1.5, 0},
                        .slider = Interval{-1, 0},
                        .isRare = true,
                        .onlyWith = Condition{"method", {"cubic"}}};
const Parameter kEdge{.key = "edge",
                      .label = "Edge",
                      .help = "Taps outside the image repeat its edge, or are dropped.",
                      .kind = ParameterKind::Choice,
                      .choices = {"replicate", "renormalize"},
                      .fallback = "replicate",
                      .isRare = true,
                      .onlyWith = kFilters};

/// The new shorter and longer side, where the shorter one is given.
std::pair<std::int64_t, std::int64_t> sidesOf(const Arguments& args) {
    const auto [shorter, longer] = std::ranges::minmax({args.input().size.h, args.input().size.w});
    const std::int64_t side = args.whole(kShortSide);
    if (!args.isSet(kMaxSide) || side * longer <= args.whole(kMaxSide) * shorter) {
        return {side, side * longer / shorter};
    }
    // DETR works this out in doubles and truncates, so the longer side can end up one short of the limit.
    const double exact = args.number(kMaxSide) * static_cast<double>(shorter) / static_cast<double>(longer);
    if (std::llrint(exact) == shorter) {
        return {shorter, longer};
    }
    const double other = exact * static_cast<double>(longer) / static_cast<double>(shorter);
    return {std::max<std::int64_t>(1, std::llrint(exact)),
            std::max<std::int64_t>(1, static_cast<std::int64_t>(other))};
}

Dims sizeOf(const Arguments& args) {
    args.allowOneOf({&kResizeSize, &kShortSide, &kFit});
    const Dims& in = args.input().size;
    if (args.isSet(kShortSide)) {
        const auto [shorter, longer] = sidesOf(args);
        return in.h <= in.w ? Dims{in.n, in.c, shorter, longer} : Dims{in.n, in.c, longer, shorter};
    }
    const Pair size = args.pair(args.isSet(kFit) ? kFit : kResizeSize);
    if (!args.isSet(kFit)) {
        return {in.n, in.c, size.y, size.x};
    }
    const auto scaled = [](std::int64_t length, std::int64_t from, std::int64_t to) {
        return std::max<std::int64_t>(
            1, std::llrint(static_cast<double>(length * to) / static_cast<double>(from)));
    };
    return size.y * in.w <= size.x * in.h ? Dims{in.n, in.c, size.y, scaled(in.w, in.h, size.y)}
                                          : Dims{in.n, in.c, scaled(in.h, in.w, size.x), size.x};
}

std::shared_ptr<const Computation> prepareResize(const Arguments& args) {
    const TensorDesc& input = args.input();
    TensorDesc output = input;
    output.size = sizeOf(args);
    if (static_cast<double>(std::max(output.size.h, output.size.w)) > kLongestSide) {
        throw UserError(fmt::format("the result would be {}×{}; the limit is {} a side", output.size.h,
                                    output.size.w, kLongestSide));
    }
    Resampling how = resamplingOf(args);
    how.isHeightFirst = isHeightFirst(args.choice<Taps>(kTaps), input.size, output.size);
    const bool mixesPixels = how.method != Method::Nearest && output.size != input.size;
    if (!mixesPixels || !args.uses(kWeighAlpha) || !args.flag(kWeighAlpha)) {
        return makeResize(input, output, how);
    }
    return weighedByAlpha(
        input,
        {.to = input.dtype, .roundsAsPillow = how.library == Library::Pillow && input.dtype == DType::U8},
        [&](const TensorDesc& products) {
            return makeResize(products, output.withType(products.dtype), how);
        });
}

Values plain(const char* library, const char* method) {
    return {{"taps", library}, {"method", method}, {"coordinates", "half_pixel"}, {"nearest", "round_down"}};
}

Values widened(const char* library, const char* method) {
    Values values = plain(library, method);
    values.insert({{"antialias", true}, {"edge", "renormalize"}});
    if (std::string_view(method) == "cubic") {
        values.emplace("cubic_a", -0.5);
    }
    return values;
}

}  // namespace

Resampling resamplingOf(const Arguments& args) {
    return {.method = args.choice<Method>(kMethod),
            .coordinates = args.choice<Coordinates>(kCoordinates),
            .nearest = args.choice<NearestRule>(kNearest),
            .cubicA = args.number(kCubicA),
            .antialiases = args.flag(kAntialias),
            .edge = args.choice<Edge>(kEdge),
            .library = libraryOf(args)};
}

const Operation& operations::resize() {
    static const Operation operation{
        .name = "resize",
        .title = "Resize",
        .help = "Scales to a size, exactly or as OpenCV, Pillow or PyTorch would.",
        .keywords = "scale shrink enlarge downsample upsample interpolate thumbnail letterbox",
        .parameters = {&kResizeSize, &kShortSide, &kMaxSide, &kFit, &kMethod, &kAntialias, &kTaps,
                       &kCoordinates, &kNearest, &kCubicA, &kEdge, &kWeighAlpha},
        .presets = {{"opencv_nearest", "OpenCV's INTER_NEAREST.", plain("opencv", "nearest")},
                    {"opencv_linear", "OpenCV's INTER_LINEAR.", plain("opencv", "linear")},
                    {"opencv_cubic", "OpenCV's INTER_CUBIC.", plain("opencv", "cubic")},
                    {"opencv_area", "OpenCV's INTER_AREA.", plain("opencv", "area")},
                    {"opencv_lanczos", "OpenCV's INTER_LANCZOS4.", plain("opencv", "lanczos4")},
                    {"pillow_nearest", "Pillow's NEAREST.", plain("pillow", "nearest")},
                    {"pillow_bilinear", "BILINEAR of Pillow up to 12.3, which antialiases.",
                     widened("pillow", "linear")},
                    {"pillow_bicubic", "BICUBIC of Pillow up to 12.3, which antialiases.",
                     widened("pillow", "cubic")},
                    {"pillow_lanczos", "LANCZOS of Pillow up to 12.3, which antialiases.",
                     widened("pillow", "lanczos")},
                    {"pillow_box", "BOX of Pillow up to 12.3.", widened("pillow", "box")},
                    {"pillow_hamming", "HAMMING of Pillow up to 12.3.", widened("pillow", "hamming")},
                    {"pillow13_bilinear", "BILINEAR of Pillow 13, which may take the height first.",
                     widened("pillow13", "linear")},
                    {"pillow13_bicubic", "BICUBIC of Pillow 13, which may take the height first.",
                     widened("pillow13", "cubic")},
                    {"pillow13_lanczos", "LANCZOS of Pillow 13, which may take the height first.",
                     widened("pillow13", "lanczos")},
                    {"torch_bilinear", "PyTorch's bilinear, computed in floats.", plain("torch", "linear")},
                    {"torch_bilinear_antialias",
                     "PyTorch's bilinear with antialias=True, computed in floats.",
                     widened("torch", "linear")},
                    {"torch_bicubic", "PyTorch's bicubic, computed in floats.", plain("torch", "cubic")},
                    {"torch_bicubic_antialias", "PyTorch's bicubic with antialias=True, computed in floats.",
                     widened("torch", "cubic")},
                    {"torch_area", "PyTorch's area, which is its adaptive average pool.",
                     plain("torch", "adaptive")}},
        .prepare = prepareResize,
        .suggest =
            [](const TensorDesc& input) {
                return Values{
                    {"short_side", std::ceil(static_cast<double>(std::min(input.size.h, input.size.w)) / 2)}};
            },
        .explainTriesPresets = true};
    return operation;
}

}  // namespace tl
