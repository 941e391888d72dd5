#include "core/ops/filters/window.h"

#include "core/ops/common/regions.h"
#include "core/ops/tile.h"

namespace tl {

std::vector<Tile> WindowComputation::partialInputTiles(const Region& outputRegion) const {
    return {tileWithBorder(border_, side_, input(), outputRegion)};
}

std::array<double, WindowComputation::kMostValues> WindowComputation::windowAt(const TileReader& in,
                                                                               const Dims& at) const {
    std::array<double, kMostValues> values{};
    for (int i = 0; i < side_ * side_; ++i) {
        values.at(i) = in({at.n, at.c, borderIndex(border_, at.h + i / side_ - side_ / 2, input().size.h),
                           borderIndex(border_, at.w + i % side_ - side_ / 2, input().size.w)});
    }
    return values;
}

double WindowComputation::reference(const TileReader& in, const Dims& at) const {
    auto values = windowAt(in, at);
    return ofWindow(std::span(values).first(static_cast<std::size_t>(side_) * side_));
}

DevicePlan WindowComputation::plan(const Schedule& schedule, const Tile& in, const Tile& out) const {
    const std::int64_t length = out.desc().strides().h;
    const std::int64_t rows = out.region.size.product() / length;
    ProgramSource source(input(), output());
    includeIn(source.define("SIDE", side_)
                  .define("WIDE", schedule.item[0])
                  .define("IS_FLOAT", isFloat(input().dtype) ? 1 : 0)
                  .includeTally(schedule.countsFaults ? 1 : 0));
    Launch launch = rowLaunch(
        source.include("filters/window.cl"), "window", schedule, in, out,
        {KernelArgument::constants(borderRowTable(border_, side_, in, out)),
         KernelArgument::constants(borderTable(border_, {0, input().size.w}, side_, input().size.w)),
         KernelArgument::count(length), KernelArgument::count(rows)});
    launch.items = {schedule.group[0] == 1 ? 1 : divideUp(length, schedule.item[0]), rows, 1};
    return {{std::move(launch)}};
}

}  // namespace tl
