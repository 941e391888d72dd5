#include "core/explain/measurement.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/explain/amendment.h"
#include "core/explain/common/tones.h"
#include "core/explain/geometry/geometry_search.h"
#include "core/explain/geometry/settled_geometry.h"
#include "core/explain/located_dump.h"
#include "core/explain/memory/blank_lines.h"
#include "core/explain/padding_value.h"
#include "core/explain/values/early_tones.h"
#include "core/explain/values/tone_stages.h"
#include "core/explain/values/value_fit.h"

namespace tl {
namespace {

constexpr std::int64_t kMostColors = 4;

bool isPicture(const Dims& size) {
    return size.c <= kMostColors && std::min(size.h, size.w) >= 8;
}

/// Axes of length 1 make no difference to the order in memory.
std::string longLettersOf(const TensorDesc& desc) {
    std::string letters = desc.layout.order();
    std::erase_if(letters, [&](char letter) { return desc.size[axisOf(letter)] == 1; });
    return letters;
}

/// The ways in which a loader gets rid of alpha.
std::vector<Findings> alphaRemovals(const TensorDesc& source) {
    const double white = nominalRange(source.dtype).high;
    const auto over = [&](const char* name, double background) {
        return Findings{Finding::of(fmt::format("composite over {}", name),
                                    {fmt::format("formula to={0} expression=mix({1}, a[0], a[3] / {2}); "
                                                 "mix({1}, a[1], a[3] / {2}); mix({1}, a[2], a[3] / {2})",
                                                 nameOf(source.dtype), background, white)})};
    };
    return {{Finding::of("drop the alpha channel", {"channels order=0,1,2"})},
            over("white", white),
            over("black", 0)};
}

class Measurement {
public:
    Measurement(TrialRunner& trials, const Candidate& base, const ChainSplit& split,
                std::function<void(const Candidate&)> offer)
        : trials_(&trials),
          base_(&base),
          split_(&split),
          offer_(std::move(offer)),
          given_(trials.chainOf(base.pipeline).output()),
          file_(readAgainst(trials.request().against, given_, trials.request().order).values.tensor) {}

    Closeness run() {
        const std::optional<Tensor> source = resultOf({});
        if (!source) {
            return closeness_;
        }
        const TensorDesc& desc = source->desc();
        if (desc.size.c == 4 && desc.hasAlpha() && file_.desc().size.c != 4) {
            for (const Findings& removal : alphaRemovals(desc)) {
                measureAfter(removal);
            }
            return closeness_;
        }
        measureAfter({});
        // The second round has a better geometry to judge by.
        Findings early;
        for (int round = 0; round < 2 && closeness_ == Closeness::Related && resized_; ++round) {
            const Findings better =
                earlyTones(round == 0 ? laterTones_ : early, desc.dtype, unexplainedUnder(*resized_));
            if (better.empty() || stepsOf(better) == stepsOf(early)) {
                break;
            }
            early = better;
            measureAfter(early);
        }
        if (desc.dtype == DType::U8 && isPicture(desc.size) && early.empty()) {
            measureAfter({signedBytes()}, false);
        }
        return closeness_;
    }

private:
    Pipeline pipelineWith(const Findings& findings) const {
        Pipeline pipeline = base_->pipeline;
        pipeline.steps.erase(pipeline.steps.begin() + static_cast<std::ptrdiff_t>(split_->kept),
                             pipeline.steps.end());
        std::ranges::copy(stepsOf(findings), std::back_inserter(pipeline.steps));
        return pipeline;
    }

    std::optional<TensorDesc> descOf(const Findings& findings) const {
        const Pipeline pipeline = pipelineWith(findings);
        return trials_->chainOf(pipeline).outputAfter(pipeline.steps.size());
    }

    std::optional<Tensor> resultOf(const Findings& findings) const {
        return trials_->resultOf(pipelineWith(findings));
    }

