#include "core/engine/engine.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/devices/common/job.h"
#include "core/devices/common/stop.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/faults.h"
#include "core/engine/job_sequence.h"
#include "core/engine/layer_runner.h"
#include "core/engine/result_cache.h"
#include "core/engine/top_classes.h"
#include "core/io/input/input.h"
#include "core/ops/fusion/epilogue.h"
#include "core/ops/fusion/fault_count.h"

namespace tl {
namespace {

std::int64_t cacheBudgetFor(const DeviceInfo& info) {
    constexpr std::int64_t kGiB = 1 << 30;
    const std::int64_t most = info.type == DeviceType::Gpu && !info.sharesHostMemory ? 4 * kGiB : kGiB;
    return std::min(most, memoryLimitsOf(info).total / 3);
}

/// With room left for a result as large.
bool fitsOnDevice(const TensorDesc& desc, const MemoryLimits& limits) {
    return desc.byteCount() <= std::min(limits.largestBuffer, limits.total / 2);
}

std::vector<Note> notesOf(const Chain& chain, const std::vector<bool>& isNeeded, const RunTimes& times) {
    std::vector<Note> notes;
    for (const ChainStep& step : chain.steps) {
        if (isNeeded[step.number]) {
            std::ranges::copy(step.notes, std::back_inserter(notes));
        }
    }
    for (const StageTime& run : times.stages) {
        for (std::size_t place = 0; place < run.steps.size(); ++place) {
            const ChainStep& step = chain.steps[run.steps[place] - 1];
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

/// Whether a step before an epilogue made values that are not finite. Only a run of it alone can tell why.
bool hasDoubtfulCounts(const std::vector<Stage>& stages, const RunTimes& times) {
    return !std::ranges::equal(stages, times.stages, [](const Stage& stage, const StageTime& time) {
        return !hasEpilogue(*stage.computation) || time.faults.front() == FaultCounts();
    });
}

/// The times of a flat chain's stages as those of the pipeline's steps. A model's stages become one.
std::vector<StageTime> byOwners(const std::vector<StageTime>& stages, const Chain& flat) {
    std::vector<StageTime> joined;
    for (StageTime stage : stages) {
        const bool hasLayers = std::ranges::any_of(
            stage.steps, [&](int number) { return !flat.steps[number - 1].layer.empty(); });
        std::ranges::transform(stage.steps, stage.steps.begin(),
                               [&](int number) { return flat.steps[number - 1].owner; });
        if (joined.empty() || joined.back().steps.back() != stage.steps.front()) {
            joined.push_back(stage);
        } else {
            joined.back().kernelMs += stage.kernelMs;
            std::ranges::copy(stage.steps, std::back_inserter(joined.back().steps));
        }
        if (std::vector<int>& owners = joined.back().steps; hasLayers) {
            owners.erase(std::ranges::unique(owners).begin(), owners.end());
            joined.back().schedule = kByLayers;
            joined.back().faults.clear();
        }
    }
    return joined;
}

}  // namespace

Digest keyOf(const ChainStep& step, const std::function<Digest(std::size_t)>& keyOfInput) {
    // Keys belong to one engine's device, whose choice of schedule follows from the step and its inputs.
    Digest key = step.digest;
    for (std::size_t place = 0; place < step.inputs.size(); ++place) {
        key = key.then(keyOfInput(place));
    }
    return key;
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
    add(placeCached(source));
    for (const ChainStep& step : chain.steps) {
        const bool hasInputs =
            std::ranges::all_of(step.inputs, [&](int node) { return !!results[node].tensor; });
        if (step.state == StepState::Disabled) {
            const Result& input = results[step.inputs.front()];
            add({input.tensor, input.key});
        } else if (step.state != StepState::Ready || !hasInputs) {
            add({});
        } else {
            std::vector<Result> inputs;
            std::ranges::transform(step.inputs, std::back_inserter(inputs),
                                   [&](int node) { return results[node]; });
            add(evaluateStep(step, inputs, stop));
        }
    }
    return results;
}

Result Engine::evaluateStep(const ChainStep& step, const std::vector<Result>& inputs,
                            const std::stop_token& stop) {
    throwIfStopped(stop);
    const Digest key = keyOf(step, [&](std::size_t place) { return inputs[place].key; });
    return cachedOr(key, [&] {
        return step.expansion ? runModel(*this, *step.expansion, inputs, stop) : runStep(step, inputs, stop);
    });
}

std::optional<Result> Engine::findCached(const Digest& key) {
    return cache_->find(key);
}

Result Engine::runStep(const ChainStep& step, const std::vector<Result>& read, const std::stop_token& stop) {
    if (const Tensor* loaded = step.loadedTensor()) {
        return {.tensor = place(*loaded).tensor, .schedule = "loaded"};
    }
    const Stage stage = Stage::of(step);
    DeviceInputs inputs(step.inputs.size());
    std::ranges::transform(read, inputs.begin(), &Result::tensor);
    if (!fitsWhole({&stage, 1}, {}, memoryLimitsOf(device_->info()))) {
        // Such a step runs in tiles, and leaves its result on the host.
        const RunResult run = runAlone(step, device_->valuesOf(inputs), {}, stop);
        const StageTime& time = run.times.stages.front();
        return {.tensor = std::make_shared<HostTensor>(run.output),
                .ms = time.kernelMs,
                .compileMs = run.times.compileMs,
                .schedule = run.times.tiles > 1
                                ? fmt::format("{}, in {} tiles", time.schedule, run.times.tiles)
                                : time.schedule,
                .fallback = time.fallback,
                .finding = time.finding};
    }
    for (SharedDeviceTensor& input : inputs) {
        if (const auto* onHost = dynamic_cast<const HostTensor*>(input.get())) {
            input = device_->upload(onHost->values).tensor;
        }
    }
    const Execution done = device_->run(Job::whole(stage), inputs, stop);
    return {.tensor = done.output,
            .ms = done.kernelMs,
            .compileMs = done.compileMs,
            .schedule = done.schedule,
            .fallback = done.fallback,
            .warning = done.warning,
            .finding = done.finding,
            .printed = done.printed};
}

Result Engine::cachedOr(const Digest& key, const std::function<Result()>& compute) {
    if (std::optional<Result> cached = cache_->find(key)) {
        return std::move(*cached);
    }
    try {
        Result result = compute();
        if (result.tensor) {
            result.key = key;
            cache_->insert(result);
        }
        return result;
    } catch (const DeviceError& error) {
        return {.deviceError = error.what()};
    } catch (const UserError& error) {
        // The host is out of memory, or the tensor is past what a kernel can index.
        return {.deviceError = error.what(), .isPastLimit = true};
    }
}

RunResult Engine::run(const Tensor& input, const Chain& nested, const RunOptions& options,
                      const std::stop_token& stop) {
    const FlatChain flat = FlatChain::of(nested, options.take);
    const Chain& chain = flat.chain;
    std::vector<int> wanted = flat.wanted;
    const std::vector<Stage> stages =
        stagesOf(chain, options.fusion.value_or(fusionFor(device_->info())), options.countsFaults, wanted);
    const std::vector<bool> isNeeded = nodesNeededFor(chain.steps, wanted);
    std::ranges::transform(wanted, wanted.begin(), [&](int node) { return chain.producerOf(node); });

    HostValues values{{0, input}};
    std::vector<const ChainStep*> loads;
    for (const ChainStep& step : chain.steps) {
        if (step.loadedTensor() != nullptr && isNeeded[step.number]) {
            values.emplace(step.number, *step.loadedTensor());
            loads.push_back(&step);
        }
    }
    double loadMs = 0;
    StageRunner runner(*device_, std::move(values),
                       {options.tileLimit, options.countsFaults, uploadLoads(loads, loadMs)}, stop);
    values = runner.run(stages, {wanted.begin(), wanted.end()});
    if (hasDoubtfulCounts(stages, runner.times())) {
        RunOptions apart = options;
        apart.fusion = Fusion::Off;
        values.clear();
        return run(input, nested, apart, stop);
    }

    RunResult result{values.at(wanted.back()), runner.times(), notesOf(chain, isNeeded, runner.times())};
    result.times.uploadMs += loadMs;
    if (!options.take.empty()) {
        std::ranges::transform(wanted, std::back_inserter(result.taken),
                               [&](int node) { return values.at(node); });
    }
    result.times.stages = byOwners(result.times.stages, chain);
    const std::vector<bool> isRead = nodesNeededFor(nested.steps, {static_cast<int>(nested.steps.size())});
    for (const ChainStep& step : nested.steps) {
        if (options.take.empty() && step.state == StepState::Ready && !isRead[step.number]) {
            result.notes.push_back(
                step.note(NoteKind::Settings, "the last step does not need it, so it did not run"));
        } else if (step.expansion && step.state == StepState::Failed) {
            result.notes.push_back(
                step.note(NoteKind::Settings, step.error + "; only layers before that have values"));
        } else if (step.expansion) {
            std::ranges::copy(step.notes, std::back_inserter(result.notes));
        }
    }
    if (options.take.empty() && !nested.steps.empty() && nested.steps.back().expansion && !stages.empty()) {
        result.times.stages.back().finding =
            topClasses(*nested.steps.back().expansion, [&] { return result.output; });
    }
    std::ranges::stable_sort(result.notes, {}, &Note::step);
    return result;
}

RunResult Engine::runAlone(const ChainStep& step, const std::vector<Tensor>& inputs,
                           const RunOptions& options, const std::stop_token& stop) {
    if (const Tensor* loaded = step.loadedTensor()) {
        return {*loaded};
    }
    HostValues values;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        values.emplace(step.inputs[i], inputs[i]);
    }
    StageRunner runner(*device_, std::move(values), {options.tileLimit, options.countsFaults}, stop);
    Tensor output = runner.run(std::array{Stage::of(step)}, {step.number}).at(step.number);
    return {std::move(output), runner.times()};
}

std::map<int, SharedDeviceTensor> Engine::uploadLoads(const std::vector<const ChainStep*>& loads,
                                                      double& ms) {
    const MemoryLimits limits = memoryLimitsOf(device_->info());
    std::int64_t room = std::min(limits.total / 8, limits.largestBuffer);
    std::erase_if(loads_, [&](const auto& entry) {
        return std::ranges::count(loads, entry.first, &ChainStep::digest) == 0;
    });
    std::map<int, SharedDeviceTensor> uploaded;
    for (const ChainStep* step : loads) {
        if (room -= step->loadedTensor()->desc().byteCount(); room < 0) {
            break;
        }
        if (!loads_.contains(step->digest)) {
            const Upload upload = device_->upload(*step->loadedTensor());
            loads_.emplace(step->digest, upload.tensor);
            ms += upload.ms;
        }
        uploaded.emplace(step->number, loads_.at(step->digest));
    }
    return uploaded;
}

Result Engine::place(const Tensor& tensor) {
    if (!fitsOnDevice(tensor.desc(), memoryLimitsOf(device_->info()))) {
        return {std::make_shared<HostTensor>(tensor)};
    }
    const Upload upload = device_->upload(tensor);
    return {.tensor = upload.tensor, .ms = upload.ms};
}

Result Engine::placeCached(const KeyedTensor& source) {
    return cachedOr(source.key, [&] { return place(source.tensor); });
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
