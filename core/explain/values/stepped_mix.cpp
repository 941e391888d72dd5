#include "core/explain/values/stepped_mix.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "core/explain/values/tone_stages.h"

namespace tl {
namespace {

using Weights = std::vector<double>;

double dot(const Weights& a, const Weights& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Holds all the weights that are still possible. Each cut leaves the smallest ellipsoid around what remains,
/// as in the ellipsoid method of linear programming.
class Ellipsoid {
public:
    Ellipsoid(std::size_t count, double radius) : centre_(count), axes_(count, Weights(count)) {
        for (std::size_t i = 0; i < count; ++i) {
            axes_[i][i] = radius;
        }
    }

    const Weights& centre() const { return centre_; }

    /// Keeps the weights whose product with `normal` is at least `excess` below the centre's. False if none
    /// is.
    bool cut(const Weights& normal, double excess) {
        Weights direction(centre_.size());
        std::ranges::transform(axes_, direction.begin(),
                               [&](const Weights& axis) { return dot(axis, normal); });
        const double reach = std::sqrt(dot(direction, direction));
        const double depth = excess / reach;
        if (!(depth < 1)) {
            return false;
        }
        const auto count = static_cast<double>(centre_.size());
        const double across = count * std::sqrt((1 - depth * depth) / (count * count - 1));
        const double along = count * (1 - depth) / (count + 1);
        for (std::size_t i = 0; i < centre_.size(); ++i) {
            double toEdge = 0;
            for (std::size_t k = 0; k < axes_.size(); ++k) {
                toEdge += axes_[k][i] * direction[k] / reach;
            }
            centre_[i] -= toEdge * (1 + count * depth) / (count + 1);
            for (std::size_t k = 0; k < axes_.size(); ++k) {
                axes_[k][i] = across * axes_[k][i] + (along - across) * toEdge * direction[k] / reach;
            }
        }
        return true;
    }

private:
    Weights centre_;
    std::vector<Weights> axes_;
};

/// One channel of the dump, as the numbers of its steps.
struct Staircase {
    /// For each sample; −1 where it is not known.
    std::vector<int> numbers;
    int last = 0;
    Interval range;

    static std::optional<Staircase> of(const Plane& dumped) {
        const std::optional<Lattice> lattice = Lattice::of(dumped);
        if (!lattice) {
            return std::nullopt;
        }
        Staircase stairs{.range = rangeOfKnown(dumped.values)};
        std::map<float, int> numberOf;
        for (const float value : dumped.values) {
            numberOf.emplace(isKnown(value) ? value : stairs.range.low, 0);
        }
        for (auto step = std::next(numberOf.begin()); step != numberOf.end(); ++step) {
            stairs.last += static_cast<int>(
                std::clamp(std::round((step->first - std::prev(step)->first) / lattice->step), 1.0, 256.0));
            step->second = stairs.last;
        }
        std::ranges::transform(dumped.values, std::back_inserter(stairs.numbers),
                               [&](float value) { return isKnown(value) ? numberOf.at(value) : -1; });
        return stairs.last < 256 ? std::optional(stairs) : std::nullopt;
    }
};

/// How a mix becomes a step's number. Where it is first rounded to whole levels, ties go to the even steps,
/// which makes those a level wider.
struct StepRule {
    /// The levels in a step; 0 where it is rounded once.
    int levels = 0;
    /// 1 where the lowest step is an odd one.
    int lowest = 0;

    double halfWidthOf(int number) const {
        return levels == 0 ? 0.5 : 0.5 + ((number + lowest) % 2 == 0 ? 0.5 : -0.5) / levels;
    }
    std::string numberOf(const std::string& mix) const {
        return levels == 0 ? fmt::format("round({})", mix)
                           : fmt::format("round(round({0} * ({1} + {2})) / {0}) - {2}", levels, mix, lowest);
    }
};

/// The weights of those channels, and then an offset. The two outer steps may be clipped, so they have no
/// end.
std::optional<Weights> weightsFor(const Picture& ours, const std::vector<int>& channels,
                                  const Staircase& stairs, const StepRule& rule) {
    constexpr int kMostCuts = 2000;
    // The formula will run in floats.
    const double margin = 0x1p-22 * stairs.last;
    Ellipsoid possible(channels.size() + 1, 4096);
    Weights terms(channels.size() + 1, 1);
    int cuts = 0;
    for (std::size_t i = 0, passed = 0; passed < stairs.numbers.size();
         i = (i + 1) % stairs.numbers.size(), ++passed) {
        std::ranges::transform(channels, terms.begin(), [&](int c) { return ours[c].values[i]; });
        const int number = stairs.numbers[i];
        const double miss = dot(terms, possible.centre()) - number;
        const double excess = std::abs(miss) - rule.halfWidthOf(number) + margin;
        if (number >= 0 && excess > 0 && number != (miss > 0 ? stairs.last : 0)) {
            Weights normal = terms;
            std::ranges::transform(terms, normal.begin(),
                                   [=](double term) { return miss > 0 ? term : -term; });
            if (++cuts > kMostCuts || !possible.cut(normal, excess)) {
                return std::nullopt;
            }
            passed = 0;
        }
    }
    return possible.centre();
}

struct SteppedChannel {
    /// Gives the step's number.
    std::string expression;
    std::string words;
};

std::optional<SteppedChannel> steppedChannel(const Picture& ours, double white, const Staircase& stairs) {
    std::vector<std::vector<int>> sources{{0}};
    if (ours.size() >= 3) {
        sources.insert(sources.end(), {{1}, {2}, {0, 1, 2}});
    }
    std::vector<StepRule> rules{{}};
    for (int levels = 2; levels <= 32; levels *= 2) {
        rules.insert(rules.end(), {{levels, 0}, {levels, 1}});
    }
    for (const std::vector<int>& channels : sources) {
        for (const StepRule& rule : rules) {
            const std::optional<Weights> weights = weightsFor(ours, channels, stairs, rule);
            if (!weights) {
                continue;
            }
            const double gain = std::accumulate(weights->begin(), weights->end() - 1, 0.0);
            std::string mix;
            std::vector<std::string> shares;
            for (std::size_t i = 0; i < channels.size(); ++i) {
                mix += fmt::format("{:.9g} * a[{}] + ", (*weights)[i] / white, channels[i]);
                shares.push_back(fmt::format("{:.3g} {}", (*weights)[i] / gain, "RGB"[channels[i]]));
            }
            return SteppedChannel{
                fmt::format("clamp({}, 0, {})", rule.numberOf(fmt::format("{}{:.9g}", mix, weights->back())),
                            stairs.last),
                fmt::format("{} to steps of {:.3g} levels", fmt::join(shares, " + "), 255 / gain)};
        }
    }
    return std::nullopt;
}

}  // namespace

Findings steppedMix(const ValueSamples& samples, const std::optional<Normalization>& constants) {
    // A few samples fall between some thresholds whatever they are.
    constexpr int kLeastSamples = 1024;
    const TensorDesc& desc = samples.ours().desc();
    if (desc.size.w < kLeastSamples || desc.size.c > 4 || samples.dumped().size() > 4) {
        return {};
    }
    const Picture ours = unitPictureOf(samples.ours());
    std::vector<std::string> expressions;
    std::vector<std::string> words;
    for (std::size_t c = 0; c < samples.dumped().size(); ++c) {
        const std::optional<Staircase> stairs = Staircase::of(samples.dumped()[c]);
        const auto found = stairs ? steppedChannel(ours, whiteOf(desc.dtype), *stairs) : std::nullopt;
        if (!found) {
            return {};
        }
        words.push_back(found->words);
        expressions.push_back(found->expression);
        if (constants) {
            const ChannelLine line = constants->lineOf(c);
            expressions.back() +=
                fmt::format(" * {:.9g} + {:.9g}", stairs->range.width() / stairs->last / line.slope,
                            (stairs->range.low - line.offset) / line.slope);
        }
    }
    return {Finding::of(fmt::format("mix the channels and round them: {}", fmt::join(words, "; ")),
                        {fmt::format("formula to={} expression={}", constants ? "f32" : "u8",
                                     fmt::join(expressions, "; "))})};
}

}  // namespace tl
