#include "core/explain/geometry/registration.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/devices/common/stop.h"
#include "core/explain/geometry/window_scan.h"

namespace tl {
namespace {

/// The longest run of rows in which every channel has values. A few missing rows do not end it.
Interval knownRowsOf(const Picture& picture) {
    constexpr int kLongestGap = 3;
    Interval longest{0, 0};
    Interval run{0, -kLongestGap - 1};
    for (int y = 0; y < picture[0].height; ++y) {
        if (std::ranges::all_of(
                picture, [=](const Plane& plane) { return std::ranges::any_of(plane.row(y), isKnown); })) {
            run = {y - run.high > kLongestGap ? y : run.low, y + 1.0};
            longest = run.width() > longest.width() ? run : longest;
        }
    }
    return longest;
}

/// The part of a dump that shows the picture.
class DumpCells {
public:
    explicit DumpCells(Picture dump) : whole_(Plane::filled(dump[0].height, dump[0].width, 0)) {
        const auto knownIn = [](const Plane& plane) { return std::ranges::count_if(plane.values, isKnown); };
        const std::int64_t most = knownIn(std::ranges::max(dump, {}, knownIn));
        std::erase_if(dump, [&](const Plane& plane) { return 2 * knownIn(plane) < most; });
        known_ = {knownRowsOf(dump), knownRowsOf(Orientation{.transposes = true}.of(dump))};
        for (const Plane& plane : dump) {
            channels_.emplace_back(plane);
        }
    }

    int shorterSide() const {
        return static_cast<int>(std::min(known_.rows.width(), known_.columns.width()));
    }
    double aspect() const { return known_.columns.width() / known_.rows.width(); }

    /// As the dump would be without each of the orientations.
    std::vector<Signature> signatures(int grid, Feature feature) const {
        Picture cells;
        for (const SummedArea& channel : channels_) {
            cells.push_back(channel.cellsOf(known_, grid));
        }
        std::vector<Signature> all;
        for (const Orientation& orientation : Orientation::all()) {
            all.emplace_back(orientation.inverse().of(cells), feature);
        }
        return all;
    }

    /// From the window of the known part to that of the whole dump.
    Registration extended(Registration found) const {
        const Orientation undoing = found.orientation.inverse();
        const Window part = undoing.of(known_, whole_);
        const Window all = undoing.of(Window{{0, 1.0 * whole_.height}, {0, 1.0 * whole_.width}}, whole_);
        const auto extend = [](Interval& span, const Interval& inner, const Interval& outer) {
            const double scale = span.width() / inner.width();
            span = {span.low - scale * inner.low, span.high + scale * (outer.high - inner.high)};
        };
        extend(found.window.rows, part.rows, all.rows);
        extend(found.window.columns, part.columns, all.columns);
        return found;
    }

private:
    Plane whole_;
    Window known_;
    std::vector<SummedArea> channels_;
};

/// The whole source, stretched or with a border, and the usual crops of its centre.
std::vector<Registration> usualWindows(double height, double width, double dumpAspect) {
    const auto centred = [=](double h, double w) {
        return Window{{(height - h) / 2, (height + h) / 2}, {(width - w) / 2, (width + w) / 2}};
    };
    std::vector<Registration> all;
    for (const Orientation& orientation : Orientation::all()) {
        const double aspect = orientation.transposes ? 1 / dumpAspect : dumpAspect;
        const auto [inside, around] = std::ranges::minmax({height, width / aspect});
        for (const double share : {1.0, 0.875, 0.75}) {
            all.push_back({orientation, centred(share * height, share * width)});
            all.push_back({orientation, centred(share * inside, share * inside * aspect)});
        }
        all.push_back({orientation, centred(around, around * aspect)});
        all.push_back({orientation, {{0, around}, {0, around * aspect}}});
    }
    return all;
}

class WindowRefiner {
public:
    WindowRefiner(const SummedArea& source, const DumpCells& dump, std::stop_token stop)
        : source_(&source), dump_(&dump), stop_(std::move(stop)) {}

