#include "core/ops/statistics/reduction_pass.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "core/ops/device_plan.h"

namespace tl {
namespace {

constexpr std::int64_t kLanes = 8;
/// Fewer work-items leave fewer partial results to merge, but a large GPU needs about this many.
constexpr std::int64_t kEnoughItems = 1 << 18;

/// What all the passes of one step have in common.
struct Reduction {
    ReductionKind kind = ReductionKind::Sum;
    DType source = DType::U8;
    /// How many values become one.
    std::int64_t total = 1;

    /// As in reduce_kinds.cl.
    std::string_view family() const {
        if (kind == ReductionKind::Sum || kind == ReductionKind::Mean) {
            return isFloat(source) ? "FLOAT_SUM" : "INTEGER_SUM";
        }
        return kind == ReductionKind::Std ? "DEVIATION" : "EXTREME";
    }

    std::int64_t words() const {
        if (kind == ReductionKind::Std) {
            return 4;
        }
        const bool isWideSum =
            family() == "INTEGER_SUM" && limitsOf(source).magnitude() * static_cast<double>(total) > 0x1p24;
        return isWideSum || family() == "FLOAT_SUM" || kind == ReductionKind::ArgMax ? 2 : 1;
    }
};

/// As in reduce_kinds.cl.
struct Pass {
    std::int64_t outer = 1;
    std::int64_t length = 1;
    std::int64_t inner = 1;
    std::int64_t depth = 1;
    std::int64_t firstRow = 0;
    std::int64_t indexStep = 0;
    std::int64_t total = 1;
    float scale = 1;
    float unused = 0;
};

/// The three kernels of reduce.cl.
enum class Way { Columns, Pixels, Runs };

Way wayOf(const Pass& pass, bool isFirst) {
    constexpr std::int64_t kMostInterleaved = 16;
    if (isFirst && pass.inner == 1 && pass.length <= kMostInterleaved) {
        return Way::Pixels;
    }
    return pass.inner <= 4 && pass.length > kMostInterleaved ? Way::Runs : Way::Columns;
}

std::int64_t depthOf(const Pass& pass, Way way) {
    if (way == Way::Runs) {
        return pass.inner == 1 ? 1 << 16 : 1 << 15;
    }
    const std::int64_t vectors = pass.outer * pass.length * divideUp(pass.inner, kLanes);
    return std::clamp<std::int64_t>(vectors / kEnoughItems, 64, 1024);
}

TensorDesc tableOf(DType type, std::int64_t outer, std::int64_t rows, std::int64_t inner,
                   std::int64_t words) {
    return TensorDesc::fromShape(type, Layout::parse("nhwc"), {outer, rows, inner, words});
}

/// Its tensors have [outer, length, inner] as n, h and w, and the words of a partial result as channels.
class ReductionPass final : public Computation {
public:
    ReductionPass(const Reduction& reduction, const Pass& pass, bool isFirst, bool isLast)
        : Computation(
              tableOf(isFirst ? reduction.source : DType::U32, pass.outer, pass.length, pass.inner,
                      isFirst ? 1 : reduction.words()),
              tableOf(isLast ? resultTypeOf(reduction.kind, reduction.source) : DType::U32, pass.outer,
                      divideUp(pass.length, pass.depth), pass.inner, isLast ? 1 : reduction.words())),
          reduction_(reduction),
          pass_(pass),
          isFirst_(isFirst),
          isLast_(isLast) {}

    Splitting splitting() const override {
        return wayOf(pass_, isFirst_) == Way::Columns ? Splitting::Boxes : Splitting::Bands;
    }

    double reference(const TileReader& /*in*/, const Dims& /*at*/) const override {
        throw std::logic_error("only a whole reduction has a reference");
    }
    bool hasReference() const override { return false; }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {reductionSchedule(device)};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        Pass pass = pass_;
        pass.outer = in.region.size.n;
        pass.length = in.region.size.h;
        pass.inner = in.region.size.w;
        pass.firstRow = in.region.origin.h;
        const std::int64_t blocks = out.region.size.n * out.region.size.h;
        const int group = schedule.group[0];
        const int vectors = schedule.item[1];

