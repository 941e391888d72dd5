#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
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

/// Each level becomes `scale` times the count up to it.
void accumulate(Counts counts, float scale, LevelTable table) {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        sum += counts[i];
        table[i] = static_cast<std::uint16_t>(std::lrint(static_cast<float>(sum) * scale));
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
               table.subspan(next));
}

/// As in clahe.cl.
void equalizeTile(Counts given, std::uint32_t most, float scale, LevelTable table) {
    std::vector<std::uint32_t> counts(given.size());
    const auto levels = static_cast<std::uint32_t>(counts.size());
    std::ranges::transform(given, counts.begin(), [=](std::uint32_t count) { return std::min(count, most); });
    const std::uint32_t excess =
        std::reduce(given.begin(), given.end()) - std::reduce(counts.begin(), counts.end());
    std::ranges::transform(counts, counts.begin(),
                           [=](std::uint32_t count) { return count + excess / levels; });
    for (std::size_t i = 0; i < excess % levels; ++i) {
        ++counts[i * (levels / (excess % levels))];
    }
    accumulate(counts, scale, table);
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

    /// The tables of many tiles can be more work than the pixels.
    double flops() const override {
        return isGlobal() ? 0
                          : 16.0 * cells_.total() * levelCount() *
                                static_cast<double>(input().size.n * input().colorChannels());
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        LevelPlan plan(*this, schedule, in, out);
        const std::size_t scales = plan.findScales();
        const std::size_t counts = plan.count(binning(), cells_, scales);
        if (isGlobal()) {
            const std::size_t tables = plan.addBuffer(std::int64_t{2} * levelCount());
            plan.thenOnHost({{counts},
                             tables,
                             [size = static_cast<std::size_t>(levelCount())](const HostInputs& from,
                                                                             std::span<std::byte> to) {
                                 const LevelTable all = viewAs<std::uint16_t>(to);
                                 for (std::size_t at = 0; at < all.size(); at += size) {
                                     equalizeWhole(viewAs<std::uint32_t>(from[0]).subspan(at, size),
                                                   all.subspan(at, size));
                                 }
                                 return std::string();
                             }});
            return plan.map(Mapping::Equalize, scales, tables);
        }
        const std::size_t tables =
            plan.makeClaheTables(counts, cells_.total(), mostInBin(), area(), levelsPerCount());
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

    /// All of CLAHE's tiles must count as many values.
    Binning binning() const { return isGlobal() ? Binning::Level : Binning::AnyLevel; }
    std::uint32_t area() const { return cells_.size.y * cells_.size.x; }
    std::uint32_t mostInBin() const {
        return clip_ > 0 ? static_cast<std::uint32_t>(std::clamp(clip_ * area() / levelCount(), 1.0, 0x1p31))
                         : area();
    }
    float levelsPerCount() const { return static_cast<float>(levelCount() - 1) / static_cast<float>(area()); }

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
            const std::vector<std::uint32_t> counts = countLevels(in, at, made.scale, cells_, binning());
            for (std::size_t first = 0; first < counts.size(); first += levelCount()) {
                const Counts own = std::span(counts).subspan(first, levelCount());
                const LevelTable table = std::span(made.levels).subspan(first, levelCount());
                isGlobal() ? equalizeWhole(own, table)
                           : equalizeTile(own, mostInBin(), levelsPerCount(), table);
            }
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
