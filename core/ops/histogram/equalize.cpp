#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "core/ops/histogram/level_plan.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kTiles{.key = "tiles",
                       .label = "Tiles",
                       .help = "How many tiles down and across get a histogram of their own, as in CLAHE.",
                       .kind = ParameterKind::Pair,
                       .derive =
                           [](const Arguments& args) {
                               return args.values().contains("clip") ? pairValue(8, 8) : pairValue(1, 1);
                           },
                       .whenAbsent = "1, or 8 where clip is given",
                       .isWhole = true,
                       .limits = {1, 256},
                       .slider = Interval{1, 3}};
const Parameter kClip{.key = "clip",
                      .label = "Clip",
                      .help =
                          "The most that a level may count, in multiples of the mean, which limits the "
                          "contrast. 0 is no limit.",
                      .derive = [](const Arguments& args) -> Value {
                          return args.pair(kTiles).y * args.pair(kTiles).x > 1 ? 2.0 : 0.0;
                      },
                      .whenAbsent = "2, or 0 for one tile",
                      .limits = {0, 65536},
                      .slider = Interval{0, 10}};

using LevelTable = std::span<std::uint16_t>;

/// Each level becomes `scale` times the count up to it, and at most `last`.
void accumulate(Counts counts, float scale, long last, LevelTable table) {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        sum += counts[i];
        table[i] = static_cast<std::uint16_t>(std::min(std::lrint(static_cast<float>(sum) * scale), last));
    }
}

/// As equalizeHist: the lowest level that occurs becomes black, and a flat picture stays as it is.
void equalizeWhole(Counts counts, LevelTable table) {
    const auto first =
        std::ranges::find_if(counts, [](std::uint32_t count) { return count > 0; }) - counts.begin();
    const std::size_t next = std::min<std::size_t>(first + 1, counts.size());
    const std::uint32_t others =
        std::reduce(counts.begin() + static_cast<std::ptrdiff_t>(next), counts.end());
    if (others == 0) {
        std::iota(table.begin(), table.end(), 0);
        return;
    }
    std::ranges::fill(table.first(next), 0);
    accumulate(counts.subspan(next), static_cast<float>(counts.size() - 1) / static_cast<float>(others),
               static_cast<long>(counts.size() - 1), table.subspan(next));
}

/// As OpenCV's CLAHE: what is clipped is shared by all levels, and its remainder by some at even steps.
void equalizeTile(Counts given, double clip, LevelTable table) {
    std::vector<std::uint32_t> counts(given.begin(), given.end());
    const auto levels = static_cast<std::uint32_t>(counts.size());
    const std::uint32_t total = std::reduce(counts.begin(), counts.end());
    if (clip > 0) {
        const auto most = static_cast<std::uint32_t>(std::clamp(clip * total / levels, 1.0, 0x1p31));
        std::ranges::transform(counts, counts.begin(),
                               [=](std::uint32_t count) { return std::min(count, most); });
        const std::uint32_t excess = total - std::reduce(counts.begin(), counts.end());
        std::ranges::transform(counts, counts.begin(),
                               [=](std::uint32_t count) { return count + excess / levels; });
        for (std::size_t i = 0; i < excess % levels; ++i) {
            ++counts[i * (levels / (excess % levels))];
        }
    }
    accumulate(counts, static_cast<float>(levels - 1) / static_cast<float>(std::max(total, 1U)), levels - 1,
               table);
}

class Equalization final : public LevelComputation {
public:
    Equalization(const TensorDesc& input, Pair tiles, double clip)
        : LevelComputation(input), cells_(wholePlane()), clip_(clip) {
        // OpenCV pads both axes once either does not divide.
        const int padding = cells_.size.y % tiles.y == 0 && cells_.size.x % tiles.x == 0 ? 0 : 1;
        cells_ = {{cells_.size.y / tiles.y + padding, cells_.size.x / tiles.x + padding}, tiles};
        constexpr std::int64_t kMostEntries = 1 << 26;
        if (std::int64_t{cells_.total()} * levelCount() > kMostEntries) {
            throw UserError(
                fmt::format("{} takes at most {} tiles", nameOf(input.dtype), kMostEntries / levelCount()));
        }
    }

    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return bytesFor(in, cells_.total());
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        LevelPlan plan(*this, schedule, in, out);
        const std::size_t scales = plan.findScales();
        const std::size_t counts = plan.count(Binning::Level, cells_, scales);
        const std::size_t tables = plan.addBuffer(std::int64_t{2} * cells_.total() * levelCount());
        plan.thenOnHost(
            {{counts}, tables, [maker = tableMaker()](const HostInputs& from, std::span<std::byte> to) {
                 maker(viewAs<std::uint32_t>(from[0]), viewAs<std::uint16_t>(to));
                 return std::string();
             }});
        if (isGlobal()) {
            return plan.map(Mapping::Equalize, scales, tables);
        }
        std::vector<Between> rows(input().size.h);
        std::vector<Between> columns(input().size.w);
        std::ranges::generate(rows, [this, y = 0]() mutable { return rowBetween(y++); });
        std::ranges::generate(columns, [this, x = 0]() mutable { return columnBetween(x++); });
        return plan.map(Mapping::Clahe, scales, tables, false, rows, columns);
    }

