#include "core/explain/values/endings.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/explain/values/tone_stages.h"
#include "core/tensor/half.h"

namespace tl {
namespace {

/// An error of this many levels is the rounding of floats, and must not outweigh simplicity.
constexpr double kFloatRounding = 2e-4;

/// A straight line before the constants, which only known constants can reveal.
struct Premap {
    double slope = 1;
    double offset = 0;
    std::string_view text;
    std::string_view expression;
};

constexpr std::array<Premap, 4> kPremaps{
    {{},
     {-1, 1, "invert the values", "1 - {}"},
     {219.0 / 255, 16.0 / 255, "compress to the video range, 16 to 235", "(16 + 219 * {}) / 255"},
     {255.0 / 219, -16.0 / 219, "expand the video range, 16 to 235, to the full range",
      "(255 * {} - 16) / 219"}}};

/// How the normalised values are stored.
struct Storage {
    std::string words;
    std::string values;
    Findings after;
};

class EndingSearch {
public:
    EndingSearch(const ValueSamples& samples, const Tensor& values, const std::vector<ChannelLine>& lines,
                 DType dumpType, const ValueHints& hints)
        : samples_(&samples), values_(values), lines_(lines), dumpType_(dumpType), hints_(&hints) {
        for (const Plane& plane : unitPictureOf(values)) {
            spans_.push_back(rangeOfKnown(plane.values));
        }
        findClipping();
    }

    Ending run() {
        const DType type = values_.desc().dtype;
        offer({{}, hints_->ending}, 1);
        if (isNear([&](std::size_t) { return ChannelLine{0, whiteOf(type), 0}; })) {
            offer({before_, type == dumpType_ ? Findings() : Findings{conversion("nearest_even")}}, 1.01);
        }
        const std::vector<Storage> storages = storagesOf();
        double penalty = 1.02;
        for (const Premap& premap : kPremaps) {
            for (const Normalization& known : knownNormalizations(hints_->normalization)) {
                if (known.suits(lines_.size())) {
                    offerKnown(premap, known, storages, penalty);
                }
            }
            penalty = 1.1;
        }
        for (const int digits : {3, 4, 5, 6, 9}) {
            offerWith({}, Normalization::through(lines_, digits), storages, 1.15 + 0.01 * digits);
        }
        return best_;
    }

private:
    void offer(Ending ending, double penalty) {
        const std::optional<Tensor> result = runOnHost(ending.tones + ending.findings, values_);
        ending.error = result ? samples_->errorOf(pictureOf(*result)) : HUGE_VAL;
        const double score = penalty * (ending.error + kFloatRounding);
        if (score < least_) {
            least_ = score;
            best_ = std::move(ending);
        }
    }

    /// Whether those lines stay within a few levels of the measured ones.
    bool isNear(const std::function<ChannelLine(std::size_t)>& lineOf) const {
        for (std::size_t c = 0; c < lines_.size(); ++c) {
            for (const double x : {spans_[c].low, spans_[c].high}) {
                if (!(std::abs(lineOf(c).at(x) - lines_[c].at(x)) <= 4 * std::abs(lines_[c].slope) / 255)) {
                    return false;
                }
            }
        }
        return true;
    }

    void offerKnown(const Premap& premap, const Normalization& known, const std::vector<Storage>& storages,
                    double penalty) {
        const auto lineOf = [&](std::size_t c) {
            const ChannelLine line = known.lineOf(c);
            return ChannelLine{0, line.slope * premap.slope, line.at(premap.offset)};
        };
        if (isNear(lineOf)) {
            offerWith(premap, known, storages, penalty);
        } else if (!isFloat(dumpType_) && premap.text.empty()) {
            offerQuantized(known, penalty + 0.01);
        }
    }