        ProgramSource source = commonSource();
        source.define("GROUP", group).define("VECTORS", vectors);
        std::int64_t items = 0;
        switch (wayOf(pass_, isFirst_)) {
        case Way::Columns:
            source.define("FEW_ROWS", isFirst_ && pass.length <= 16 ? pass.length : 0)
                .define("ALIGNED", pass.inner % kLanes == 0 ? 1 : 0)
                .define("ALIGNED_OUTPUT", "ALIGNED");
            items = blocks * divideUp(pass.inner, kLanes * vectors);
            break;
        case Way::Pixels:
            source.define("PIXELS", pass.length).define("ALIGNED", 1).define("ALIGNED_OUTPUT", 1);
            items = divideUp(pass.outer, kLanes * vectors);
            break;
        case Way::Runs: {
            const std::int64_t team = std::min<std::int64_t>(teamSize(), group);
            const bool isAligned = pass.outer == 1 || pass.length * pass.inner % kLanes == 0;
            source.define("INNER", pass.inner)
                .define("TEAM", team)
                .define("ALIGNED", isAligned ? 1 : 0)
                .define("ALIGNED_OUTPUT", 0);
            items = blocks * team;
        }
        }
        return {{{source.include("statistics/reduce.cl").text(),
                  "reduce",
                  {KernelArgument::input(), KernelArgument::output(), KernelArgument::value(pass)},
                  {items, 1, 1},
                  schedule.group,
                  true}}};
    }

protected:
    Region inputRegion(const Region& outputRegion) const override {
        Region region = Computation::inputRegion(outputRegion);
        region.origin.h *= pass_.depth;
        region.size.h = std::min(region.size.h * pass_.depth, pass_.length - region.origin.h);
        return region;
    }

private:
    /// How many work-items would share a run. It goes by the whole pass, never by a tile.
    std::int64_t teamSize() const {
        constexpr std::int64_t kWarp = 32;
        const std::int64_t turns = std::min(pass_.length, pass_.depth) / kLanes;
        // A pixel of several channels gives a work-item more to read at once.
        const std::int64_t enough =
            pass_.inner == 1 ? 2 * kEnoughItems : kEnoughItems / (sizeOf(input().dtype) == 1 ? 2 : 1);
        const std::int64_t wanted = std::max(kWarp, enough / (output().size.n * output().size.h));
        const std::int64_t most = std::max<std::int64_t>(1, turns / (isFirst_ ? 8 : 1));
        return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::min(wanted, most))));
    }

    ProgramSource commonSource() const {
        const ReductionKind kind = reduction_.kind;
        return ProgramSource(input(), output())
            .define("COLUMNS", wayOf(pass_, isFirst_) == Way::Columns ? 1 : 0)
            .define("KIND", reduction_.family())
            .define("SOURCE", reduction_.source)
            .define("RESULT", resultTypeOf(kind, reduction_.source))
            .define("WORDS", reduction_.words())
            .define("IS_FLOAT", isFloat(reduction_.source) ? 1 : 0)
            .define("IS_MEAN", kind == ReductionKind::Mean ? 1 : 0)
            .define("IS_MINIMUM", kind == ReductionKind::Min ? 1 : 0)
            .define("WANTS_INDEX", kind == ReductionKind::ArgMax ? 1 : 0)
            .define("IS_FIRST", isFirst_ ? 1 : 0)
            .define("IS_LAST", isLast_ ? 1 : 0)
            .include("common/unaligned.cl")
            .include("common/load_vector.cl")
            .include("common/pick.cl")
            .include("statistics/reduce_kinds.cl");
    }

    Reduction reduction_;
    Pass pass_;
    bool isFirst_;
    bool isLast_;
};

/// Each run of reduced axes, innermost first, as the tensor is once the runs inside it are gone.
std::vector<Pass> runsOf(const Shape& shape, const std::vector<bool>& isReduced) {
    std::vector<Pass> runs;
    Pass next{.outer = productOf(shape), .indexStep = 1};
    bool isInRun = false;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] == 1) {
            continue;
        }
        next.outer /= shape[axis];
        if (isReduced[axis] && !isInRun) {
            runs.push_back(next);
        }
        isInRun = isReduced[axis];
        if (isInRun) {
            runs.back().length *= shape[axis];
            runs.back().outer = next.outer;
        }
        (isInRun ? next.indexStep : next.inner) *= shape[axis];
    }
    return runs.empty() ? std::vector{next} : runs;
}

}  // namespace

DType resultTypeOf(ReductionKind kind, DType input) {
    if (kind == ReductionKind::Min || kind == ReductionKind::Max) {
        return input;
    }
    return kind == ReductionKind::ArgMax ? DType::S32 : DType::F32;
}

std::vector<std::shared_ptr<const Computation>> reductionPasses(ReductionKind kind, DType input,
                                                                const Shape& shape,
                                                                const std::vector<bool>& isReduced) {
    const std::vector<Pass> runs = runsOf(shape, isReduced);
    const Reduction reduction{kind, input, runs.back().indexStep * runs.back().length};
    const auto headroom = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(reduction.total)));
    std::vector<std::shared_ptr<const Computation>> passes;
    for (const Pass& run : runs) {
        Pass pass = run;
        pass.total = reduction.total;
        pass.scale = input == DType::F32 ? std::ldexp(1.0F, -headroom) : 1;
        for (bool isDone = false; !isDone;) {
            pass.depth = depthOf(pass, wayOf(pass, passes.empty()));
            isDone = pass.length <= pass.depth;
            passes.push_back(std::make_shared<ReductionPass>(reduction, pass, passes.empty(),
                                                             isDone && &run == &runs.back()));
            // The partial results already have their place along this run in their indices.
            pass.length = divideUp(pass.length, pass.depth);
            pass.indexStep = 0;
        }
    }
    return passes;
}

Schedule reductionSchedule(const DeviceTraits& device) {
    const auto group =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(256, device.maxGroupSize))));
    return device.isCpu ? Schedule{"tree", {1, 1}, {kLanes, 256}} : Schedule{"tree", {group, 1}, {kLanes, 1}};
}

}  // namespace tl
