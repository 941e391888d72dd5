#include "core/explain/geometry/geometry_search.h"

#include <algorithm>
#include <numeric>

#include "core/base/parallel.h"
#include "core/devices/common/stop.h"
#include "core/explain/common/tones.h"

namespace tl {
namespace {

/// How many of the dump's lines are looked at along the axis that is searched, and across it.
constexpr int kLinesAlong = 320;
constexpr int kLinesAcross = 48;
constexpr std::size_t kRows = 0;
constexpr std::size_t kColumns = 1;

template <class T>
using PerAxis = std::array<T, 2>;

/// Of the rows that have any known value.
Interval shownRowsOf(const Picture& picture) {
    Interval shown{HUGE_VAL, 0};
    for (const Plane& plane : picture) {
        for (int y = 0; y < plane.height; ++y) {
            if (std::ranges::any_of(plane.row(y), isKnown)) {
                shown = {std::min<double>(shown.low, y), std::max(shown.high, y + 1.0)};
            }
        }
    }
    return shown;
}

/// One axis with the other one settled. It tells how far any taps for this axis are from the dump.
class AxisProblem {
public:
    AxisProblem(Plane source, Plane target, float fill)
        : source_(std::move(source)), target_(std::move(target)), fill_(fill) {
        const double cap = 0.25 * deviationOfKnown(target_.values);
        softness_ = cap > 0 ? static_cast<float>(1 / cap) : 0;
    }

    /// Large errors all count alike, so that damaged rows cannot outweigh the rest.
    double lossOf(const LineTaps& taps) const {
        const Plane ours = resampleRows(source_, taps, fill_);
        double sum = 1e-9;
        for (std::size_t i = 0; i < ours.values.size(); ++i) {
            const float error = (ours.values[i] - target_.values[i]) * softness_;
            sum += isKnown(error) ? error * error / (1 + error * error) : 0;
        }
        return sum;
    }

private:
    Plane source_;
    Plane target_;
    float fill_;
    float softness_ = 0;
};

struct ScoredGeometry {
    Geometry geometry;
    double score = HUGE_VAL;
};

class GeometrySearch {
public:
    GeometrySearch(const GeometryQuery& query, std::stop_token stop)
        : query_(&query), stop_(std::move(stop)) {
        const Orientation& orientation = query.registration.orientation;
        const Orientation first = query.orientsLast ? Orientation() : orientation;
        const Window window = first.of(query.registration.window, query.source->front());
        const Picture dump = (query.orientsLast ? orientation.inverse() : Orientation()).of(*query.dump);
        source_ = first.of(*query.source);
        estimates_ = {AxisEstimate{source_[0].height, dump[0].height, window.rows, shownRowsOf(dump)},
                      AxisEstimate{source_[0].width, dump[0].width, window.columns,
                                   shownRowsOf(Orientation{.transposes = true}.of(dump))}};
        for (const std::size_t axis : {kRows, kColumns}) {
            lines_[axis] = spreadIndices(estimates_[axis].dump, kLinesAlong);
        }
        for (const Plane& plane : dump) {
            dump_.push_back(plane.picked(lines_[kRows], lines_[kColumns]));
        }
    }

    std::vector<Geometry> run() {
        constexpr double kMostUnexplained = 0.3;
        for (int round = 0; round < 2; ++round) {
            aimAt(tapsOverSpans(true));
            refineSpans(true, round == 0 ? 0.5 : 0.1);
        }
        std::vector<ScoredGeometry> found(resizeFilters().size());
        for (std::size_t i = 0; i < found.size(); ++i) {
            found[i].geometry = {query_->registration.orientation, query_->orientsLast};
            found[i].geometry.filter = &resizeFilters()[i];
        }
        fitEach(found, false);
        // The tone curve and the mix of channels are measured again, now that the pixels line up.
        aimAt(tapsOf(found.front().geometry));
        std::vector<ScoredGeometry> unusual = found;
        unusual.resize(8);
        fitEach(unusual, true);
        found.resize(4);
        found.insert(found.end(), unusual.begin(), unusual.begin() + 4);
        found.push_back({warpFrom(found.front().geometry)});

        // The target leans towards the filter that it was made with, so each gets a tone curve of its own.
        parallelFor(std::ssize(found), [&](std::int64_t i) {
            found[i].score = penaltyOf(found[i].geometry) * robustShareOf(found[i].geometry);
        });
        std::ranges::stable_sort(found, {}, &ScoredGeometry::score);
        std::vector<Geometry> best = unmovedGeometries();
        const std::size_t most = best.size() + 4;
        for (auto [geometry, score] : found) {
            const auto isSameAs = [&, &own = geometry](const Geometry& other) {
                return other.rows == own.rows && other.columns == own.columns &&
                       other.warp.has_value() == own.warp.has_value() &&
                       (other.filter == own.filter || !own.resizes());
            };
            if (best.size() < most && score < std::min(1.25 * found.front().score + 2e-5, kMostUnexplained) &&
                std::ranges::none_of(best, isSameAs)) {
                geometry.fill = fillShare_;
                best.push_back(geometry);
            }
        }
        return best;
    }

private:
    /// The one that leaves every pixel in its place, if the dump nearly does. In a smooth picture, the scores
    /// cannot tell it from a slight warp.
    std::vector<Geometry> unmovedGeometries() const {
        const auto staysPut = [](const AxisEstimate& axis) {
            return axis.source == axis.dump && std::abs(axis.span.low) < 0.25 &&
                   std::abs(axis.span.high - axis.source) < 0.25;
        };
        const auto unmoved = [](const AxisEstimate& axis) {
            return AxisMap{axis.source, axis.dump, 0, axis.source, axis.source};
        };
        const Geometry geometry{query_->registration.orientation, query_->orientsLast,
                                unmoved(estimates_[kRows]), unmoved(estimates_[kColumns]),
                                resizeFilters().data()};
        return std::vector(std::ranges::all_of(estimates_, staysPut) ? 1 : 0, geometry);
    }