    /// Each finer grid gets fewer windows to move.
    Registration bestOf(std::vector<Registration> windows) const {
        const auto gridOf = [this](int most) {
            return std::clamp(dump_->shorterSide() / 2, kScanGrid, most);
        };
        refine(windows, 400, kScanGrid, Feature::Shapes);
        refine(windows, 40, gridOf(16), Feature::Gradients);
        refine(windows, 5, gridOf(40), Feature::Gradients);
        refine(windows, 1, gridOf(56), Feature::Detail);
        return windows.front();
    }

private:
    static bool isNear(const Registration& a, const Registration& b) {
        const auto near = [](const Interval& one, const Interval& other) {
            return std::abs(one.low - other.low) + std::abs(one.high - other.high) < 0.02 * one.width();
        };
        return a.orientation == b.orientation && near(a.window.rows, b.window.rows) &&
               near(a.window.columns, b.window.columns);
    }

    void refine(std::vector<Registration>& windows, std::size_t most, int grid, Feature feature) const {
        std::vector<Registration> distinct;
        for (const Registration& each : windows) {
            if (distinct.size() < most && std::ranges::none_of(distinct, [&](const Registration& kept) {
                    return isNear(kept, each);
                })) {
                distinct.push_back(each);
            }
        }
        const std::vector<Signature> signatures = dump_->signatures(grid, feature);
        const std::array orientations = Orientation::all();
        parallelFor(std::ssize(distinct), [&](std::int64_t i) {
            throwIfStopped(stop_);
            Registration& each = distinct[i];
            const Signature& own =
                signatures[std::ranges::find(orientations, each.orientation) - orientations.begin()];
            const auto loss = [&] { return -own.likenessTo(source_->cellsOf(each.window, grid)); };
            for (const double step : {0.25, 0.0625}) {
                for (Interval* span : {&each.window.rows, &each.window.columns}) {
                    const double cell = span->width() / grid;
                    each.likeness = -descend(*span, step * cell, step * cell / 2, loss);
                }
            }
        });
        std::ranges::stable_sort(distinct, std::greater(), &Registration::likeness);
        windows = std::move(distinct);
    }

    const SummedArea* source_;
    const DumpCells* dump_;
    std::stop_token stop_;
};

}  // namespace

double descend(Interval& span, double firstStep, double lastStep, const std::function<double()>& loss) {
    constexpr int kMostMoves = 40;
    constexpr std::array<std::array<int, 2>, 6> kMoves{{{1, 1}, {-1, -1}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
    double least = loss();
    double step = firstStep;
    for (int move = 0; move < kMostMoves && step >= lastStep; ++move) {
        const double before = least;
        for (const auto& [low, high] : kMoves) {
            const Interval kept = span;
            span = {kept.low + low * step, kept.high + high * step};
            const double tried = span.width() > 1 ? loss() : HUGE_VAL;
            span = tried < least ? span : kept;
            least = std::min(least, tried);
        }
        step = least < before ? step : step / 2;
    }
    return least;
}

Registration registerDump(const Picture& source, const Picture& dump, bool isThorough,
                          const std::stop_token& stop) {
    const DumpCells cells(dump);
    const int height = source[0].height;
    const int width = source[0].width;
    if (std::min({cells.shorterSide(), height, width}) < kScanGrid) {
        return {};
    }
    const SummedArea gray(mixOf(source, std::vector(source.size() >= 3 ? 3 : 1, 1.0)));
    std::vector<Registration> windows = usualWindows(height, width, cells.aspect());
    if (isThorough) {
        std::vector<Registration> scanned = scanWindows(
            gray, height, width, cells.signatures(kScanGrid, Feature::Shapes), cells.aspect(), stop);
        std::ranges::stable_sort(scanned, std::greater(), &Registration::likeness);
        windows.insert(windows.end(), scanned.begin(), scanned.end());
    }
    return cells.extended(WindowRefiner(gray, cells, stop).bestOf(windows));
}

}  // namespace tl
