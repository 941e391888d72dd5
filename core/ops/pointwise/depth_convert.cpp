#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/device_plan.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/operation_list.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

enum class Policy { Saturate, Wrap };
enum class Rounding { NearestEven, NearestAway, TowardZero, Down };

const Parameter kConvertTo{.key = "to",
                           .label = "To",
                           .help = "The output type.",
                           .kind = ParameterKind::Choice,
                           .choices = typeChoices(),
                           .fallback = "f32"};
const Parameter kRescale{.key = "rescale",
                         .label = "Rescale",
                         .help = "Multiply by the output's maximum over the input's; a float's counts as 1.",
                         .kind = ParameterKind::Flag,
                         .fallback = false,
                         .isTriedByExplain = true};

bool fromFloat(const Arguments& args) {
    return isFloat(args.input().dtype);
}

bool toFloat(const Arguments& args) {
    return isFloat(args.type(kConvertTo));
}

const Parameter kShift{
    .key = "shift",
    .label = "Shift",
    .help =
        "Between integer types: to more bits, multiply by 2^shift; otherwise divide by it, rounding down.",
    .fallback = 0.0,
    .isWhole = true,
    .limits = {0, 31},
    .slider = Interval{0, 31},
    .onlyIf = [](const Arguments& args) {
        return !fromFloat(args) && !toFloat(args) && !args.flag(kRescale);
    }};
const Parameter kFractionBits{
    .key = "fraction_bits",
    .label = "Fraction bits",
    .help = "Fixed point: an integer is divided by 2^bits to give a float, and a float multiplied by it.",
    .fallback = 0.0,
    .isWhole = true,
    .limits = {0, 32},
    .slider = Interval{0, 32},
    .onlyIf = [](const Arguments& args) { return fromFloat(args) != toFloat(args) && !args.flag(kRescale); }};
const Parameter kPolicy{.key = "policy",
                        .label = "Overflow",
                        .help = "An integer result that does not fit saturates, or wraps to its low bits.",
                        .kind = ParameterKind::Choice,
                        .choices = {"saturate", "wrap"},
                        .fallback = "saturate",
                        .isTriedByExplain = true,
                        .onlyIf = [](const Arguments& args) { return !toFloat(args); }};
const Parameter kRounding{.key = "rounding",
                          .label = "Rounding",
                          .help = "How a float becomes an integer.",
                          .kind = ParameterKind::Choice,
                          .choices = {"nearest_even", "nearest_away", "toward_zero", "down"},
                          .fallback = "nearest_even",
                          .isTriedByExplain = true,
                          .onlyIf = [](const Arguments& args) { return fromFloat(args) && !toFloat(args); }};

double rounded(double value, Rounding rounding) {
    switch (rounding) {
    case Rounding::NearestEven: break;
    case Rounding::NearestAway: return std::round(value);
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    }
    return std::rint(value);
}

OnnxValue roundedInOnnx(const OnnxValue& value, Rounding rounding) {
    switch (rounding) {
    case Rounding::NearestEven: break;
    case Rounding::NearestAway: return value.truncated() + ((value - value.truncated()) * 2).truncated();
    case Rounding::TowardZero: return value.truncated();
    case Rounding::Down: return value.floor();
    }
    return value.round();
}

double wrapped(double whole, const Interval& limits) {
    if (!std::isfinite(whole)) {
        return 0;
    }
    const double period = limits.width() + 1;
    const double low = std::fmod(std::fmod(whole, period) + period, period);
    return low > limits.high ? low - period : low;
}

/// The low 32 bits of a whole number.
std::uint32_t wordOf(double whole) {
    return static_cast<std::uint32_t>(static_cast<std::int64_t>(whole));
}

std::uint32_t floatBits(double value) {
    return encodeElement(DType::F32, value);
}

class DepthConvert final : public ElementwiseComputation {
public:
    explicit DepthConvert(const Arguments& args)
        : ElementwiseComputation(args.input(), args.input().withType(args.type(kConvertTo))),
          shift_(args.whole(kShift)),
          fractionBits_(args.whole(kFractionBits)),
          rescales_(args.flag(kRescale)),
          policy_(args.choice<Policy>(kPolicy)),
          rounding_(args.choice<Rounding>(kRounding)) {}