    void offerWith(const Premap& premap, const Normalization& constants, const std::vector<Storage>& storages,
                   double penalty) {
        Findings tones = before_;
        DType type = values_.desc().dtype;
        if (!premap.text.empty()) {
            const std::string share = isFloat(type) ? "a" : fmt::format("a / {}", whiteOf(type));
            tones.push_back(
                Finding::of(std::string(premap.text),
                            {"formula expression=" + fmt::format(fmt::runtime(premap.expression), share)}));
            type = DType::F32;
        }
        for (const Storage& storage : storages) {
            const Finding normalize =
                constants.finding(type, storage.words, storage.values, hints_->normalization);
            offer({tones, Findings{normalize} + after_ + storage.after}, penalty);
            penalty *= 1.002;
        }
    }

    /// The dump's integers as those constants and then one scale and zero point for all channels.
    void offerQuantized(const Normalization& known, double penalty) {
        const double measured = known.lineOf(0).slope / lines_[0].slope;
        const double zero = std::rint(lines_[0].offset - known.lineOf(0).offset / measured);
        const auto lineOf = [&](std::size_t c) {
            return ChannelLine{0, known.lineOf(c).slope / measured, known.lineOf(c).offset / measured + zero};
        };
        const bool isPlausible = measured > 1e-12 && measured < 1e12;
        if (!isPlausible || std::abs(zero) > 1e6 || !isNear(lineOf)) {
            return;
        }
        const Finding normalize = known.finding(values_.desc().dtype, "", "to=f32", hints_->normalization);
        for (const double scale :
             {hints_->quantizationScale.value_or(1), 1 / std::max(1.0, std::rint(1 / measured)),
              roundToDigits(measured, 3), roundToDigits(measured, 6)}) {
            const Finding quantize = Finding::of(
                fmt::format("quantise to {} with the scale {:.6g} and the zero point {}", nameOf(dumpType_),
                            scale, zero + 0),
                {fmt::format("quantize scale={} zero_point={} to={}", scale, zero + 0, nameOf(dumpType_))});
            offer({{}, {normalize, quantize}}, penalty += 0.002);
        }
    }

    Finding conversion(std::string_view rounding) const {
        return Finding::of(
            fmt::format("convert to {}{}", nameOf(dumpType_),
                        rounding == "nearest_even" ? "" : ", rounding " + std::string(rounding)),
            {fmt::format("depth_convert to={} rounding={}", nameOf(dumpType_), rounding)});
    }

    std::vector<Storage> storagesOf() const {
        if (!isFloat(dumpType_)) {
            return {{"", "to=f32", {conversion("nearest_even")}},
                    {"", "to=f32", {conversion("toward_zero")}},
                    {"", "to=f32", {conversion("down")}}};
        }
        const bool holdsHalves = std::ranges::all_of(samples_->dumped(), [](const Plane& plane) {
            return std::ranges::all_of(
                plane.values, [](float value) { return !isKnown(value) || roundToHalf(value) == value; });
        });
        const std::string own = fmt::format("to={}", nameOf(dumpType_));
        std::vector<Storage> all{{fmt::format("give {}", nameOf(dumpType_)), own}};
        if (holdsHalves) {
            all.insert(all.end(),
                       {{"round the result to f16", "to=f16"},
                        {"compute in f16, rounding after each operation", own + " arithmetic=f16"},
                        {"compute in f16, with a fused multiply-add", own + " arithmetic=f16_fused"}});
        }
        if (const std::optional<Lattice> lattice = Lattice::of(samples_->dumped()[0])) {
            const double step = roundToDigits(lattice->step, 7);
            all.push_back(
                {"",
                 "to=f32",
                 {Finding::of(fmt::format("round to steps of {:.5g}, as quantising and back does", step),
                              {fmt::format("formula k1={} to={} expression=round(a / k1) * k1", step,
                                           nameOf(dumpType_))})}});
        }
        return all;
    }

