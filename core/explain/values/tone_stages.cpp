#include "core/explain/values/tone_stages.h"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/base/arithmetic.h"
#include "core/explain/common/golden_section.h"
#include "core/explain/common/line_sums.h"
#include "core/explain/common/tones.h"

namespace tl {
namespace {

constexpr const char* kToFloats = "depth_convert rescale=true";

/// What a straight line from `ours` leaves of a channel of the dump, as a share of its range.
double residualOf(const ValueSamples& samples, std::size_t channel, const Plane& ours) {
    const Interval& range = samples.rangeOf(channel);
    LineSums sums;
    for (std::size_t i = 0; i < ours.values.size(); ++i) {
        if (const float value = samples.dumped()[channel].values[i];
            value > range.low && value < range.high) {
            sums.addIfKnown(ours.values[i], value);
        }
    }
    return range.width() > 0 ? sums.residual() / std::pow(range.width(), 2) : 0;
}

/// The exponent under which our values lie best on lines to the dump's. The channels are paired anew for
/// each, since under a steep curve another channel can lie straighter than the right one.
double bestGamma(const ValueSamples& samples, const Picture& ours) {
    const auto residualAt = [&](double logarithm) {
        const auto gamma = static_cast<float>(std::exp(logarithm));
        std::vector least(samples.dumped().size(), HUGE_VAL);
        for (Plane curved : ours) {
            std::ranges::transform(curved.values, curved.values.begin(),
                                   [=](float value) { return std::pow(value, gamma); });
            for (std::size_t c = 0; c < least.size(); ++c) {
                least[c] = std::min(least[c], residualOf(samples, c, curved));
            }
        }
        return std::reduce(least.begin(), least.end());
    };
    return std::exp(leastByGoldenSection({-1.8, 1.8}, 2e-6, residualAt));
}

class StageMenu {
public:
    StageMenu(const ValueSamples& samples, const Tensor& values, const LineFit& fit, const ValueHints& hints)
        : samples_(&samples),
          fit_(&fit),
          hints_(&hints),
          desc_(values.desc()),
          ours_(unitPictureOf(values)),
          white_(whiteOf(desc_.dtype)) {}

    std::vector<ToneStage> all() {
        for (const Finding& own : hints_->tones) {
            stages_.push_back({own.is("color") ? StageKind::Color : StageKind::Curve, {own}, 1});
        }
        if (desc_.colorChannels() == 3) {
            addColorSpaces();
            addMixes();
        }
        addCurves();
        addVideoRange();
        addSteps();
        if (desc_.dtype == DType::U8) {
            stages_.push_back({StageKind::Sign, {signedBytes()}});
        } else if (isFloat(desc_.dtype)) {
            stages_.push_back({StageKind::Rounding, {roundedToBytes()}});
            add(StageKind::Rounding, "truncate to 8 bits, as a cast does",
                {"formula to=u8 expression=floor(a * 255 + 0.0001)"});
        }
        return stages_;
    }

private:
    void add(StageKind kind, const std::string& text, const std::vector<std::string>& steps,
             double penalty = 1.3) {
        stages_.push_back({kind, {Finding::of(text, steps)}, penalty});
    }

    /// On the present type, and also in floats where that rounds.
    void addBothWays(StageKind kind, const std::string& text, const std::string& step,
                     const Findings& before = {}) {
        stages_.push_back({kind, before + Findings{Finding::of(text, {step})}});
        if (!isFloat(desc_.dtype)) {
            stages_.push_back(
                {kind, before + Findings{Finding::of(text + ", in floats", {kToFloats, step})}});
        }
    }

    void addColorSpaces() {
        const Findings swapped = channelSelection({{2}, {1}, {0}}, 3);
        const bool isGray = std::ranges::all_of(samples_->dumped(), [this](const Plane& plane) {
            LineSums sums;
            for (std::size_t i = 0; i < plane.values.size(); ++i) {
                sums.addIfKnown(samples_->dumped()[0].values[i], plane.values[i]);
            }
            return sums.residual() <= 1e-5 * std::pow(deviationOfKnown(plane.values), 2);
        });
        for (const Findings& before : {Findings(), swapped}) {
            for (const int standard : {601, 709}) {
                const std::string step = fmt::format("color matrix=bt{} conversion=rgb_to_", standard);
                if (isGray) {
                    addBothWays(StageKind::Color, fmt::format("convert to gray by BT.{}", standard),
                                step + "gray", before);
                    continue;
                }
                addBothWays(StageKind::Color, fmt::format("convert to YCbCr by BT.{}", standard),
                            step + "ycbcr", before);
            }
            if (!isGray) {
                addBothWays(StageKind::Color, "convert to HSV", "color conversion=rgb_to_hsv", before);
                addBothWays(StageKind::Color, "convert to Lab", "color conversion=rgb_to_lab", before);
            }
        }
    }