    double apply(double value, std::int64_t /*channel*/) const override {
        if (isFloat(to_)) {
            return rescales_ ? value / fromMax_ : std::ldexp(value, -fractionBits_);
        }
        double whole = 0;
        if (isFloat(from_)) {
            whole = rounded(value * factor(), rounding_);
        } else if (rescales_) {
            // The product can need all of 64 bits, which is more than a double has.
            const auto divisor = static_cast<std::uint64_t>(fromMax_);
            const auto product =
                static_cast<std::uint64_t>(std::abs(value)) * static_cast<std::uint64_t>(toMax_);
            const std::uint64_t quotient = (product + divisor / 2) / divisor;
            whole = std::copysign(static_cast<double>(quotient), value);
        } else {
            whole = std::floor(std::ldexp(value, widens() ? shift_ : -shift_));
        }
        return policy_ == Policy::Wrap ? wrapped(whole, limitsOf(to_)) : whole;
    }

    std::optional<double> relativeError() const override {
        // A float has only 24 bits for a 32-bit result.
        return rescales_ && isFloat(from_) != isFloat(to_) ? std::optional(0x1p-22) : std::nullopt;
    }

    /// Wrapping keeps the product's error and drops its size, and an error can take it across the wrap.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        if (policy_ != Policy::Wrap || isFloat(to_) || !relativeError() || !std::isfinite(in(at))) {
            return 0;
        }
        const double error = *relativeError() * std::abs(in(at)*factor());
        const double product = in(at)*factor();
        const double span = rounded(product + error, rounding_) - rounded(product - error, rounding_);
        return wrapped(rounded(product - error, rounding_), limitsOf(to_)) + span <= limitsOf(to_).high
                   ? error
                   : HUGE_VAL;
    }

    std::vector<Snippet> snippets() const override {
        Snippet snippet{"pointwise/depth_convert.cl", {{"WRAPS", policy_ == Policy::Wrap ? "1" : "0"}}};
        std::vector<std::uint32_t> words;
        if (isFloat(to_)) {
            words = configureToFloat(snippet);
        } else if (isFloat(from_)) {
            constexpr std::array kFunctions{"rint", "round", "trunc", "floor"};
            snippet.defines.insert(
                snippet.defines.end(),
                {{"MAKES_INTEGERS", ""}, {"ROUND", kFunctions[static_cast<int>(rounding_)]}});
            words = {floatBits(factor())};
        } else {
            words = rescales_ ? configureRescale(snippet) : configureShift(snippet);
        }
        appendBytes<std::uint32_t>(snippet.constants, words);
        return only(std::move(snippet));
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        if (isFloat(to_)) {
            const OnnxValue x = in[0].exactFloats();
            if (factor() == 1) {
                return resultOfPlanes(*this, x);
            }
            return resultOfPlanes(*this, rescales_ ? x / fromMax_ : x * factor());
        }
        if (!isFloat(from_) && sizeOf(from_) < 4) {
            return from_ == to_ && shift_ == 0 ? in[0] : ElementwiseComputation::toOnnx(in);
        }
        const bool isWide = sizeOf(to_) == 4 || !isFloat(from_) || policy_ == Policy::Wrap;
        const OnnxValue x = in[0].planes().as(isWide ? StoredType::F64 : StoredType::F32);
        const OnnxValue whole =
            isFloat(from_) || rescales_
                ? roundedInOnnx(x * factor(), isFloat(from_) ? rounding_ : Rounding::NearestAway)
                : (x * std::ldexp(1.0, widens() ? shift_ : -shift_)).floor();
        const Interval limits = limitsOf(to_);
        return resultOfPlanes(
            *this,
            policy_ == Policy::Wrap
                ? (whole.modulo(limits.width() + 1) - limits.low).modulo(limits.width() + 1) + limits.low
                : whole);
    }

    bool isExactInOnnx() const override {
        return !relativeError() && (!rescales_ || isFloat(from_) || sizeOf(from_) < 4);
    }