    /// A channel is clipped where its line goes well past the end of its range.
    void findClipping() {
        std::vector<Interval> limits;
        Interval shared{-HUGE_VAL, HUGE_VAL};
        Interval levels{-HUGE_VAL, HUGE_VAL};
        const Interval storable = limitsOf(dumpType_);
        for (std::size_t c = 0; c < lines_.size(); ++c) {
            const ChannelLine& line = lines_[c];
            const Interval& range = samples_->rangeOf(c);
            const auto [lowest, highest] =
                std::ranges::minmax({line.at(spans_[c].low), line.at(spans_[c].high)});
            const double slack = 0.9 * std::abs(line.slope) / 255;
            const auto isHeapedAt = [&](double value) {
                return std::ranges::count(samples_->dumped()[c].values, value) > 1;
            };
            Interval& own = limits.emplace_back(Interval{-HUGE_VAL, HUGE_VAL});
            if (lowest < range.low - slack && range.low > storable.low && isHeapedAt(range.low)) {
                own.low = range.low;
            }
            if (highest > range.high + slack && range.high < storable.high && isHeapedAt(range.high)) {
                own.high = range.high;
            }
            shared = {std::max(shared.low, own.low), std::min(shared.high, own.high)};
            if (line.slope != 0) {
                const auto [from, to] = std::ranges::minmax(
                    {(own.low - line.offset) / line.slope, (own.high - line.offset) / line.slope});
                levels = {std::max(levels.low, from), std::min(levels.high, to)};
            }
        }
        if (shared != Interval{-HUGE_VAL, HUGE_VAL}) {
            chooseClipping(limits, shared, levels);
        }
    }

    void chooseClipping(const std::vector<Interval>& limits, const Interval& shared, const Interval& levels) {
        bool fitsLevels = true;
        bool fitsShared = true;
        std::vector<std::string> expressions;
        for (std::size_t c = 0; c < lines_.size(); ++c) {
            const double slack = 0.6 * std::abs(lines_[c].slope) / 255;
            const Interval& range = samples_->rangeOf(c);
            const auto [low, high] =
                std::ranges::minmax({lines_[c].at(levels.low), lines_[c].at(levels.high)});
            fitsLevels = fitsLevels && !(range.low < low - slack) && !(range.high > high + slack);
            fitsShared = fitsShared && range.low >= shared.low && range.high <= shared.high;
            expressions.push_back(
                fmt::format("clamp(a[{}], {:.9g}, {:.9g})", c, limits[c].low, limits[c].high));
        }
        const DType type = values_.desc().dtype;
        if (fitsShared) {
            after_ = {Finding::of(
                fmt::format("clip to {:.5g}..{:.5g}", shared.low, shared.high),
                {fmt::format("formula expression=clamp(a, {:.9g}, {:.9g})", shared.low, shared.high)})};
        } else if (fitsLevels) {
            const auto stored = [=](double share) {
                return isFloat(type) ? share : std::rint(share * whiteOf(type));
            };
            before_ = {
                Finding::of(fmt::format("clip to the levels {:.4g}..{:.4g}", std::max(0.0, 255 * levels.low),
                                        std::min(255.0, 255 * levels.high)),
                            {fmt::format("formula to={} expression=clamp(a, {:.7g}, {:.7g})", nameOf(type),
                                         stored(levels.low), stored(levels.high))})};
        } else {
            after_ = {Finding::of("clip each channel to limits of its own",
                                  {fmt::format("formula expression={}", fmt::join(expressions, "; "))})};
        }
    }

    const ValueSamples* samples_;
    Tensor values_;
    std::vector<ChannelLine> lines_;
    DType dumpType_;
    const ValueHints* hints_;
    /// Of our values in each channel.
    std::vector<Interval> spans_;
    /// The clipping, before or after the constants.
    Findings before_;
    Findings after_;
    Ending best_;
    double least_ = HUGE_VAL;
};

}  // namespace

Ending bestEnding(const ValueSamples& samples, const Tensor& values, const std::vector<ChannelLine>& lines,
                  DType dumpType, const ValueHints& hints) {
    return EndingSearch(samples, values, lines, dumpType, hints).run();
}

}  // namespace tl
