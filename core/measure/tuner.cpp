#include "core/measure/tuner.h"

#include <cmath>
#include <random>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/compare/difference.h"
#include "core/compare/tolerance.h"
#include "core/devices/common/stop.h"
#include "core/measure/benchmark.h"
#include "core/measure/device_nodes.h"
#include "core/ops/computation.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"

namespace tl {
namespace {

constexpr int kRepeats = 5;

class Search {
public:
    Search(Device& device, int total, TuningProgress progress, std::stop_token stop)
        : device_(&device), total_(total), progress_(std::move(progress)), stop_(std::move(stop)) {}

    /// Returns the stage's output.
    SharedDeviceTensor tuneStage(const Stage& stage, const DeviceInputs& inputs) {
        const std::vector<Schedule> candidates = device_->candidates(*stage.computation);
        if (candidates.empty()) {
            return device_->run(Job::whole(stage), inputs, stop_).output;
        }
        TunedNode& result = results.emplace_back(
            TunedNode{fmt::format("{} on {}", stage.label(), inputs.front()->desc().text())});
        Job job = Job::whole(stage);
        // What the step gives today, with the first schedule that works, is what the others must give.
        SharedDeviceTensor output = device_->run(job, inputs, stop_).output;
        const Tensor expected = device_->valuesOf(*output);
        // Each of the two may be as far from the reference as one is allowed.
        const Tolerance tolerance = stepTolerance(stage.computation, device_->valuesOf(inputs), 2);

        double best = HUGE_VAL;
        for (const Schedule& candidate : candidates) {
            progress_(done_++, total_, result.label);
            job.schedule = candidate;
            result.trials.push_back(attempt(job, inputs, expected, tolerance, best));
            // The default gives way only to a gain that is more than noise.
            const double score = result.trials.back().ms * (std::isinf(best) ? 0.98 : 1);
            if (result.trials.back().flaw.empty() && score < best) {
                best = score;
                result.winner = result.trials.size() - 1;
            }
        }
        if (std::isfinite(best)) {
            device_->prefer(stage, candidates[result.winner]);
        }
        return output;
    }

    std::vector<TunedNode> results;

private:
    Trial attempt(Job job, const DeviceInputs& inputs, const Tensor& expected, const Tolerance& tolerance,
                  double best) const {
        constexpr double kHopeless = 4;
        Trial trial{job.schedule->name()};
        throwIfStopped(stop_);
        try {
            job.poisonsOutput = true;
            const Execution checked = device_->run(job, inputs, stop_);
            if (const Difference found = difference(device_->valuesOf(*checked.output), expected, tolerance);
                found.beyondTolerance > 0) {
                trial.flaw = fmt::format("{} values are wrong", found.beyondTolerance);
            }
            job.poisonsOutput = false;
            trial.ms = checked.kernelMs > kHopeless * best + 1
                           ? checked.kernelMs
                           : Timing::of(measure(*device_, job, inputs, kRepeats, stop_).samples).median;
        } catch (const DeviceError& error) {
            trial.flaw = error.what();
        }
        return trial;
    }

    Device* device_;
    int done_ = 0;
    int total_;
    TuningProgress progress_;
    std::stop_token stop_;
};

}  // namespace

std::vector<TunedNode> tune(Device& device, const Tensor& input, const Chain& nested,
                            const TuningProgress& progress, const std::stop_token& stop) {
    if (!device.info().isOpenCl()) {
        throw UserError(
            fmt::format("{} has no schedules to tune; choose an OpenCL device", device.info().name));
    }
    const auto [chain, wanted] = FlatChain::of(nested);
    const std::vector<Stage> fused = stagesOf(chain, fusionFor(device.info()), false, wanted);
    std::size_t total = 0;
    for (const Stage& stage : fused) {
        total += stage.steps.size() > 1 ? device.candidates(*stage.computation).size() : 0;
        for (const ChainStep* step : stage.steps) {
            total += device.candidates(*step->computation).size();
        }
    }
    Search search(device, static_cast<int>(total), progress, stop);
    DeviceNodes nodes(device, input, chain);
    for (const Stage& stage : fused) {
        if (stage.steps.size() > 1) {
            search.tuneStage(stage, nodes.inputsOf(stage));
        }
        for (const ChainStep* step : stage.steps) {
            nodes.add(step->number, search.tuneStage(Stage::of(*step), nodes.inputsOf(Stage::of(*step))));
        }
        nodes.keepForStepsAfter(stage.output());
    }
    return search.results;
}

std::vector<TuningTask> usualTuningTasks() {
    const TensorDesc desc = TensorDesc::fromShape(DType::U8, Layout::parse("hwc"), {2160, 3840, 3});
    Bytes bytes(desc.byteCount());
    std::ranges::generate(bytes.span(), [random = std::minstd_rand()]() mutable {
        return static_cast<std::byte>(random() >> 8U);
    });
    const Tensor picture(desc, std::move(bytes));

    std::vector<TuningTask> tasks;
    AssetStore assets;
    for (const auto& texts : std::vector<std::vector<const char*>>{
             {"filter", "gaussian_blur sigma=2"},
             {"lut curve=gamma", "normalize preset=imagenet", "space_to_batch", "conv2d"}}) {
        Pipeline pipeline;
        std::ranges::transform(texts, std::back_inserter(pipeline.steps), parseStep);
        tasks.push_back({picture, Chain::prepare(pipeline, desc, assets)});
    }
    return tasks;
}

}  // namespace tl
