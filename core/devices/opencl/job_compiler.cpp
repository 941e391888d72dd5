#include "core/devices/opencl/job_compiler.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/devices/common/job.h"
#include "core/devices/opencl/launcher.h"
#include "core/devices/scheduling/schedule_check.h"
#include "core/devices/scheduling/schedule_order.h"

namespace tl::opencl {

std::vector<Schedule> JobCompiler::orderFor(const Stage& stage) const {
    std::vector<Schedule> order = schedulesToTry(*stage.computation, *traits_);
    // A winner may have been found for a step with other values, so it counts only if it is on offer.
    const std::string winner = tuning_->winnerFor(stage);
    const std::vector<Schedule> offered =
        winner.empty() ? std::vector<Schedule>() : device_->candidates(*stage.computation);
    if (const auto found = std::ranges::find(offered, winner, &Schedule::name); found != offered.end()) {
        std::erase(order, *found);
        order.insert(order.begin(), *found);
    }
    return order;
}

CompiledJob JobCompiler::compile(const Job& job, std::vector<std::string> passedOver,
                                 const std::stop_token& stop) {
    const std::vector<Schedule> order = job.schedule ? std::vector{*job.schedule} : orderFor(job.stage);
    while (passedOver.size() < order.size()) {
        Schedule schedule = order[passedOver.size()];
        schedule.countsFaults = job.countsFaults;
        try {
            return {schedule.name(), compileWith(job, schedule, stop), passedOver};
        } catch (const UnfitKernel& error) {
            passedOver.push_back(fmt::format("{}: {}", schedule.name(), error.what()));
        }
    }
    throw UnfitKernel((job.schedule ? "" : "no schedule works; the first was ") + passedOver.front());
}

CompiledPlan JobCompiler::compileWith(const Job& job, const Schedule& schedule, const std::stop_token& stop) {
    if (!job.schedule && tuning_->isRejected(job.stage, schedule)) {
        throw UnfitKernel("it failed the self-test on this device and driver");
    }
    DevicePlan plan = job.stage.computation->plan(schedule, job.inputs.front(), job.output);
    requireShortLoops(job, plan);
    const double slowMs = pessimisticMs(*job.stage.computation, job.output, *traits_);
    // Persistent groups share the tiles among themselves, and only GPUs without a display have them.
    const bool isCut = needsPieces(slowMs, *traits_) && schedule.persistentGroups == 0;
    for (Launch& launch : plan.launches) {
        launch.source.insert(0, isCut ? "#define IN_PIECES\n" : "");
    }
    CompiledPlan compiled = launcher_->compiler().compile(plan);
    for (std::size_t i = 0; isCut && i < plan.launches.size(); ++i) {
        const Launch& launch = plan.launches[i];
        compiled.launches[i].cutter = std::make_shared<PieceCutter>(
            std::array{divideUp(launch.items[0], launch.group[0]), divideUp(launch.items[1], launch.group[1]),
                       launch.items[2]},
            !launch.stridesAcross, traits_->computeUnits * (traits_->isCpu ? 1 : 4), slowMs);
    }
    if (!job.schedule && quirks_->isUnproven && job.stage.computation->hasReference()) {
        requirePassedCheck(job, schedule, plan, stop);
    }
    return compiled;
}

void JobCompiler::requireShortLoops(const Job& job, const DevicePlan& plan) const {
    if (quirks_->loopLimit == 0) {
        return;
    }
    std::int64_t items = 1;
    for (const Launch& launch : plan.launches) {
        if (!launch.onlyConverts) {
            items = std::max(items, launch.items[0] * launch.items[1] * launch.items[2]);
        }
    }
    // A round that does no arithmetic moves at least one element.
    const Computation& computation = *job.stage.computation;
    const double share = static_cast<double>(job.output.region.size.product()) /
                         static_cast<double>(computation.output().elementCount());
    const auto elements =
        static_cast<double>(computation.input().elementCount() + computation.output().elementCount());
    const double rounds =
        share * std::max(computation.flops() / plan.flopsPerRound, elements) / static_cast<double>(items);
    if (rounds > static_cast<double>(quirks_->loopLimit)) {
        throw UnfitKernel(
            fmt::format("a work-item could loop {:.0f} times, and the driver ends its loops after {}", rounds,
                        quirks_->loopLimit));
    }
}

void JobCompiler::requirePassedCheck(Job job, const Schedule& schedule, const DevicePlan& plan,
                                     const std::stop_token& stop) {
    Digest question = Digest().then(schedule.name());
    for (const Launch& launch : plan.launches) {
        question = question.then(launch.source).then(launch.kernel);
    }
    ProgramCache& programs = launcher_->programs();
    if (!programs.recall(question)) {
        job.schedule = schedule;
        programs.remember(question, passesCheck(*device_, job, stop));
    }
    if (!programs.recall(question).value()) {
        throw UnfitKernel("it gave wrong values when it was first checked on this device and driver");
    }
}

}  // namespace tl::opencl
