#include "core/explain/values/value_fit.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/devices/common/stop.h"
#include "core/explain/values/endings.h"
#include "core/explain/values/level_table.h"
#include "core/explain/values/stepped_mix.h"
#include "core/explain/values/tone_stages.h"

namespace tl {
namespace {

/// An error of this many levels is the rounding of floats, which no stage can lower.
constexpr double kExact = 2e-3;
constexpr int kMostStages = 4;
constexpr std::size_t kBeamWidth = 3;

/// Some stages, and how well straight lines finish their work.
struct StagedFit {
    Findings findings;
    std::set<StageKind> kinds;
    Tensor values;
    LineFit fit;
    double penalty = 1;

    double score() const { return penalty * (fit.error + kExact); }
};

std::vector<StagedFit> extensionsOf(const StagedFit& parent, const ValueSamples& samples,
                                    const ValueHints& hints) {
    std::vector<ToneStage> stages = toneStagesFor(samples, parent.values, parent.fit, hints);
    std::erase_if(stages, [&](const ToneStage& stage) { return parent.kinds.contains(stage.kind); });
    std::vector<StagedFit> children(stages.size(), parent);
    parallelFor(std::ssize(stages), [&](std::int64_t i) {
        StagedFit& child = children[i];
        const std::optional<Tensor> values = runOnHost(stages[i].findings, parent.values);
        child.findings = parent.findings + stages[i].findings;
        child.kinds.insert(stages[i].kind);
        child.values = values.value_or(parent.values);
        child.fit = values ? samples.fitLines(*values) : LineFit();
        child.penalty *= stages[i].penalty * (stages[i].findings.size() > 1 ? 1.1 : 1);
    });
    std::erase_if(children, [](const StagedFit& child) { return !std::isfinite(child.fit.error); });
    return children;
}

/// A beam search. It also follows a stage that gains nothing by itself, as one that only a later curve
/// reveals. The best is first, and the fit with no stage is among them.
std::vector<StagedFit> searchStages(const ValueSamples& samples, const ValueHints& hints,
                                    const std::stop_token& stop) {
    std::vector<StagedFit> all{{{}, {}, samples.ours(), samples.fitLines(samples.ours())}};
    std::vector<StagedFit> beam = all;
    for (int depth = 0; depth < kMostStages && all.front().fit.error > kExact; ++depth) {
        std::vector<StagedFit> children;
        for (const StagedFit& parent : beam) {
            throwIfStopped(stop);
            std::ranges::move(extensionsOf(parent, samples, hints), std::back_inserter(children));
        }
        std::ranges::stable_sort(children, {}, &StagedFit::score);
        const double before = all.front().score();
        beam.clear();
        for (const StagedFit& child : children) {
            // Stages of one kind are mostly variants of each other, and would fill the beam.
            if (beam.size() < kBeamWidth + (depth == 0 ? 2 : 0) &&
                std::ranges::count(beam, child.kinds, &StagedFit::kinds) < (depth == 0 ? 1 : 2)) {
                beam.push_back(child);
            }
        }
        all.insert(all.end(), beam.begin(), beam.end());
        std::ranges::stable_sort(all, {}, &StagedFit::score);
        if (depth > 0 && all.front().score() >= before) {
            break;
        }
    }
    return all;
}

/// The jump that a wrong sign makes hides the stages before it, so they are looked for without it.
std::vector<StagedFit> stagesBeforeWrap(const ValueSamples& samples, const ValueQuery& query,
                                        const std::stop_token& stop) {
    std::vector<StagedFit> all =
        searchStages({query.ours, *query.dump, ValueSamples::Use::FittingUnwrapped}, *query.hints, stop);
    for (StagedFit& each : all) {
        if (isFloat(each.values.desc().dtype)) {
            each.findings.push_back(roundedToBytes());
        }
        each.findings.push_back(signedBytes());
        each.kinds.insert(StageKind::Sign);
        each.values = runOnHost(each.findings, samples.ours()).value_or(samples.ours());
        each.fit = samples.fitLines(each.values);
        each.penalty *= 1.3;
    }
    return all;
}

double levelOf(const std::vector<ChannelLine>& lines, const Tensor& values) {
    const Picture own = unitPictureOf(values);
    double level = HUGE_VAL;
    for (const ChannelLine& line : lines) {
        // Floats can have any range. Those of about 0 to 1 have white at 1.
        const double span = rangeOfKnown(own[line.from].values).width();
        const double white = isFloat(values.desc().dtype) && (span > 2 || span < 0.05) ? span : 1;
        level = line.slope != 0 ? std::min(level, std::abs(line.slope) * white / 255) : level;
    }
    return std::isfinite(level) ? level : 0;
}

ValueFit finish(const StagedFit& staged, const ValueSamples& samples, const ValueQuery& query) {
    const Findings selection = channelSelection(staged.fit.lines, staged.values.desc().size.c);
    const Ending ending = bestEnding(samples, runOnHost(selection, staged.values).value(), staged.fit.lines,
                                     query.dump->type, *query.hints);
    return {staged.findings + ending.tones, selection + ending.findings,
            levelOf(staged.fit.lines, staged.values), ending.error};
}

std::string summaryOf(const ValueFit& fit) {
    std::vector<std::string> texts;
    for (const Finding& finding : fit.all()) {
        if (!finding.is("channels") && !finding.aspects[0].text.starts_with("do as in")) {
            texts.push_back(finding.aspects[0].text);
        }
    }
    return fmt::format("{}", fmt::join(texts, "; "));
}

/// A table after no stage, or after the best that only converts colours.
std::optional<ValueFit> bestTable(const std::vector<StagedFit>& staged, const ValueFit& named,
                                  const ValueQuery& query) {
    const ValueSamples samples(query.ours, *query.dump, ValueSamples::Use::Tabulating);
    std::optional<ValueFit> best;
    for (const std::set<StageKind>& kinds : {std::set<StageKind>(), std::set{StageKind::Color}}) {
        const auto own = std::ranges::find(staged, kinds, &StagedFit::kinds);
        const double toBeat = (best ? best->error : named.error) / 2;
        if (own == staged.end() || toBeat < kExact) {
            continue;
        }
        const Tensor values = runOnHost(own->findings, samples.ours()).value();
        const Findings table = levelTable(samples, values, query.dump->type, query.hints->normalization,
                                          named.error < 1.5 ? summaryOf(named) : "");
        const std::optional<Tensor> result = table.empty() ? std::nullopt : runOnHost(table, values);
        if (const double error = result ? samples.errorOf(pictureOf(*result)) : HUGE_VAL; error < toBeat) {
            best = ValueFit{own->findings, table, named.level, error};
        }
    }
    return best;
}

/// Where the bytes then got the wrong sign, a table takes the steps to the dump's values.
std::optional<ValueFit> steppedFit(const ValueFit& named, const ValueQuery& query) {
    const ValueSamples all(query.ours, *query.dump, ValueSamples::Use::Tabulating);
    const std::optional<Normalization>& given = query.hints->normalization;
    const bool isWrapped = query.dump->isWrapped;
    const Findings steps =
        isWrapped
            ? steppedMix({query.ours, *query.dump, ValueSamples::Use::TabulatingUnwrapped}, std::nullopt)
            : steppedMix(all, given && given->suits(all.dumped().size()) ? *given : Normalization());
    const ValueSamples few(query.ours, *query.dump, ValueSamples::Use::Fitting);
    const std::optional<Tensor> values =
        steps.empty() ? std::nullopt : runOnHost(steps, (isWrapped ? all : few).ours());
    if (!values) {
        return std::nullopt;
    }
    if (!isWrapped) {
        ValueFit fit = finish({steps, {}, *values, few.fitLines(*values)}, few, query);
        fit.level = named.level;
        return fit;
    }
    const Findings table = levelTable(all, *values, query.dump->type, given, "");
    const std::optional<Tensor> result = table.empty() ? std::nullopt : runOnHost(table, *values);
    return result ? std::optional(ValueFit{steps, table, named.level, all.errorOf(pictureOf(*result))})
                  : std::nullopt;
}

}  // namespace

std::vector<ValueFit> fitValues(const ValueQuery& query, const std::stop_token& stop) {
    const auto varies = [](const Plane& plane) { return deviationOfKnown(plane.values) > 0; };
    if (std::ranges::none_of(query.dump->shown, varies)) {
        return {};
    }
    const ValueSamples samples(query.ours, *query.dump, ValueSamples::Use::Fitting);
    std::vector<StagedFit> staged = searchStages(samples, *query.hints, stop);
    if (query.dump->isWrapped && staged.front().fit.error > kExact) {
        std::ranges::move(stagesBeforeWrap(samples, query, stop), std::back_inserter(staged));
        std::ranges::stable_sort(staged, {}, &StagedFit::score);
    }
    if (!std::isfinite(staged.front().fit.error)) {
        return {};
    }
    // An ending can have steps or clipping of its own, so it may do better without the stages.
    ValueFit named = finish(staged.front(), samples, query);
    double least = staged.front().penalty * (named.error + kExact);
    for (const StagedFit& other : std::span(staged).subspan(1)) {
        if (named.error > kExact && other.score() < 2.5 * staged.front().score() &&
            other.penalty < staged.front().penalty) {
            const ValueFit fit = finish(other, samples, query);
            const double score = other.penalty * (fit.error + kExact);
            named = score < least ? fit : named;
            least = std::min(least, score);
        }
    }
    throwIfStopped(stop);
    std::vector fits{named};
    if (const auto table = named.error > 10 * kExact ? bestTable(staged, named, query) : std::nullopt) {
        fits.push_back(*table);
    }
    const auto stepped = fits.back().error > 10 * kExact ? steppedFit(named, query) : std::nullopt;
    if (stepped && stepped->error < fits.back().error / 2) {
        fits.push_back(*stepped);
    }
    std::erase_if(fits, [&](const ValueFit& fit) { return !(fit.error < 0.4 * samples.spread()); });
    return fits;
}

}  // namespace tl
