#include "core/explain/geometry/axis_map.h"

#include <algorithm>

namespace tl {
namespace {

constexpr Tap kPadding{-1, 1};

int nearestInt(double value) {
    return static_cast<int>(std::lround(value));
}

/// Where a line of the dump is centred in the source.
double centreOf(const AxisMap& map, const Resampling& how, double line) {
    const double index = line + map.offset + 0.5 * map.shiftAfter;
    const double ratio = static_cast<double>(map.length) / map.resized;
    const bool floors =
        how.method == Method::Nearest &&
        (how.library == Library::Exact ? how.nearest == NearestRule::Floor : how.library != Library::Pillow);
    double position = (index + 0.5) * ratio - 0.5;
    if (how.coordinates == Coordinates::AlignCorners) {
        position = index * (map.length - 1) / std::max(1, map.resized - 1);
    } else if (how.coordinates == Coordinates::Asymmetric || floors) {
        position = index * ratio;
    }
    // Rounding down moves a line by half a pixel on average, unless it lies on a pixel.
    const double rounding = floors && map.length % map.resized != 0 ? -0.45 : 0;
    return map.start + position + 0.5 * map.shiftBefore + rounding + 0.5;
}

/// Collects the maps of one kind, and keeps the nearest.
class MapFinder {
public:
    MapFinder(const AxisEstimate& estimate, const Resampling& how)
        : estimate_(estimate), how_(how), scale_(estimate.span.width() / estimate.dump) {}

    /// The part of the source that is resized is free, and what becomes of it is given.
    void addCropsFirst(AxisMap map) {
        map.start = nearestInt(wantedEdge(-map.offset));
        map.length = std::max(1, nearestInt(scale_ * map.resized));
        // The filter's own way to place its lines moves the ends.
        const int first = nearestInt(map.start + miss(map, -map.offset));
        const int end = nearestInt(map.start + map.length + miss(map, map.resized - 1 - map.offset));
        for (map.start = first - 2; map.start <= first + 2; ++map.start) {
            for (map.length = end - 2 - map.start; map.length <= end + 2 - map.start; ++map.length) {
                add(map);
            }
        }
    }

    /// The whole source is resized.
    void addCropsLast(AxisMap map) {
        map.length = map.source;
        const int resized = nearestInt(map.source / scale_);
        const int offset = nearestInt(estimate_.span.low / scale_);
        const int reach = 2 + static_cast<int>(1 / scale_);
        for (map.resized = resized - 2 * reach; map.resized <= resized + 2 * reach; ++map.resized) {
            for (map.offset = offset - 2 * reach; map.offset <= offset + 2 * reach; ++map.offset) {
                add(map);
            }
        }
    }

    /// A region is resized, and the middle of that is kept.
    void addCropsOnBothSides(AxisMap map) {
        for (map.resized = map.dump + 1; map.resized <= 2 * map.dump + 64; ++map.resized) {
            for (map.offset = (map.resized - map.dump) / 2; map.offset <= (map.resized - map.dump + 1) / 2;
                 ++map.offset) {
                const double length = scale_ * map.resized;
                for (map.length = static_cast<int>(length); map.length < length + 1; ++map.length) {
                    map.start = 0;
                    map.start = nearestInt(miss(map, map.dump / 2.0));
                    if (map.length > 0 && (!map.padsFirst() || estimate_.shown.width() < map.dump)) {
                        add(map);
                    }
                }
            }
        }
    }

    void keepNearest(std::ptrdiff_t most) {
        std::ranges::stable_sort(found_, {}, &Found::distance);
        kept_.insert(kept_.end(), found_.begin(), found_.begin() + std::min(std::ssize(found_), most));
        found_.clear();
    }

    std::vector<AxisMap> maps() {
        std::ranges::stable_sort(kept_, {}, &Found::distance);
        std::vector<AxisMap> all;
        for (const auto& [map, distance] : kept_) {
            if ((all.empty() || distance < 1.5 + scale_) && std::ranges::count(all, map) == 0) {
                all.push_back(map);
            }
        }
        return all;
    }

private:
    struct Found {
        AxisMap map;
        double distance = 0;
    };

    double wantedEdge(double line) const { return estimate_.span.low + line * scale_; }
    double miss(const AxisMap& map, double line) const {
        return wantedEdge(line + 0.5) - centreOf(map, how_, line);
    }

    void add(const AxisMap& map) {
        const bool overlaps = map.start < map.source && map.start + map.length > 0 &&
                              map.offset < map.resized && map.offset + map.dump > 0;
        if (map.length > 0 && map.resized > 0 && overlaps) {
            found_.push_back({map, std::abs(miss(map, estimate_.shown.low)) +
                                       std::abs(miss(map, estimate_.shown.high - 1))});
        }
    }

