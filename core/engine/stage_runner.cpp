#include "core/engine/stage_runner.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/engine/faults.h"
#include "core/engine/job_sequence.h"
#include "core/engine/slots.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

/// `wanted`, and what the stages read.
std::set<int> neededBy(std::span<const Stage> stages, std::set<int> wanted) {
    for (const Stage& stage : stages) {
        wanted.insert(stage.inputs.begin(), stage.inputs.end());
    }
    return wanted;
}

/// Only the last stage's tiles cover each element exactly once, as a count needs.
bool wouldMiscount(std::span<const Stage> tree) {
    return std::ranges::any_of(tree.first(tree.size() - 1),
                               [](const Stage& stage) { return mayHaveFaults(*stage.computation); });
}

}  // namespace

StageRunner::StageRunner(Device& device, HostValues values, Options options, std::stop_token stop)
    : device_(&device),
      limits_(memoryLimitsOf(device.info())),
      values_(std::move(values)),
      options_(std::move(options)),
      stop_(std::move(stop)) {}

HostValues StageRunner::run(std::span<const Stage> stages, const std::set<int>& wanted) {
    while (!stages.empty()) {
        stages = stages.subspan(runGroup(stages, wanted));
        const std::set<int> needed = neededBy(stages, wanted);
        std::erase_if(values_, [&](const auto& entry) { return !needed.contains(entry.first); });
    }
    return std::move(values_);
}

std::size_t StageRunner::runGroup(std::span<const Stage> stages, const std::set<int>& wanted) {
    const Stage& first = stages.front();
    if (is<Reinterpretation>(*first.computation)) {
        startTiming(stages.first(1));
        times_.stages.back().schedule = kSharesMemory;
        values_.emplace(first.output(),
                        values_.at(first.inputs.front()).reinterpreted(first.computation->output()));
        return 1;
    }
    const bool hasPasses = device_->info().isOpenCl() && !first.computation->passes().empty();
    for (std::size_t count = hasPasses && options_.tileLimit.isSet() ? 0 : stages.size(); count > 0;
         --count) {
        const std::span group = stages.first(count);
        const std::set<int> kept = neededBy(stages.subspan(count), wanted);
        if (!options_.tileLimit.isSet() && fitsWhole(group, kept, limits_)) {
            runWhole(group, kept);
            return count;
        }
        if (!isTree(group, kept) || (options_.countsFaults && wouldMiscount(group))) {
            continue;
        }
        if (const std::optional<std::vector<Region>> tiles = tilesOf(group, limits_, options_.tileLimit)) {
            runInTiles(group, *tiles);
            return count;
        }
    }
    if (!hasPasses) {
        throw DeviceError(whyNoTile(first, limits_));
    }
    runInPasses(first);
    return 1;
}

void StageRunner::runWhole(std::span<const Stage> stages, const std::set<int>& kept) {
    startTiming(stages);
    const std::vector<Execution> executions = runJobs(wholeJobsOf(stages, kept, limits_), kept);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        if (kept.contains(stages[i].output())) {
            values_.emplace(stages[i].output(), download(*executions[i].output));
        }
    }
}

void StageRunner::runInTiles(std::span<const Stage> tree, const std::vector<Region>& tiles) {
    startTiming(tree);
    times_.tiles = std::max(times_.tiles, std::ssize(tiles));
    const TensorDesc& output = tree.back().computation->output();
    Bytes joined(output.byteCount());
    for (const Region& region : tiles) {
        const Tensor tile = download(*runJobs(jobsFor(tree, region).value(), {}).back().output);
        copyRegion(tile, tile.desc().whole(), output, joined.data(), region.origin);
    }
    values_.emplace(tree.back().output(), Tensor(output, std::move(joined)));
}

void StageRunner::runInPasses(const Stage& stage) {
    startTiming({&stage, 1});
    StageTime& time = times_.stages.back();
    const Tensor& input = values_.at(stage.inputs.front());
    Tensor current = input;
    ChainStep pass = *stage.steps.front();
    for (const std::shared_ptr<const Computation>& computation : stage.computation->passes()) {
        // The device keeps plans under the digest, so each pass needs one of its own.
        pass.digest = pass.digest.then(stage.computation->input().text());
        pass.computation = computation;
        StageRunner runner(*device_, {{pass.inputs.front(), current.reinterpreted(computation->input())}},
                           {options_.tileLimit}, stop_);
        current = runner.run(std::array{Stage::of(pass)}, {pass.number}).at(pass.number);
        const RunTimes& taken = runner.times();
        time.kernelMs += taken.stages.front().kernelMs;
        time.schedule = taken.stages.front().schedule;
        times_.uploadMs += taken.uploadMs;
        times_.compileMs += taken.compileMs;
        times_.downloadMs += taken.downloadMs;
        times_.tiles = std::max(times_.tiles, taken.tiles);
    }
    current = current.reinterpreted(stage.computation->output());
    if (options_.countsFaults) {
        time.faults = {faultsOnHost(*stage.steps.front(), {input}, current)};
    }
    values_.emplace(stage.output(), current);
}

std::vector<Execution> StageRunner::runJobs(std::vector<Job> jobs, const std::set<int>& kept) {
    const auto fetch = [this](int node, const Tile& tile) {
        if (tile.isWhole() && options_.uploaded.contains(node)) {
            return options_.uploaded.at(node);
        }
        const Upload upload = device_->upload(tile.cutFrom(values_.at(node)));
        times_.uploadMs += upload.ms;
        return upload.tensor;
    };
    std::vector<Execution> executions =
        runInSequence(*device_, std::move(jobs), fetch, kept, options_.countsFaults, stop_);
    const std::span stageTimes = std::span(times_.stages).last(executions.size());
    for (std::size_t i = 0; i < executions.size(); ++i) {
        const Execution& execution = executions[i];
        times_.compileMs += execution.compileMs;
        stageTimes[i].kernelMs += execution.kernelMs;
        stageTimes[i].schedule = execution.schedule;
        stageTimes[i].fallback = execution.fallback;
        stageTimes[i].warning = execution.warning;
        stageTimes[i].printed = execution.printed;
        stageTimes[i].finding = stageTimes[i].finding.empty() ? execution.finding : stageTimes[i].finding;
        for (std::size_t step = 0; step < execution.faults.size(); ++step) {
            stageTimes[i].faults[step] += execution.faults[step];
        }
    }
    return executions;
}

Tensor StageRunner::download(const DeviceTensor& tensor) {
    const Download download = device_->read(tensor, tensor.desc().whole());
    times_.downloadMs += download.ms;
    return download.tensor;
}

void StageRunner::startTiming(std::span<const Stage> stages) {
    for (const Stage& stage : stages) {
        StageTime& time = times_.stages.emplace_back();
        time.faults.resize(stage.steps.size());
        std::ranges::transform(stage.steps, std::back_inserter(time.steps), &ChainStep::number);
    }
}

}  // namespace tl