    /// Tells how well the dump follows that geometry when some steps come before it.
    std::function<double(const Findings&)> unexplainedUnder(const SettledGeometry& settled) const {
        const Picture& dump = located_->dump.smooth;
        const ChannelMatch match = bestChannelOf(dump, pictureOf(settled.result));
        return [this, match, tones = Tones(dump[match.channel]),
                geometry = settled.geometry](const Findings& before) {
            const std::optional<TensorDesc> source = descOf(before);
            const std::optional<Tensor> result =
                source ? resultOf(before + geometry.findings(source->dtype) + split_->between) : std::nullopt;
            const bool fits = result && result->desc().size.c == std::ssize(match.weights);
            return fits ? tones.unexplainedIn(mixOf(pictureOf(*result), match.weights)) : HUGE_VAL;
        };
    }

    /// `before` is done to the source first.
    void measureAfter(const Findings& before, bool mayReuseLocation = true) {
        const std::optional<Tensor> source =
            closeness_ == Closeness::WithinALevel ? std::nullopt : resultOf(before);
        if (!source) {
            return;
        }
        if (!isPicture(source->desc().size) || file_.desc().size.c > kMostColors) {
            measureValuesAlone(before, *source);
            return;
        }
        const Picture picture = pictureOf(*source);
        if (!located_ || !mayReuseLocation) {
            std::optional<LocatedDump> found = locateDump(picture, file_, given_.size, trials_->stop());
            if (!found || (located_ && found->registration.likeness < located_->registration.likeness)) {
                return;
            }
            located_ = std::move(found);
        }
        const DumpPicture& dump = located_->dump;
        const DType type = source->desc().dtype;
        const std::vector<SettledGeometry> geometries = geometriesFor(before, picture, type, dump.smooth);
        const std::vector<ValueFit> fits =
            geometries.empty() ? std::vector<ValueFit>()
                               : fitValues({geometries[0].result, &dump, &split_->hints}, trials_->stop());
        for (const ValueFit& fit : fits) {
            for (const SettledGeometry& settled : geometries) {
                propose(before + withPadding(settled, type, split_->between, fit, dump.padding), dump.reading,
                        fit.level);
            }
        }
        if (!fits.empty() && (geometries[0].geometry.resizes() || geometries[0].geometry.warps())) {
            resized_ = geometries[0];
            laterTones_ = fits[0].tones;
        }
        if (closeness_ != Closeness::WithinALevel && dump.reading && dump.reading->mixesChannels()) {
            measureAfterFault(before, picture, type, fits.empty() ? Findings() : fits[0].rest);
        }
    }

    /// For tensors that are no pictures, such as a layer's output.
    void measureValuesAlone(const Findings& before, const Tensor& source) {
        // A few values fit some curve whatever they are.
        constexpr int kLeastPixels = 32;
        const Dims& size = source.desc().size;
        if (size == file_.desc().size && size.h * size.w >= kLeastPixels) {
            const Picture values = pictureOf(file_);
            const DumpPicture dump{std::nullopt, file_.desc().dtype, values, values, values};
            for (const ValueFit& fit : fitValues({source, &dump, &split_->hints}, trials_->stop())) {
                propose(before + fit.all(), std::nullopt, fit.level);
            }
        }
    }

    /// The best first. A turn or a flip may come before the rest or after it, which can take fewer changes.
    std::vector<SettledGeometry> geometriesFor(const Findings& before, const Picture& source, DType type,
                                               const Picture& target) const {
        const auto run = [&](const Geometry& geometry) {
            return resultOf(before + geometry.findings(type) + split_->between);
        };
        std::vector<SettledGeometry> all;
        for (const bool orientsLast : {false, true}) {
            const GeometryQuery query{&source,
                                      &target,
                                      located_->registration,
                                      orientsLast,
                                      split_->cropsFirst,
                                      nominalRange(type).high,
                                      located_->dump.padding};
            if (orientsLast && query.registration.orientation == Orientation()) {
                break;
            }
            if (auto settled = settleGeometry(searchGeometry(query, trials_->stop()), run, target,
                                              !split_->between.empty())) {
                // The trials cannot see this border, since its lines are hidden from them.
                settled->geometry.padBorder =
                    located_->dump.repeatsEdge ? "replicate" : settled->geometry.padBorder;
                all.push_back(std::move(*settled));
            }
        }
        std::ranges::stable_sort(all, {}, &SettledGeometry::unexplained);
        if (all.size() > 1 && (all[1].unexplained > 2 * all[0].unexplained + 1e-4 ||
                               all[1].geometry.floats != all[0].geometry.floats)) {
            all.pop_back();
        }
        return all;
    }