    AxisEstimate estimate_;
    Resampling how_;
    double scale_;
    std::vector<Found> found_;
    std::vector<Found> kept_;
};

AxisTaps resizeTapsOf(const AxisMap& map, const Resampling& how) {
    if (map.length == map.resized) {
        return AxisTaps::identity(map.length);
    }
    if (how.method != Method::Nearest) {
        return tapsFor(how, map.length, map.resized);
    }
    AxisTaps taps;
    for (const std::int64_t index : nearestIndices(how, map.length, map.resized)) {
        taps.taps.push_back({static_cast<std::int32_t>(index), 1});
    }
    return taps;
}

void appendSourceTaps(const AxisMap& map, const Tap& tap, std::vector<Tap>& taps) {
    const int line = map.start + tap.index;
    if (line < 0 || line >= map.source) {
        taps.push_back({kPadding.index, tap.weight});
    } else if (map.shiftBefore == 0) {
        taps.push_back({line, tap.weight});
    } else {
        taps.push_back({line, tap.weight / 2});
        taps.push_back({std::clamp(line + map.shiftBefore, 0, map.source - 1), tap.weight / 2});
    }
}

}  // namespace

LineTaps tapsOf(const AxisMap& map, const Resampling& how, std::span<const int> lines) {
    const AxisTaps resizing = resizeTapsOf(map, how);
    LineTaps all;
    all.reserve(lines.size());
    for (const int line : lines) {
        std::vector<Tap>& taps = all.emplace_back();
        const auto append = [&](std::int64_t index, double share) {
            if (index < 0 || index >= map.resized) {
                taps.push_back({kPadding.index, share});
                return;
            }
            for (const Tap& tap : std::span(resizing.taps).subspan(index * resizing.count, resizing.count)) {
                appendSourceTaps(map, {tap.index, tap.weight * share}, taps);
            }
        };
        taps.reserve(resizing.count);
        append(line + map.offset, map.shiftAfter == 0 ? 1 : 0.5);
        if (map.shiftAfter != 0) {
            append(std::clamp(line + map.shiftAfter, 0, map.dump - 1) + map.offset, 0.5);
        }
    }
    return all;
}

LineTaps tapsOver(const Interval& span, int source, int dump, bool antialiases, std::span<const int> lines) {
    const double scale = span.width() / dump;
    const double reach = antialiases ? std::max(1.0, scale) : 1;
    LineTaps all;
    all.reserve(lines.size());
    for (const int line : lines) {
        const double centre = span.low + (line + 0.5) * scale - 0.5;
        std::vector<Tap>& taps = all.emplace_back();
        taps.reserve(static_cast<std::size_t>(2 * reach + 1));
        double sum = 0;
        for (auto i = static_cast<int>(std::floor(centre - reach)) + 1; i < centre + reach; ++i) {
            taps.push_back({std::clamp(i, 0, source - 1), reach - std::abs(i - centre)});
            sum += taps.back().weight;
        }
        for (Tap& tap : taps) {
            tap.weight /= sum;
        }
    }
    return all;
}

Plane resampleRows(const Plane& plane, const LineTaps& taps, float fill) {
    const std::vector padding(plane.width, fill);
    Plane result = Plane::filled(static_cast<int>(taps.size()), plane.width, 0);
    for (int y = 0; y < result.height; ++y) {
        const std::span sums = result.row(y);
        for (const Tap& tap : taps[y]) {
            const std::span values = tap.index < 0 ? std::span(padding) : plane.row(tap.index);
            const auto weight = static_cast<float>(tap.weight);
            for (std::size_t x = 0; x < sums.size(); ++x) {
                sums[x] += weight * values[x];
            }
        }
    }
    return result;
}

std::vector<AxisMap> mapsNear(const AxisEstimate& estimate, const Resampling& how, bool withUnusual) {
    MapFinder finder(estimate, how);
    std::vector<std::array<int, 2>> shifts{{0, 0}};
    if (withUnusual) {
        shifts.insert(shifts.end(), {{1, 0}, {-1, 0}, {0, 1}, {0, -1}});
        finder.addCropsOnBothSides({estimate.source, estimate.dump});
        finder.keepNearest(48);
    }
    for (const auto& [before, after] : shifts) {
        AxisMap map{estimate.source, estimate.dump, 0, 1, estimate.dump, 0, before, after};
        const int most = before == 0 && after == 0 ? 5 : 2;
        finder.addCropsLast(map);
        finder.keepNearest(most);
        finder.addCropsFirst(map);
        finder.keepNearest(most);
        // A shift after the padding blends one line of that with the picture.
        for (int blended = 0; blended <= std::abs(after) && estimate.shown.width() < estimate.dump;
             ++blended) {
            map.resized = nearestInt(estimate.shown.width()) - blended;
            map.offset = -nearestInt(estimate.shown.low) - (after > 0 ? blended : 0);
            finder.addCropsFirst(map);
            finder.keepNearest(most);
        }
    }
    return finder.maps();
}

std::vector<AxisMap> doubleCropsLike(const AxisMap& map, const Resampling& how) {
    const Interval span{centreOf(map, how, -0.5), centreOf(map, how, map.dump - 0.5)};
    MapFinder finder({map.source, map.dump, span, {0, 1.0 * map.dump}}, how);
    finder.addCropsOnBothSides({map.source, map.dump});
    finder.keepNearest(12);
    return finder.maps();
}

}  // namespace tl