    /// Each row is a channel's weights and an offset, on shares of white.
    void addMix(const std::vector<std::vector<double>>& rows, double penalty) {
        std::vector<std::string> expressions;
        std::vector<std::string> words;
        for (const std::vector<double>& row : rows) {
            expressions.push_back(fmt::format("({:.7g} * a[0] + {:.7g} * a[1] + {:.7g} * a[2]) / {} + {:.7g}",
                                              row[0], row[1], row[2], white_, row[3]));
            words.push_back(fmt::format("{:.3f} R {:+.3f} G {:+.3f} B", row[0], row[1], row[2]));
        }
        add(StageKind::Color, fmt::format("mix the channels as {}", fmt::join(words, "; ")),
            {fmt::format("formula expression={}", fmt::join(expressions, "; "))}, penalty);
    }

    /// One mix has rows that add up to 1, so that a curve can follow. One also does all that the user's own
    /// constants leave to do.
    void addMixes() {
        const Picture colors(ours_.begin(), ours_.begin() + 3);
        std::vector<std::vector<double>> plain;
        std::vector<std::vector<double>> complete;
        const Normalization usual = hints_->normalization && hints_->normalization->suits(fit_->lines.size())
                                        ? *hints_->normalization
                                        : Normalization();
        bool mixes = false;
        for (std::size_t c = 0; c < fit_->lines.size(); ++c) {
            const Plane& dumped = samples_->dumped()[c];
            std::vector<double> weights = Tones(dumped).bestMixOf(colors);
            mixes = mixes || std::ranges::count(weights, 0.0) < 2;
            const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
            std::ranges::transform(weights, weights.begin(),
                                   [=](double w) { return std::abs(sum) > 0.2 ? w / sum : w; });
            const Plane mix = mixOf(colors, weights);
            LineSums sums;
            for (std::size_t i = 0; i < mix.values.size(); ++i) {
                const bool isInside = dumped.values[i] > samples_->rangeOf(c).low &&
                                      dumped.values[i] < samples_->rangeOf(c).high;
                sums.addIfKnown(mix.values[i], isInside ? dumped.values[i] : NAN);
            }
            const ChannelLine line = usual.lineOf(c);
            const double gain = sums.slope() / line.slope;
            const double level = sums.count() > 0 ? sums.offset() : samples_->rangeOf(c).low;
            plain.push_back({weights[0], weights[1], weights[2], 0});
            complete.push_back({gain * weights[0], gain * weights[1], gain * weights[2],
                                (level - line.offset) / line.slope});
        }
        const auto isFinite = [](const std::vector<double>& row) {
            return std::isfinite(row[0] + row[1] + row[2] + row[3]);
        };
        if (mixes && std::ranges::all_of(complete, isFinite)) {
            addMix(complete, 1.8);
            addMix(plain, 1.9);
        }
    }

    void addCurves() {
        addBothWays(StageKind::Curve, "convert from sRGB to linear light", "color conversion=srgb_to_linear");
        addBothWays(StageKind::Curve, "convert from linear light to sRGB", "color conversion=linear_to_srgb");
        const double best = bestGamma(*samples_, ours_);
        if (std::abs(best - 1) < 0.004) {
            return;
        }
        std::vector<std::string> exponents;
        for (const int digits : {2, 3, 4}) {
            exponents.push_back(fmt::format("{:.{}g}", best, digits));
            if (const double inverse = roundToDigits(1 / best, digits);
                digits < 4 && std::abs(inverse * best - 1) < 0.02) {
                exponents.push_back(fmt::format("1/{}", inverse));
            }
        }
        exponents.push_back(fmt::format("{:.7g}", best));
        double penalty = 1.35;
        for (const std::string& exponent : exponents) {
            const std::string text = "apply a gamma of " + exponent;
            const std::string step =
                fmt::format("lut curve=gamma gamma={:.15g}", evaluateArithmetic(exponent).value());
            penalty += 0.02;
            add(StageKind::Curve, text, {step}, penalty);
            if (desc_.dtype == DType::U8) {
                add(StageKind::Curve, text + ", in floats", {step + " to=f32"}, penalty);
                add(StageKind::Curve, text + ", and truncate",
                    {fmt::format("formula to=u8 expression=floor(255 * (a / 255) ** ({}))", exponent)},
                    penalty + 0.1);
            }
        }
    }