    /// Where the memory was misread before the normalising, no reading undoes it, but steps can repeat it.
    /// `rough` is what the values seemed to need under the reading.
    void measureAfterFault(const Findings& before, const Picture& source, DType type, const Findings& rough) {
        const DumpReading& reading = located_->dump.reading.value();
        const std::vector<SettledGeometry> geometries =
            geometriesFor(before, source, type, reading.inOneChannelOfFile(located_->dump.smooth));
        const std::optional<Finding> fault =
            geometries.empty() ? std::nullopt : reading.fault(geometries[0].result.desc().dtype);
        if (!fault) {
            return;
        }
        Findings findings = before + geometries[0].geometry.findings(type) + split_->between;
        std::ranges::copy_if(rough, std::back_inserter(findings),
                             [](const Finding& each) { return each.is("channels"); });
        findings.push_back(*fault);
        if (const std::optional<Tensor> ours = resultOf(findings)) {
            const DumpPicture dump = DumpPicture::of(file_, std::nullopt);
            for (const ValueFit& fit : fitValues({*ours, &dump, &split_->hints}, trials_->stop())) {
                propose(findings + fit.all(), std::nullopt, fit.level);
            }
        }
    }

    /// What gives the result the file's layout. `reading` is dropped where that makes it needless.
    Findings layoutFindings(const TensorDesc& result, std::optional<DumpReading>& reading) const {
        TensorDesc wanted = file_.desc();
        if (reading && reading->isDense() && isFlat(wanted)) {
            wanted = {.layout = Layout::parse(reading->isPlanar ? "chw" : "hwc"), .size = reading->size};
            reading.reset();
        } else if (reading || !(trials_->request().against.layoutIsGuessed ||
                                isFlat(trials_->request().against.tensor.desc()))) {
            return split_->transposition ? Findings{Finding::kept(*split_->transposition)} : Findings();
        }
        const bool differs =
            longLettersOf(wanted) != longLettersOf(result) || wanted.layout.rank() > result.layout.rank();
        if (!differs && !split_->transposition) {
            return {};
        }
        const std::string name = wanted.layout.order();
        return {Finding::of(fmt::format("store the values in the layout {}", name),
                            {"transpose layout=" + name})};
    }

    void propose(Findings findings, std::optional<DumpReading> reading, double level) {
        const std::optional<TensorDesc> result = descOf(findings);
        if (!result) {
            return;
        }
        const Findings layout = layoutFindings(*result, reading);
        Candidate base = *base_;
        base.reading = reading;
        Candidate whole = base;
        whole.pipeline = pipelineWith(findings + layout);
        const std::optional<Trial> trial = trials_->judge(whole);
        if (!trial || !trial->expected) {
            return;
        }
        if (!whole.matches() && isPicture(result->size)) {
            if (const auto blanks =
                    unwrittenLines(pictureOf(trial->result), pictureOf(trial->expected->tensor),
                                   result->dtype, 1.5 * level)) {
                findings.push_back(*blanks);
            }
        }
        if (reading) {
            base.changes.push_back({Change::Kind::Against, reading->text()});
        }
        if (const std::optional<Candidate> amended = amend(*trials_, base, split_->kept, findings + layout)) {
            const bool isClose = amended->matches() || amended->maxAbs() < 1.25 * level;
            closeness_ = std::max(closeness_, isClose ? Closeness::WithinALevel : Closeness::Related);
            offer_(*amended);
        }
    }

    TrialRunner* trials_;
    const Candidate* base_;
    const ChainSplit* split_;
    std::function<void(const Candidate&)> offer_;
    TensorDesc given_;
    /// With its axes named as a comparison would name them.
    Tensor file_;
    std::optional<LocatedDump> located_;
    /// The last geometry that mixed pixels, and what seemed to come after it.
    std::optional<SettledGeometry> resized_;
    Findings laterTones_;
    Closeness closeness_ = Closeness::Unrelated;
};

}  // namespace

Closeness measureCauses(TrialRunner& trials, const Candidate& base, const ChainSplit& split,
                        const std::function<void(const Candidate&)>& offer) {
    return Measurement(trials, base, split, offer).run();
}

}  // namespace tl