private:
    bool widens() const { return sizeOf(to_) > sizeOf(from_); }

    /// Where either side is a float.
    double factor() const {
        return rescales_ ? toMax_ / fromMax_ : std::ldexp(1.0, isFloat(to_) ? -fractionBits_ : fractionBits_);
    }

    std::vector<std::uint32_t> configureToFloat(Snippet& snippet) const {
        snippet.defines.emplace_back("MAKES_FLOATS", "");
        if (!isFloat(from_) && rescales_) {
            snippet.defines.emplace_back("SPLITS_FACTOR", "");
        } else if (!isFloat(from_) && sizeOf(from_) == 4 && to_ == DType::F16) {
            snippet.defines.emplace_back("ROUNDS_TO_ODD", "");
        }
        return {floatBits(factor()), floatBits(factor() - roundTo(DType::F32, factor()))};
    }

    std::vector<std::uint32_t> configureRescale(Snippet& snippet) const {
        const bool isWide = std::max(sizeOf(from_), sizeOf(to_)) == 4;
        snippet.defines.insert(snippet.defines.end(), {{"RESCALES_INTEGERS", ""},
                                                       {"WORD", isWide ? "ulong" : "uint"},
                                                       {"IN_MAX", fmt::format("{}L", fromMax_)},
                                                       {"OUT_MIN", fmt::format("{}L", limitsOf(to_).low)},
                                                       {"OUT_MAX", fmt::format("{}L", toMax_)}});
        return {0};
    }

    std::vector<std::uint32_t> configureShift(Snippet& snippet) const {
        const Interval in = limitsOf(from_);
        const Interval out = limitsOf(to_);
        if (widens()) {
            snippet.defines.emplace_back("SHIFTS_UP", "");
            return {wordOf(shift_), wordOf(std::max(in.low, std::ceil(std::ldexp(out.low, -shift_)))),
                    wordOf(std::min(in.high, std::floor(std::ldexp(out.high, -shift_)))), wordOf(out.low),
                    wordOf(out.high)};
        }
        snippet.defines.insert(snippet.defines.end(),
                               {{"SHIFTS_DOWN", ""}, {"WORD", isSigned(from_) ? "int" : "uint"}});
        return {wordOf(shift_), wordOf(std::max(in.low, out.low)), wordOf(std::min(in.high, out.high))};
    }

    DType from_ = input().dtype;
    DType to_ = output().dtype;
    double fromMax_ = nominalRange(from_).high;
    double toMax_ = nominalRange(to_).high;
    int shift_;
    int fractionBits_;
    bool rescales_;
    Policy policy_;
    Rounding rounding_;
};

std::shared_ptr<const Computation> prepareDepthConvert(const Arguments& args) {
    args.allowOneOf({&kShift, &kFractionBits, &kRescale});
    const std::string types =
        fmt::format("{} to {}", nameOf(args.input().dtype), nameOf(args.type(kConvertTo)));
    if (args.isSet(kShift) && !args.uses(kShift)) {
        throw UserError(
            fmt::format("shift works between integer types, not from {}; use fraction_bits", types));
    }
    if (args.isSet(kFractionBits) && !args.uses(kFractionBits)) {
        throw UserError(
            fmt::format("fraction_bits works between an integer and a float type, not from {}", types));
    }
    return std::make_shared<DepthConvert>(args);
}

}  // namespace

const Operation& operations::depthConvert() {
    static const Operation operation{
        .name = "depth_convert",
        .title = "Depth conversion",
        .help = "Converts to another element type, with a shift, fixed point or rescaling.",
        .keywords = "cast type dtype bit depth 8-bit 16-bit float half fixed point saturate",
        .parameters = {&kConvertTo, &kRescale, &kShift, &kFractionBits, &kPolicy, &kRounding},
        .prepare = prepareDepthConvert,
        .suggest =
            [](const TensorDesc& input) {
                return Values{{"to", typeValue(input.dtype == DType::U8 ? DType::U16 : DType::U8)},
                              {"rescale", true}};
            },
        .insertions =
            [](const TensorDesc& input) {
                return isFloat(input.dtype)
                           ? std::vector<CandidateChange>()
                           : std::vector<CandidateChange>{
                                 {"go on in floats, without rounding to integers", {{"rescale", true}}}};
            }};
    return operation;
}

}  // namespace tl
