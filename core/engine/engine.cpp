#include "core/engine/engine.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/devices/common/job.h"
#include "core/devices/common/stop.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/faults.h"
#include "core/engine/input.h"
#include "core/engine/job_sequence.h"
#include "core/engine/result_cache.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

std::int64_t cacheBudgetFor(const DeviceInfo& info) {
    constexpr std::int64_t kGiB = 1 << 30;
    const std::int64_t most = info.type == DeviceType::Gpu ? 4 * kGiB : kGiB;
    return std::min(most, memoryLimitsOf(info).total / 3);
}

/// Takes regions.front() of `input` through the stages, and adds to `times`.
Tensor runTile(Device& device, const Tensor& input, const std::vector<Stage>& stages,
               const std::vector<Region>& regions, bool countsFaults, RunTimes& times,
               const std::stop_token& stop) {
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const Computation& computation = *stages[i].computation;
        jobs.push_back(
            {stages[i], {computation.input(), regions[i]}, {computation.output(), regions[i + 1]}});
    }
    Upload upload = device.upload(input.cropped(regions.front()));
    times.uploadMs += upload.ms;
    const std::vector<Execution> executions =
        runInSequence(device, std::move(jobs), std::move(upload.tensor), countsFaults, stop);
    const std::span stageTimes = std::span(times.stages).last(stages.size());
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const Execution& execution = executions[i];
        times.compileMs += execution.compileMs;
        stageTimes[i].kernelMs += execution.kernelMs;
        stageTimes[i].schedule = execution.schedule;
        stageTimes[i].fallback = execution.fallback;
        stageTimes[i].warning = execution.warning;
        for (std::size_t step = 0; step < execution.faults.size(); ++step) {
            stageTimes[i].faults[step] += execution.faults[step];
        }
    }
    const DeviceTensor& output = *executions.back().output;
    const Download download = device.read(output, output.desc().whole());
    times.downloadMs += download.ms;
    return download.tensor;
}

Tensor runInTiles(Device& device, const Tensor& input, const std::vector<Stage>& stages, const TileSize& size,
                  bool countsFaults, RunTimes& times, const std::stop_token& stop) {
    for (const Stage& stage : stages) {
        times.stages.emplace_back().faults.resize(stage.steps.size());
        std::ranges::transform(stage.steps, std::back_inserter(times.stages.back().steps),
                               &ChainStep::number);
    }
    const TensorDesc& output = stages.back().computation->output();
    const std::vector<Region> bands = bandsOf(output, size.images, size.rows);
    times.tiles = std::max(times.tiles, std::ssize(bands));
    if (bands.size() == 1) {
        return runTile(device, input, stages, regionsFor(stages, bands.front()), countsFaults, times, stop);
    }
    Bytes joined(output.byteCount());
    for (const Region& band : bands) {
        const Tensor tile =
            runTile(device, input, stages, regionsFor(stages, band), countsFaults, times, stop);
        copyRegion(tile, tile.desc().whole(), output, joined.data(), band.origin);
    }
    return {output, std::move(joined)};
}

/// With room left for a result as large.
bool fitsWhole(const TensorDesc& desc, const MemoryLimits& limits) {
    return desc.byteCount() <= std::min(limits.largestBuffer, limits.total / 2);
}

/// A step that does not fit runs in tiles, and leaves its result on the host.
Result runStep(Device& device, const Stage& stage, const DeviceTensor& input, const std::stop_token& stop) {
    const MemoryLimits limits = memoryLimitsOf(device.info());
    const std::optional<TileSize> tile = largestTile({stage}, limits);
    if (!tile) {
        throw DeviceError(whyNoTile(stage, limits));
    }
    const Dims& size = stage.computation->output().size;
    if (tile->images < size.n || tile->rows < size.h) {
        RunTimes times;
        const Tensor output = runInTiles(device, device.valuesOf(input), {stage}, *tile, false, times, stop);
        const StageTime& time = times.stages.front();
        return {std::make_shared<HostTensor>(output),
                {},
                time.kernelMs,
                times.compileMs,
                false,
                fmt::format("{}, in {} tiles", time.schedule, times.tiles)};
    }
    const auto* onHost = dynamic_cast<const HostTensor*>(&input);
    const SharedDeviceTensor uploaded = onHost ? device.upload(onHost->values).tensor : nullptr;
    const Execution done = device.run(Job::whole(stage), uploaded ? *uploaded : input, stop);
    return {done.output,   {}, done.kernelMs, done.compileMs, false, done.schedule,
            done.fallback, {}, done.warning};
}

struct StageGroup {
    std::vector<Stage> stages;
    TileSize tile;
};