    PerAxis<LineTaps> tapsOverSpans(bool antialiases) const {
        return {tapsOverSpan(kRows, antialiases), tapsOverSpan(kColumns, antialiases)};
    }

    LineTaps tapsOverSpan(std::size_t axis, bool antialiases) const {
        const AxisEstimate& estimate = estimates_[axis];
        return tapsOver(estimate.span, estimate.source, estimate.dump, antialiases, lines_[axis]);
    }

    /// OpenCV means another filter by area where either axis grows.
    Resampling resamplingFor(const Geometry& geometry) const {
        Resampling how = geometry.filter->taps;
        how.enlarges = std::ranges::any_of(estimates_, [](const AxisEstimate& estimate) {
            return estimate.span.width() < estimate.dump - 0.5;
        });
        return how;
    }

    PerAxis<LineTaps> tapsOf(const Geometry& geometry) const {
        if (geometry.warp) {
            return {
                tapsOver(geometry.warp->rows, geometry.rows.source, geometry.rows.dump, false, lines_[kRows]),
                tapsOver(geometry.warp->columns, geometry.columns.source, geometry.columns.dump, false,
                         lines_[kColumns])};
        }
        const Resampling how = resamplingFor(geometry);
        return {tl::tapsOf(geometry.rows, how, lines_[kRows]),
                tl::tapsOf(geometry.columns, how, lines_[kColumns])};
    }

    static Plane resampled(const Plane& plane, const PerAxis<LineTaps>& taps, float fill) {
        return resampleRows(resampleRows(plane, taps[kRows], fill).transposed(), taps[kColumns], fill)
            .transposed();
    }

    /// Picks one channel of the dump, and takes its values back to those of the source's matching mix.
    void aimAt(const PerAxis<LineTaps>& taps) {
        Picture ours(source_.size());
        parallelFor(std::ssize(ours), [&](std::int64_t c) { ours[c] = resampled(source_[c], taps, NAN); });
        const ChannelMatch match = bestChannelOf(dump_, ours);
        tones_.emplace(dump_[match.channel]);
        const Plane mix = mixOf(ours, match.weights);
        target_[kRows] = tones_->inUnitsOf(mix);
        target_[kColumns] = target_[kRows].transposed();
        if (match.weights != weights_) {
            weights_ = match.weights;
            mix_[kRows] = mixOf(source_, weights_);
            mix_[kColumns] = mix_[kRows].transposed();
        }
        const double white = query_->white * std::accumulate(weights_.begin(), weights_.end(), 0.0);
        const double share =
            query_->padding.empty() ? 0 : tones_->levelOf(query_->padding[match.channel], mix) / white;
        fillShare_ = std::isfinite(share) ? std::clamp(share, 0.0, 1.0) : 0;
        fill_ = static_cast<float>(fillShare_ * white);
    }

    AxisProblem problemAlong(std::size_t axis, const LineTaps& across) const {
        const Plane& target = target_[1 - axis];
        std::vector<int> known;
        for (int line = 0; line < target.height; ++line) {
            if (std::ranges::any_of(target.row(line), isKnown)) {
                known.push_back(line);
            }
        }
        LineTaps taps;
        std::vector<int> picked;
        for (const int i : spreadIndices(static_cast<int>(known.size()), kLinesAcross)) {
            picked.push_back(known[i]);
            taps.push_back(across[known[i]]);
        }
        return {resampleRows(mix_[1 - axis], taps, fill_).transposed(),
                target.picked(picked, spreadIndices(target.width, target.width)).transposed(), fill_};
    }

