#pragma once

#include <functional>

#include "core/devices/common/device.h"
#include "core/engine/stage_runner.h"
#include "core/pipeline/flat_chain.h"
#include "core/pipeline/plan.h"

namespace tl {

class ResultCache;
struct KeyedTensor;

/// The input, or one step's output, on the device.
struct Result {
    /// Null where the step failed or was blocked. A disabled step has its first input's.
    SharedDeviceTensor tensor;
    /// Equal keys mean equal values.
    Digest key;
    /// Kernel time, or the input's upload time. For a cached result, the time that it took then.
    double ms = 0;
    double compileMs = 0;
    bool isCached = false;
    std::string schedule;
    std::string fallback;
    /// Why a valid step did not run. What is wrong with its values is in the chain.
    std::string deviceError;
    std::string warning;
    /// Whether that is a limit of the program's or the host's, and no fault of the device.
    bool isPastLimit = false;
    std::string finding;
    std::string printed;
};

/// The key of a step's result, from those of the results that it reads.
Digest keyOf(const ChainStep& step, const std::function<Digest(std::size_t place)>& keyOfInput);

/// Only kernels gain from fusion, and a CPU's are quicker if they move elements and work on them in turn.
Fusion fusionFor(const DeviceInfo& device);

struct RunOptions {
    /// By default, what suits the device.
    std::optional<Fusion> fusion;
    TileLimit tileLimit;
    /// Adds a note for each step that clips or overflows values, with their count.
    bool countsFaults = false;
    /// What to compute, where that is not just the last step.
    std::vector<Address> take;
};

struct RunResult {
    /// The last step's, or the last of those taken.
    Tensor output;
    RunTimes times;
    /// Of every step, in order.
    std::vector<Note> notes;
    /// One for each of `RunOptions::take`.
    std::vector<Tensor> taken;
};

/// Runs chains on one device. Used by one thread at a time; a requested stop throws Cancelled.
class Engine {
public:
    /// Called after each result with all of them so far.
    using Progress = std::function<void(const std::vector<Result>&)>;

    /// By default the cache of results takes a share of the device's memory.
    explicit Engine(std::unique_ptr<Device> device, std::optional<std::int64_t> cacheBytes = {});
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    Device& device() { return *device_; }

    /// Runs each step alone and keeps its output, reusing cached ones. Result 0 is the input, and result k is
    /// step k's. A device's fault goes into the result, and those that need it stay empty.
    std::vector<Result> evaluate(const KeyedTensor& source, const Chain& chain,
                                 const std::stop_token& stop = {}, const Progress& progress = {});

    /// One ready step of that, on the results that it reads.
    Result evaluateStep(const ChainStep& step, const std::vector<Result>& inputs,
                        const std::stop_token& stop = {});
    std::optional<Result> findCached(const Digest& key);

    /// Computes only what the last output needs, with the same bits as `evaluate`. Throws UserError and
    /// DeviceError.
    RunResult run(const Tensor& input, const Chain& nested, const RunOptions& options = {},
                  const std::stop_token& stop = {});

    /// Runs one ready step that is no model on these inputs. Throws UserError and DeviceError.
    RunResult runAlone(const ChainStep& step, const std::vector<Tensor>& inputs,
                       const RunOptions& options = {}, const std::stop_token& stop = {});

    /// On the device, or on the host where it is too large for that. Throws DeviceError.
    Result place(const Tensor& tensor);

    /// The same through the cache, with a fault in the result.
    Result placeCached(const KeyedTensor& source);

    /// In GB/s, measured on first use.
    double copyRate();
    std::int64_t cachedBytes() const;

private:
    Result cachedOr(const Digest& key, const std::function<Result()>& compute);

    Result runStep(const ChainStep& step, const std::vector<Result>& read, const std::stop_token& stop);
    /// Uploads what the steps load, unless the last run did. Tensors that would crowd the device are left
    /// out.
    std::map<int, SharedDeviceTensor> uploadLoads(const std::vector<const ChainStep*>& loads, double& ms);

    std::unique_ptr<Device> device_;
    /// What the last run loaded, by the steps' digests. The next file of a batch is likely to need the same.
    std::map<Digest, SharedDeviceTensor> loads_;
    std::unique_ptr<ResultCache> cache_;
    std::optional<double> copyRate_;
};

}  // namespace tl
