#include "core/explain/geometry/settled_geometry.h"

#include "core/explain/common/tones.h"

namespace tl {
namespace {

class GeometryTrials {
public:
    GeometryTrials(GeometryRunner run, const Picture& dump) : run_(std::move(run)), dump_(&dump) {}

    const std::optional<SettledGeometry>& best() const { return best_; }

    /// A later geometry must do better than an earlier one, which is the more usual.
    void offer(const Geometry& geometry) {
        constexpr double kExactShare = 1e-9;
        const std::optional<Tensor> result =
            best_ && best_->unexplained < kExactShare ? std::nullopt : run_(geometry);
        if (!result || result->desc().size.h != dump_->front().height ||
            result->desc().size.w != dump_->front().width) {
            return;
        }
        const Picture ours = pictureOf(*result);
        if (!tones_) {
            const ChannelMatch match = bestChannelOf(*dump_, ours);
            tones_.emplace((*dump_)[match.channel]);
            weights_ = match.weights;
        }
        const double unexplained = tones_->unexplainedIn(mixOf(ours, weights_));
        if (!best_ || unexplained < 0.9995 * best_->unexplained) {
            best_ = {geometry, *result, unexplained};
        }
    }

    void offerLibrariesOf(Geometry geometry) {
        for (geometry.library = 0;
             geometry.library < (geometry.resizes() ? geometry.filter->settings.size() : 1);
             ++geometry.library) {
            offer(geometry);
        }
    }

    /// A shift one way differs only in the outermost lines from a shift the other way of a crop one line
    /// further on.
    void offerOtherShiftOf(AxisMap Geometry::* axis) {
        Geometry geometry = best_->geometry;
        AxisMap& map = geometry.*axis;
        map.offset += map.shiftAfter;
        map.shiftAfter = -map.shiftAfter;
        if (map.shiftAfter != 0 && !map.padsLast()) {
            offer(geometry);
        }
    }

    /// Many ratios of two lengths are so alike that only the library's own rounding tells them apart.
    void offerOtherCropsOf(AxisMap Geometry::* axis) {
        Geometry geometry = best_->geometry;
        if (const AxisMap found = geometry.*axis; found.cropsFirst() && found.cropsLast()) {
            for (const AxisMap& map : doubleCropsLike(found, geometry.filter->taps)) {
                geometry.*axis = map;
                offer(geometry);
            }
        }
    }

    template <class Value>
    void vary(Value Geometry::* member, std::initializer_list<Value> values) {
        Geometry geometry = best_->geometry;
        for (const Value& value : values) {
            geometry.*member = value;
            offer(geometry);
        }
    }

private:
    GeometryRunner run_;
    const Picture* dump_;
    std::optional<Tones> tones_;
    std::vector<double> weights_;
    std::optional<SettledGeometry> best_;
};

}  // namespace

std::optional<SettledGeometry> settleGeometry(const std::vector<Geometry>& geometries,
                                              const GeometryRunner& run, const Picture& dump,
                                              bool triesEveryFilter) {
    GeometryTrials trials(run, dump);
    for (const Geometry& geometry : geometries) {
        trials.offerLibrariesOf(geometry);
    }
    if (!trials.best()) {
        return std::nullopt;
    }
    Geometry best = trials.best()->geometry;
    // Near a scale of 1 the linear filters are too alike for the search, which may drop the commonest two.
    const std::size_t filters = triesEveryFilter ? resizeFilters().size() : 2;
    for (std::size_t i = 0; best.resizes() && i < filters; ++i) {
        best.filter = &resizeFilters()[i];
        trials.offerLibrariesOf(best);
    }
    if (best.resizes()) {
        trials.offerOtherCropsOf(&Geometry::columns);
        trials.offerOtherCropsOf(&Geometry::rows);
    }
    if (best.warps()) {
        trials.vary<std::string_view>(&Geometry::warpBorder, {"constant", "reflect101", "wrap"});
    }
    if (best.shiftsAfter()) {
        trials.offerOtherShiftOf(&Geometry::rows);
        trials.offerOtherShiftOf(&Geometry::columns);
        trials.vary(&Geometry::shiftsLast, {false});
    }
    if (best.padsFirst() || best.padsLast()) {
        trials.vary<std::string_view>(&Geometry::padBorder, {"replicate", "reflect101", "reflect", "wrap"});
    }
    best = trials.best()->geometry;
    if (!isFloat(trials.best()->result.desc().dtype) &&
        (best.warps() || (best.resizes() && best.filter->taps.method != Method::Nearest))) {
        if (best.shiftsAfter()) {
            trials.vary(&Geometry::floats, {Geometry::Floats::AfterResize});
        }
        best.floats = Geometry::Floats::First;
        // The second setting is of the library that works in floats.
        best.library = std::min<std::size_t>(1, best.filter->settings.size() - 1);
        trials.offer(best);
    }
    return trials.best();
}

}  // namespace tl