    void refineSpans(bool antialiases, double firstStep) {
        for (const std::size_t axis : {kRows, kColumns, kRows, kColumns}) {
            throwIfStopped(stop_);
            const AxisProblem problem = problemAlong(axis, tapsOverSpan(1 - axis, antialiases));
            Interval& span = estimates_[axis].span;
            const double pixel = std::max(1.0, span.width() / estimates_[axis].dump);
            descend(span, firstStep * pixel, antialiases ? 0.02 : 0.002,
                    [&] { return problem.lossOf(tapsOverSpan(axis, antialiases)); });
        }
    }

    Geometry warpFrom(Geometry geometry) {
        const PerAxis<AxisEstimate> kept = estimates_;
        refineSpans(false, 0.1);
        geometry.warp = Window{estimates_[kRows].span, estimates_[kColumns].span};
        estimates_ = kept;
        return geometry;
    }

    /// Each further step must earn its place.
    double penaltyOf(const Geometry& geometry) const {
        if (geometry.warp) {
            return 1.3;
        }
        const auto either = [&](bool (AxisMap::*test)() const) {
            return (geometry.rows.*test)() || (geometry.columns.*test)() ? 1 : 0;
        };
        const double cropsFirst = either(&AxisMap::cropsFirst) * (query_->prefersCropFirst ? 1 : 1.3);
        const double cropsLast = either(&AxisMap::cropsLast) * (query_->prefersCropFirst ? 1.3 : 1);
        const double pads = 1.3 * either(&AxisMap::padsFirst) + either(&AxisMap::padsLast);
        const int shifts = 3 * (std::abs(geometry.rows.shiftBefore) + std::abs(geometry.columns.shiftBefore) +
                                std::abs(geometry.rows.shiftAfter) + std::abs(geometry.columns.shiftAfter));
        return 1 + 0.015 * (cropsFirst + cropsLast + pads + shifts);
    }

    /// Settles each axis in turn with the other one held.
    void fit(ScoredGeometry& scored, bool withUnusual) const {
        Geometry& geometry = scored.geometry;
        const Resampling how = resamplingFor(geometry);
        const PerAxis<AxisMap*> own{&geometry.rows, &geometry.columns};
        const PerAxis<std::vector<AxisMap>> maps{mapsNear(estimates_[kRows], how, withUnusual),
                                                 mapsNear(estimates_[kColumns], how, withUnusual)};
        if (maps[kRows].empty() || maps[kColumns].empty()) {
            return;
        }
        geometry.rows = maps[kRows].front();
        geometry.columns = maps[kColumns].front();
        for (int pass = 0; pass < 4; ++pass) {
            throwIfStopped(stop_);
            const std::size_t axis = pass % 2;
            const AxisProblem problem = problemAlong(axis, tl::tapsOf(*own[1 - axis], how, lines_[1 - axis]));
            const AxisMap before = *own[axis];
            AxisMap best = before;
            double least = HUGE_VAL;
            for (const AxisMap& map : maps[axis]) {
                *own[axis] = map;
                const double score = penaltyOf(geometry) * problem.lossOf(tl::tapsOf(map, how, lines_[axis]));
                best = score < least ? map : best;
                least = std::min(least, score);
            }
            *own[axis] = best;
            scored.score = axis == kColumns ? least : scored.score;
            if (pass > 0 && best == before) {
                break;
            }
        }
    }

    void fitEach(std::vector<ScoredGeometry>& all, bool withUnusual) const {
        parallelFor(std::ssize(all), [&](std::int64_t i) { fit(all[i], withUnusual); });
        std::ranges::stable_sort(all, {}, &ScoredGeometry::score);
    }

    /// The share of the variance that remains, with the weight of large errors held down.
    double robustShareOf(const Geometry& geometry) const {
        const Plane ours = resampled(mix_[kRows], tapsOf(geometry), fill_);
        const Plane target = tones_->inUnitsOf(ours);
        const double variance = std::pow(deviationOfKnown(target.values), 2);
        double sum = 0;
        double count = 0;
        for (std::size_t i = 0; i < ours.values.size(); ++i) {
            if (const double share = std::pow(ours.values[i] - target.values[i], 2) / variance;
                !std::isnan(share)) {
                sum += share / (1 + 2 * share);
                ++count;
            }
        }
        return count > 0 ? sum / count + 1e-10 : HUGE_VAL;
    }

    const GeometryQuery* query_;
    std::stop_token stop_;
    Picture source_;
    PerAxis<AxisEstimate> estimates_;
    /// The dump's lines that are looked at, and its values there.
    PerAxis<std::vector<int>> lines_;
    Picture dump_;

    std::optional<Tones> tones_;
    std::vector<double> weights_;
    /// These two have the lines of that axis as their rows.
    PerAxis<Plane> mix_;
    PerAxis<Plane> target_;
    float fill_ = 0;
    double fillShare_ = 0;
};

}  // namespace

std::vector<Geometry> searchGeometry(const GeometryQuery& query, const std::stop_token& stop) {
    return GeometrySearch(query, stop).run();
}

}  // namespace tl