/// As many of `stages`, from the first on, as can share their tiles.
StageGroup firstGroup(std::vector<Stage> stages, const MemoryLimits& limits, const RunOptions& options) {
    for (;; stages.pop_back()) {
        std::optional<TileSize> tile = largestTile(stages, limits);
        if (!tile && stages.size() == 1) {
            throw DeviceError(whyNoTile(stages.front(), limits));
        }
        if (!tile) {
            continue;
        }
        tile = {options.tileImages > 0 ? options.tileImages : tile->images,
                options.tileRows > 0 ? options.tileRows : tile->rows};
        // Only the last stage's tiles cover each element exactly once, as a count needs.
        const Dims& size = stages.back().computation->output().size;
        const bool miscounts = options.countsFaults && (tile->images < size.n || tile->rows < size.h) &&
                               std::any_of(stages.begin(), stages.end() - 1, [](const Stage& stage) {
                                   return mayHaveFaults(*stage.computation);
                               });
        if (!miscounts) {
            return {std::move(stages), *tile};
        }
    }
}

std::vector<Note> notesOf(const std::vector<Stage>& stages, const RunTimes& times) {
    std::vector<Note> notes;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const StageTime& run = times.stages[i];
        for (std::size_t place = 0; place < stages[i].steps.size(); ++place) {
            const ChainStep& step = *stages[i].steps[place];
            std::ranges::copy(step.notes, std::back_inserter(notes));
            if (!run.fallback.empty()) {
                notes.push_back(step.note(NoteKind::Fallback, run.fallback));
            }
            if (!run.warning.empty()) {
                notes.push_back(step.note(NoteKind::Range, run.warning));
            }
            std::ranges::move(faultNotes(step, run.faults[place]), std::back_inserter(notes));
        }
    }
    return notes;
}

}  // namespace

MemoryLimits memoryLimitsOf(const DeviceInfo& device) {
    constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
    if (!device.isOpenCl()) {
        return {kUnlimited, kUnlimited};
    }
    // The rest is for idle buffers, constants and other programs.
    return {std::min(device.memoryCap.value_or(kUnlimited), device.memoryBytes / 4 * 3),
            device.largestBufferBytes};
}

Fusion fusionFor(const DeviceInfo& device) {
    if (!device.isOpenCl()) {
        return Fusion::Off;
    }
    return device.type == DeviceType::Cpu ? Fusion::PerElement : Fusion::On;
}

Engine::Engine(std::unique_ptr<Device> device, std::optional<std::int64_t> cacheBytes)
    : device_(std::move(device)),
      cache_(std::make_unique<ResultCache>(cacheBytes.value_or(cacheBudgetFor(device_->info())))) {}

Engine::~Engine() = default;

std::vector<Result> Engine::evaluate(const KeyedTensor& source, const Chain& chain,
                                     const std::stop_token& stop, const Progress& progress) {
    std::vector<Result> results;
    const auto add = [&](Result result) {
        results.push_back(std::move(result));
        if (progress) {
            progress(results);
        }
    };
    add(cachedOr(source.key, [&] { return place(source.tensor); }));
    for (const ChainStep& step : chain.steps) {
        const Result& input = results.back();
        if (!input.tensor || step.state != StepState::Ready) {
            add(step.state == StepState::Disabled ? Result{input.tensor, input.key} : Result{});
            continue;
        }
        throwIfStopped(stop);
        // The device is this engine's, and its choice of schedule follows from the step and its input.
        add(cachedOr(input.key.then(step.digest),
                     [&] { return runStep(*device_, Stage::of(step), *input.tensor, stop); }));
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
        return {.deviceError = error.what(), .isPastLimit = true};
    }
}

RunResult Engine::run(const Tensor& input, const Chain& chain, const RunOptions& options,
                      const std::stop_token& stop) {
    const std::vector<Stage> stages =
        stagesOf(chain, options.fusion.value_or(fusionFor(device_->info())), options.countsFaults);
    if (stages.empty()) {
        return {input};
    }
    RunTimes times;
    Tensor current = input;
    for (auto first = stages.begin(); first != stages.end();) {
        // The stages after a group start from the host again.
        const StageGroup group = firstGroup({first, stages.end()}, memoryLimitsOf(device_->info()), options);
        current = runInTiles(*device_, current, group.stages, group.tile, options.countsFaults, times, stop);
        first += std::ssize(group.stages);
    }
    return {std::move(current), times, notesOf(stages, times)};
}

Result Engine::place(const Tensor& tensor) {
    if (!fitsWhole(tensor.desc(), memoryLimitsOf(device_->info()))) {
        return {std::make_shared<HostTensor>(tensor)};
    }
    const Upload upload = device_->upload(tensor);
    return {.tensor = upload.tensor, .ms = upload.ms};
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

}  // namespace tl