private:
    struct PlaneTables {
        LevelScale scale;
        std::vector<std::uint16_t> levels;
    };

    bool isGlobal() const { return cells_.total() == 1 && clip_ == 0; }

    /// From any number of histograms to as many tables. A compiled plan keeps it, so it holds no `this`.
    std::function<void(Counts, LevelTable)> tableMaker() const {
        return [levels = static_cast<std::size_t>(levelCount()), isGlobal = isGlobal(), clip = clip_](
                   Counts counts, LevelTable tables) {
            // Starting a thread takes longer than a few small tables.
            const std::size_t run = std::max<std::size_t>(levels, 1U << 17U);
            parallelFor(
                divideUp(std::ssize(counts), static_cast<std::int64_t>(run)), [&](std::int64_t index) {
                    for (std::size_t at = index * run; at < std::min(counts.size(), (index + 1) * run);
                         at += levels) {
                        isGlobal ? equalizeWhole(counts.subspan(at, levels), tables.subspan(at, levels))
                                 : equalizeTile(counts.subspan(at, levels), clip, tables.subspan(at, levels));
                    }
                });
        };
    }

    static Between between(std::int64_t place, int size, int count, int entries) {
        const float position = static_cast<float>(place) * (1.0F / static_cast<float>(size)) - 0.5F;
        const auto cell = static_cast<int>(std::floor(position));
        return {std::clamp(cell, 0, count - 1) * entries, std::min(cell + 1, count - 1) * entries,
                position - static_cast<float>(cell)};
    }
    Between rowBetween(std::int64_t y) const {
        return between(y, cells_.size.y, cells_.count.y, cells_.count.x * levelCount());
    }
    Between columnBetween(std::int64_t x) const {
        return between(x, cells_.size.x, cells_.count.x, levelCount());
    }

    double mapped(const TileReader& in, const Dims& at) const override {
        const auto plane = ofPlane(in, at, [&] {
            PlaneTables made{scaleOf(in, at), std::vector<std::uint16_t>(
                                                  static_cast<std::size_t>(cells_.total()) * levelCount())};
            tableMaker()(countLevels(in, at, made.scale, cells_), made.levels);
            return made;
        });
        const auto entry = [&, level = levelOf(in(at), plane->scale)](int table) {
            return static_cast<float>(plane->levels[table + level]);
        };
        if (isGlobal()) {
            return valueAtLevel(entry(0));
        }
        const Between down = rowBetween(at.h);
        const Between across = columnBetween(at.w);
        const auto along = [&](int row) {
            return entry(row + across.first) * (1 - across.share) + entry(row + across.second) * across.share;
        };
        return valueAtLevel(along(down.first) * (1 - down.share) + along(down.second) * down.share);
    }

    Cells cells_;
    double clip_;
};

}  // namespace

const Operation& operations::equalize() {
    static const Operation operation{
        .name = "equalize",
        .title = "Equalize",
        .help = "Spreads each channel's values evenly, over the whole picture or tile by tile.",
        .keywords = "histogram equalization equalise clahe contrast adaptive",
        .parameters = {&kTiles, &kClip},
        .presets = {{"global", "One histogram for the whole picture.", {}},
                    {"clahe",
                     "8×8 tiles, with the contrast limited.",
                     {{"tiles", pairValue(8, 8)}, {"clip", 2.0}}}},
        .recipes = {{"Local contrast (CLAHE)",
                     "Bring out detail in dark and bright parts alike.",
                     {{"tiles", pairValue(8, 8)}, {"clip", 2.0}}}},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Equalization>(args.input(), args.pair(kTiles), args.number(kClip));
        }};
    return operation;
}

}  // namespace tl
