#include "core/engine/engine.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/devices/job.h"
#include "core/engine/input.h"
#include "core/engine/result_cache.h"
#include "core/tensor/errors.h"

namespace tl {
namespace {

std::int64_t cacheBudgetFor(const DeviceInfo& info) {
    constexpr std::int64_t kGiB = 1 << 30;
    const std::int64_t most = info.type == DeviceType::Gpu ? 4 * kGiB : kGiB;
    return info.memoryBytes > 0 ? std::min(most, info.memoryBytes / 4) : most;
}

void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Cancelled();
    }
}

/// Takes regions.front() of `input` through the stages, and adds to `times`.
Tensor runTile(Device& device, const Tensor& input, const std::vector<Stage>& stages,
               const std::vector<Region>& regions, RunTimes& times, const std::stop_token& stop) {
    auto [current, uploadMs] = device.upload(input.cropped(regions.front()));
    times.uploadMs += uploadMs;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        throwIfStopped(stop);
        const Computation& computation = *stages[i].computation;
        const Job job{stages[i], {computation.input(), regions[i]}, {computation.output(), regions[i + 1]}};
        try {
            const Execution execution = device.run(job, *current, stop);
            current = execution.output;
            times.compileMs += execution.compileMs;
            times.stages[i].kernelMs += execution.kernelMs;
            times.stages[i].schedule = execution.schedule;
            times.stages[i].fallback = execution.fallback;
        } catch (const DeviceError& error) {
            throw DeviceError(
                fmt::format("{} on {}: {}", stages[i].label(), device.info().name, error.what()));
        }
    }
    const Download download = device.read(*current, current->desc().whole());
    times.downloadMs += download.ms;
    return download.tensor;
}

}  // namespace

Fusion fusionFor(const DeviceInfo& device) {
    if (!device.isOpenCl()) {
        return Fusion::Off;
    }
    return device.type == DeviceType::Cpu ? Fusion::PerElement : Fusion::On;
}

Engine::Engine(std::unique_ptr<Device> device)
    : device_(std::move(device)), cache_(std::make_unique<ResultCache>(cacheBudgetFor(device_->info()))) {}

Engine::~Engine() = default;

std::vector<Result> Engine::evaluate(const Source& source, const Chain& chain, const std::stop_token& stop,
                                     const Progress& progress) {
    std::vector<Result> results;
    const auto add = [&](Result result) {
        results.push_back(std::move(result));
        if (progress) {
            progress(results);
        }
    };
    add(cachedOr(source.key, [&] {
        const Upload upload = device_->upload(source.tensor);
        return Result{.tensor = upload.tensor, .ms = upload.ms};
    }));
    for (const ChainStep& step : chain.steps) {
        const Result& input = results.back();
        if (!input.tensor || step.state != StepState::Ready) {
            add(step.state == StepState::Disabled ? Result{input.tensor, input.key} : Result{});
            continue;
        }
        throwIfStopped(stop);
        // The device is this engine's, and its choice of schedule follows from the step and its input.
        add(cachedOr(input.key.then(step.digest), [&] {
            const Execution done = device_->run(Job::whole(Stage::of(step)), *input.tensor, stop);
            return Result{done.output,   {},           done.kernelMs, done.compileMs, false,
                          done.schedule, done.fallback};
        }));
    }
    return results;
}

Result Engine::cachedOr(const Digest& key, const std::function<Result()>& compute) {
    if (std::optional<Result> cached = cache_->find(key)) {
        return std::move(*cached);
    }
    try {
        Result result = compute();
        result.key = key;
        cache_->insert(result);
        return result;
    } catch (const DeviceError& error) {
        return {.deviceError = error.what()};
    } catch (const UserError& error) {
        // The host is out of memory, or the tensor is past what a kernel can index.
        return {.deviceError = error.what()};
    }
}

RunResult Engine::run(const Tensor& input, const Chain& chain, const RunOptions& options,
                      const std::stop_token& stop) {
    const std::vector<Stage> stages = stagesOf(chain, options.fusion.value_or(fusionFor(device_->info())));
    if (stages.empty()) {
        return {input};
    }
    RunTimes times;
    for (const Stage& stage : stages) {
        times.stages.emplace_back();
        std::ranges::transform(stage.steps, std::back_inserter(times.stages.back().steps),
                               &ChainStep::number);
    }

    const TensorDesc output = chain.output();
    const std::vector<Region> bands =
        bandsOf(output, options.tileImages > 0 ? options.tileImages : output.size.n,
                options.tileRows > 0 ? options.tileRows : output.size.h);
    if (bands.size() == 1) {
        std::vector<Region> wholes{input.desc().whole()};
        for (const Stage& stage : stages) {
            wholes.push_back(stage.computation->output().whole());
        }
        Tensor result = runTile(*device_, input, stages, wholes, times, stop);
        return {std::move(result), std::move(times)};
    }
    Bytes joined(output.byteCount());
    for (const Region& band : bands) {
        const Tensor tile = runTile(*device_, input, stages, regionsFor(stages, band), times, stop);
        copyRegion(tile, tile.desc().whole(), output, joined.data(), band.origin);
    }
    return {{output, std::move(joined)}, std::move(times)};
}

double Engine::copyRate() {
    if (!copyRate_) {
        copyRate_ = device_->measureCopyRate();
    }
    return *copyRate_;
}

std::int64_t Engine::cachedBytes() const {
    return cache_->bytes();
}

void Engine::setCacheBudget(std::int64_t bytes) {
    cache_->setBudget(bytes);
}

}  // namespace tl
