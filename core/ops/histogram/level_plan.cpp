#include "core/ops/histogram/level_plan.h"

#include <fmt/core.h>

#include "core/ops/common/border.h"
#include "core/ops/common/kernel_sources.h"
#include "kernels/host/histograms.h"

namespace tl {

LevelPlan::LevelPlan(const LevelComputation& step, const Schedule& schedule, const Tile& in, const Tile& out)
    : step_(&step), schedule_(&schedule), in_(&in), out_(&out) {}

ProgramSource LevelPlan::source() const {
    const std::int64_t step = in_->desc().strides().w;
    return orderKeySource(step_->input(), step_->output())
        .define("COLORS", step_->input().colorChannels())
        .define("STEP", step <= 4 && step == out_->desc().strides().w ? step : 0)
        .define("GROUP", schedule_->group[0])
        .include("histogram/levels.cl");
}

std::int32_t LevelPlan::partsOf(int cells, int rows) const {
    const std::int64_t groups = schedule_->group[0] == 1 ? 32 : 1024;
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(groups / (cells * planes()), 1, rows));
}

std::size_t LevelPlan::addBuffer(std::int64_t bytesPerPlane) {
    plan_.scratchBytes.push_back(planes() * bytesPerPlane);
    return plan_.scratchBytes.size() - 1;
}

std::size_t LevelPlan::findScales() {
    const std::size_t scales = addBuffer(sizeof(LevelScale));
    const DType type = step_->input().dtype;
    if (!isFloat(type)) {
        return scales;
    }
    const std::size_t spans = addBuffer(2 * sizeof(std::uint32_t));
    const std::int32_t parts = partsOf(1, step_->wholePlane().size.y);
    plan_.launches.push_back(
        {.source = source().define("BINNING", 0).define("LOCAL_BINS", 0).include("histogram/count.cl").text(),
         .kernel = "find_span",
         .arguments = {KernelArgument::input(), KernelArgument::scratch(spans), KernelArgument::tile(*in_),
                       KernelArgument::value(parts)},
         .items = {std::int64_t{parts} * schedule_->group[0], 1, planes()},
         .group = schedule_->group,
         .cleared = spans});
    const auto count = static_cast<int>(planes());
    const int bits = 8 * sizeOf(type);
    thenOnHost({{spans},
                scales,
                [=](const HostInputs& from, std::span<std::byte> to) {
                    find_scales(viewAs<std::uint32_t>(from[0]).data(), count, bits, viewAs<float>(to).data());
                    return std::string();
                },
                fmt::format("find_scales(from[0], {}, {}, to)", count, bits)});
    return scales;
}

std::size_t LevelPlan::count(Binning binning, const Cells& cells, std::size_t settings) {
    const Pair step = cells.overlap ? Pair() : cells.size;
    const Pair plane = step_->wholePlane().size;
    std::vector<std::int32_t> mirrored;
    const auto mirror = [&](int size, int end) {
        for (int i = size; i <= std::max(size, end); ++i) {
            mirrored.push_back(static_cast<std::int32_t>(borderIndex(Border::Reflect101, i, size)));
        }
        return KernelArgument::count(std::ssize(mirrored));
    };
    const KernelArgument mirroredRows = mirror(plane.y, step.y * cells.count.y);
    mirror(plane.x, step.x * cells.count.x);
    const std::int32_t parts = partsOf(cells.total(), cells.size.y);
    const std::array grid{cells.size.y, cells.size.x, step.y, step.x, cells.count.x, cells.total(), parts};
    const std::size_t counts =
        addBuffer(std::int64_t{cells.total()} * step_->levelCount() * std::int64_t{sizeof(std::uint32_t)});
    plan_.launches.push_back(
        {.source = source()
                       .define("BINNING", static_cast<int>(binning))
                       .define("LOCAL_BINS", schedule_->variant == kLocalBins ? 1 : 0)
                       .include("histogram/count.cl")
                       .text(),
         .kernel = "count",
         .arguments = {KernelArgument::input(), KernelArgument::scratch(counts), KernelArgument::tile(*in_),
                       KernelArgument::value(grid), KernelArgument::constants(mirrored), mirroredRows,
                       KernelArgument::scratch(settings)},
         .items = {std::int64_t{parts} * schedule_->group[0], cells.total(), planes()},
         .group = schedule_->group,
         .cleared = counts});
    return counts;
}

std::size_t LevelPlan::makeClaheTables(std::size_t counts, int cells, std::uint32_t most, std::uint32_t area,
                                       float scale) {
    const std::size_t tables = addBuffer(std::int64_t{2} * cells * step_->levelCount());
    plan_.launches.push_back(
        {source().include("histogram/clahe.cl").text(),
         "clahe_tables",
         {KernelArgument::scratch(counts), KernelArgument::scratch(tables), KernelArgument::value(most),
          KernelArgument::value(area), KernelArgument::value(scale)},
         {schedule_->group[0], cells * planes(), 1},
         schedule_->group});
    return tables;
}

DevicePlan LevelPlan::map(Mapping mapping, std::size_t scales, std::size_t found, bool inverts,
                          const std::vector<Between>& rows, const std::vector<Between>& columns) {
    const int segment = schedule_->group[0] * schedule_->item[0];
    Launch launch = rowLaunch(source()
                                  .define("MAPPING", static_cast<int>(mapping))
                                  .define("INVERTS", inverts ? 1 : 0)
                                  .define("SEGMENT", segment)
                                  .include("histogram/map.cl"),
                              "map_levels", *schedule_, *in_, *out_,
                              {KernelArgument::scratch(scales), KernelArgument::scratch(found),
                               KernelArgument::count(plan_.scratchBytes[found] / planes() / 4),
                               KernelArgument::constants(rows), KernelArgument::constants(columns)});
    launch.items[0] = divideUp(out_->region.size.w, segment) * schedule_->group[0];
    launch.stridesAcross = false;
    plan_.launches.push_back(std::move(launch));
    return std::move(plan_);
}

DevicePlan LevelPlan::thresholdAtLocalMean(int radius, float offset, bool inverts) {
    const bool isAlone = schedule_->group[0] == 1;
    const int run = isAlone ? 4096 : 16;
    const int each = isAlone ? 1024 : 1;
    const int rowsEach = isAlone ? 256 : 32;
    const Dims& size = in_->region.size;
    const KernelArgument scales = KernelArgument::scratch(findScales());
    const KernelArgument sums =
        KernelArgument::scratch(addBuffer(size.h * size.w * std::int64_t{sizeof(std::uint32_t)}));
    const std::string text = source()
                                 .define("INVERTS", inverts ? 1 : 0)
                                 .define("RUN", run)
                                 .define("EACH", each)
                                 .include("histogram/local_mean.cl")
                                 .text();
    plan_.launches.push_back(
        {text,
         "sum_across",
         {KernelArgument::input(), sums, KernelArgument::tile(*in_), scales, KernelArgument::value(radius)},
         {divideUp(size.w, run), size.h, planes()},
         schedule_->group});
    plan_.launches.push_back(
        {text,
         "threshold_down",
         {KernelArgument::input(), KernelArgument::output(), KernelArgument::tile(*in_),
          KernelArgument::tile(*out_), scales, sums, KernelArgument::value(radius),
          KernelArgument::value(rowsEach), KernelArgument::value(offset)},
         {divideUp(size.w, each), divideUp(out_->region.size.h, rowsEach), size.n * size.c},
         schedule_->group});
    return std::move(plan_);
}

}  // namespace tl