    void addVideoRange() {
        const std::string expansion =
            fmt::format("lut curve=levels black={:.9g} white={:.9g}", white_ * 16 / 255, white_ * 235 / 255);
        const std::string text = "expand the video range, 16 to 235, to the full range";
        add(StageKind::Range, text, {expansion});
        if (desc_.dtype == DType::U8) {
            add(StageKind::Range, text + ", in floats", {expansion + " to=f32"});
            add(StageKind::Range, "compress to the video range, 16 to 235",
                {"formula to=u8 expression=16 + a * 219 / 255"});
        }
    }

    void addSteps() {
        const std::size_t channel = fit_->lines.size() / 2;
        const std::optional<Lattice> lattice = Lattice::of(samples_->dumped()[channel]);
        if (!lattice) {
            return;
        }
        const ChannelLine& line = fit_->lines[channel];
        const double byCount = 255 * rangeOfKnown(ours_[line.from].values).width() / lattice->count;
        const double byStep = std::abs(255 * lattice->step / line.slope);
        const std::string levels =
            isFloat(desc_.dtype) || white_ != 255 ? fmt::format("(a * 255 / {})", white_) : "a";
        for (const double step : std::set{std::exp2(std::round(std::log2(byCount))), std::round(byStep)}) {
            if (step >= 2 && step <= 128) {
                add(StageKind::Steps, fmt::format("round down to steps of {} levels", step),
                    {fmt::format("formula to=u8 k1={} expression=floor({} / k1) * k1", step, levels)});
                add(StageKind::Steps, fmt::format("round to steps of {} levels", step),
                    {fmt::format("formula k1={} expression=round({} / k1) * k1 / 255", step, levels)});
            }
        }
        if (const double count = std::round(255 / byStep); count >= 1 && count < 200) {
            add(StageKind::Steps, fmt::format("round to {} values", count + 1),
                {fmt::format("formula k1={} expression=round({} / 255 * k1) / k1", count, levels)});
        }
    }

    const ValueSamples* samples_;
    const LineFit* fit_;
    const ValueHints* hints_;
    TensorDesc desc_;
    Picture ours_;
    double white_;
    std::vector<ToneStage> stages_;
};

}  // namespace

std::optional<Lattice> Lattice::of(const Plane& dumped) {
    constexpr std::ptrdiff_t kMostValues = 250;
    std::vector<float> values = dumped.values;
    std::erase_if(values, [](float value) { return !isKnown(value); });
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    if (values.size() < 2 || std::ssize(values) > std::min(kMostValues, std::ssize(dumped.values) / 4)) {
        return std::nullopt;
    }
    std::vector<float> gaps(values.size());
    std::adjacent_difference(values.begin(), values.end(), gaps.begin());
    gaps.erase(gaps.begin());
    // The whole span gives the step more digits than one gap does.
    const double span = static_cast<double>(values.back()) - values.front();
    return Lattice{static_cast<int>(values.size()), span / std::round(span / quantileOf(gaps, 0.4))};
}

Finding signedBytes() {
    return Finding::of("read the bytes with the wrong sign, so that 128 to 255 become −128 to −1",
                       {"depth_convert to=s8 policy=wrap"});
}

Finding roundedToBytes() {
    return Finding::of("round to 8 bits", {"depth_convert to=u8 rescale=true"});
}

Findings channelSelection(const std::vector<ChannelLine>& lines, std::int64_t channels) {
    std::vector<int> order(lines.size());
    std::ranges::transform(lines, order.begin(), &ChannelLine::from);
    if (std::ssize(order) == channels &&
        order == spreadIndices(static_cast<int>(channels), static_cast<int>(channels))) {
        return {};
    }
    const std::string text = order == std::vector{2, 1, 0}
                                 ? "swap the channels between RGB and BGR"
                                 : fmt::format("take the channels {}", fmt::join(order, ", "));
    return {Finding::of(text, {fmt::format("channels order=[{}]", fmt::join(order, ","))})};
}

std::vector<ToneStage> toneStagesFor(const ValueSamples& samples, const Tensor& values, const LineFit& fit,
                                     const ValueHints& hints) {
    const TensorDesc& desc = values.desc();
    const bool isPicture = desc.size.c <= 4 && samples.dumped().size() <= 4 &&
                           (desc.dtype == DType::U8 || desc.dtype == DType::U16 || isFloat(desc.dtype));
    return isPicture ? StageMenu(samples, values, fit, hints).all() : std::vector<ToneStage>();
}

}  // namespace tl
