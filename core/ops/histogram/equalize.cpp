#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/histogram/level_plan.h"
#include "core/ops/histogram/levels_onnx.h"
#include "core/ops/operation_list.h"
#include "kernels/host/histograms.h"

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
            plan.thenOnHost(
                {{counts},
                 tables,
                 [planes = static_cast<int>(plan.planes()), levels = levelCount()](const HostInputs& from,
                                                                                   std::span<std::byte> to) {
                     equalize_planes(viewAs<std::uint32_t>(from[0]).data(), planes, levels,
                                     viewAs<std::uint16_t>(to).data());
                     return std::string();
                 },
                 fmt::format("equalize_planes(from[0], {}, {}, to)", plan.planes(), levelCount())});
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
                isGlobal() ? equalize_planes(own.data(), 1, levelCount(), table.data())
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

    /// A row for each cell of each plane, with the level that each level becomes.
    OnnxValue tablesInOnnx(const OnnxValue& levels) const {
        const auto mirrored = [&](const OnnxValue& planes, Axis axis, int length) {
            const std::vector<std::int32_t> table =
                borderTable(Border::Reflect101, {0, length}, 1, input().size[axis]);
            return picked(planes, axis, input().size[axis], {table.begin(), table.end()});
        };
        const auto [size, count, overlap] = cells_;
        const OnnxValue cells =
            mirrored(mirrored(levels, Axis::H, size.y * count.y), Axis::W, size.x * count.x)
                .reshaped({-1, size.y, count.x, size.x})
                .transposed({0, 2, 1, 3});
        const OnnxValue counts =
            histogramsInOnnx(*this, cells, input().size.n * input().colorChannels() * cells_.total(), area());
        const OnnxValue level = everyLevel(*this, levels.graph());
        if (isGlobal()) {
            const OnnxValue sums = counts.accumulated(1);
            const OnnxValue lowest = sums.unless(sums < 1, area()).reduced("ReduceMin", {1});
            const OnnxValue others = (-lowest + area()).as(StoredType::F32);
            const OnnxValue table =
                (sums - lowest).max(0).as(StoredType::F32) * (others.like(levelCount() - 1) / others);
            return table.round().unless(others < 1, level.as(StoredType::F32));
        }
        const OnnxValue clipped = counts.min(mostInBin());
        const OnnxValue excess = (counts - clipped).reduced("ReduceSum", {1});
        const OnnxValue rest = excess.modulo(levelCount());
        const OnnxValue stride = (rest.like(levelCount()) / rest.max(1)).floor();
        const OnnxValue added =
            (excess / levelCount()).floor() * (level + 1) + ((level / stride).floor() + 1).min(rest);
        return ((clipped.accumulated(1) + added).as(StoredType::F32) * levelsPerCount()).round();
    }

    OnnxValue mappedInOnnx(const OnnxValue& colors) const override {
        const Dims& size = input().size;
        const OnnxValue levels = levelsInOnnx(*this, colors);
        const OnnxValue tables = tablesInOnnx(levels).reshaped({-1});
        const OnnxValue whole = levels.as(StoredType::S64);
        const std::int64_t perPlane = std::int64_t{cells_.total()} * levelCount();
        const OnnxValue place =
            whole +
            (constantAlong(whole, Axis::C, input().colorChannels(), [=](auto c) { return c * perPlane; }) +
             constantAlong(whole, Axis::N, size.n,
                           [&](auto n) { return n * input().colorChannels() * perPlane; }));
        if (isGlobal()) {
            return valuesAtLevels(*this, tables.gathered(0, place));
        }
        const auto blended = [&](Axis axis, const OnnxValue& start,
                                 const std::function<OnnxValue(const OnnxValue&)>& at) {
            const auto listOf = [&](const OnnxValue& like, auto member) {
                return constantAlong(like, axis, size[axis], [&](auto i) {
                    return (axis == Axis::H ? rowBetween(i) : columnBetween(i)).*member;
                });
            };
            const OnnxValue share = listOf(levels, &Between::share);
            return at(start + listOf(whole, &Between::first)) * (-share + 1) +
                   at(start + listOf(whole, &Between::second)) * share;
        };
        return valuesAtLevels(*this, blended(Axis::H, place, [&](const OnnxValue& row) {
            return blended(Axis::W, row, [&](const OnnxValue& index) { return tables.gathered(0, index); });
        }));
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
