#include "core/engine/batch.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/base/number_text.h"
#include "core/devices/common/stop.h"
#include "core/io/input/input.h"
#include "core/pipeline/asset_store.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

/// One spelling for each file, whether or not it exists yet.
fs::path identityOf(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::weakly_canonical(fs::absolute(path), error);
    return error ? fs::absolute(path) : canonical;
}

bool isPresent(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

bool isFolder(const FileRef& input) {
    std::error_code ignored;
    return fs::is_directory(input.path, ignored);
}

std::vector<FileRef> filesOf(const std::vector<FileRef>& inputs) {
    std::vector<FileRef> files;
    for (const FileRef& input : inputs) {
        if (!isFolder(input)) {
            files.push_back(input);
            continue;
        }
        const std::vector<fs::path> inside = listFolder(input.path);
        if (inside.empty()) {
            const std::vector<fs::path> others = listPassedOver(input.path);
            throw UserError(fmt::format(
                "{}: the folder holds no image or tensor files{}", input.path.string(),
                others.empty() ? "" : ", only others such as " + others.front().filename().string()));
        }
        std::ranges::transform(inside, std::back_inserter(files),
                               [](const fs::path& path) { return FileRef{path}; });
    }
    return files;
}

/// Which input each output belongs to.
class Claims {
public:
    Claims(const std::vector<FileRef>& inputs, const BatchRequest& request)
        : record_(request.record.empty() ? fs::path() : identityOf(request.record)) {
        std::set<fs::path> read;
        for (const FileRef& input : inputs) {
            read.insert(input.path);
            for (const FileRef& file : filesNamedBy(request.pipeline.forInput(input.path))) {
                read.insert(file.path);
            }
        }
        std::ranges::transform(read, std::inserter(inputs_, inputs_.end()), identityOf);
    }

    void claim(const fs::path& output, const FileRef& input) {
        const fs::path identity = identityOf(output);
        if (inputs_.contains(identity)) {
            throw UserError(fmt::format("{} is also an input; write to another file", output.string()));
        }
        if (identity == record_) {
            throw UserError("--record and -o name the same file");
        }
        if (const auto [owner, isNew] = owners_.emplace(identity, input); !isNew) {
            throw UserError(fmt::format("{} and {} would both be written to {}", owner->second.text(),
                                        input.text(), output.string()));
        }
    }

private:
    fs::path record_;
    std::set<fs::path> inputs_;
    std::map<fs::path, FileRef> owners_;
};

/// One more than the cores, since one waits for the device; fewer where the files would fill the memory.
std::size_t workerCount(const std::vector<BatchItem>& items) {
    constexpr std::uintmax_t kMemoryPerFileByte = 32;
    std::uintmax_t largest = 1;
    for (const BatchItem& item : items) {
        std::error_code error;
        const std::uintmax_t size = fs::file_size(item.input.path, error);
        largest = error ? largest : std::max(largest, size);
    }
    const std::uintmax_t memory = static_cast<std::uintmax_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    const std::uintmax_t fitting = std::max<std::uintmax_t>(1, memory / kMemoryPerFileByte / largest);
    return std::min<std::size_t>({items.size(), std::thread::hardware_concurrency() + 1, fitting});
}

/// What the workers of one batch share.
class BatchRun {
public:
    BatchRun(Engine& engine, const BatchRequest& request, std::stop_token stop)
        : engine_(&engine),
          request_(&request),
          stop_(std::move(stop)),
          claims_(filesOf(request.inputs), request) {}

    /// Throws only Cancelled.
    BatchOutcome process(const BatchItem& item) {
        BatchOutcome outcome{item};
        try {
            write(outcome);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& error) {
            const bool isDeviceFault = dynamic_cast<const DeviceError*>(&error) != nullptr;
            outcome.status = isDeviceFault ? BatchStatus::DeviceFailed : BatchStatus::Failed;
            const std::string_view message = error.what();
            outcome.error = message.starts_with(item.input.path.string())
                                ? std::string(message)
                                : fmt::format("{}: {}", item.input.text(), message);
        }
        return outcome;
    }

private:
    void write(BatchOutcome& outcome) {
        const BatchItem& item = outcome.item;
        if (request_->skipExisting && isPresent(item.output)) {
            outcome.status = BatchStatus::Skipped;
            return;
        }
        ExportData data = compute(outcome);
        data.options.keepsExisting = request_->skipExisting;
        outcome.result = data.result.output.desc();
        for (const auto& [name, tensor] : data.taken) {
            outcome.taken.emplace_back(name, tensor.desc());
        }
        outcome.times = data.result.times;
        throwIfStopped(stop_);
        const SavedFiles saved = saveExport(data, item.output);
        // Only now is it known how many files "{n}" stands for.
        if (saved.paths.empty()) {
            outcome.status = BatchStatus::Skipped;
            return;
        }
        outcome.files = saved.paths;
        outcome.notes = data.notes;
        std::ranges::copy(saved.notes, std::back_inserter(outcome.notes));
    }

    ExportData compute(BatchOutcome& outcome) {
        const LoadedTensor input = loadInput(outcome.item.input, request_->pipeline.input);
        outcome.notes = input.notes;
        const Pipeline pipeline = withOwnFilesLoaded(outcome.item.input, input.tensor.desc());
        const std::scoped_lock lock(mutex_);
        chain_ = Chain::prepare(pipeline, input.tensor.desc(), assets_, &chain_);
        ExportData data = prepareExport(*engine_, input, chain_, pipeline.view, request_->options, stop_);
        for (const fs::path& output : outputPaths(data.result.output.desc(), outcome.item.output)) {
            claims_.claim(output, outcome.item.input);
        }
        return data;
    }

    /// The files that only this input's chain reads are decoded here, beside those of the other workers.
    Pipeline withOwnFilesLoaded(const FileRef& input, const TensorDesc& desc) const {
        Pipeline pipeline = request_->pipeline.forInput(input.path);
        for (std::size_t i = 0; i < pipeline.steps.size(); ++i) {
            if (Step& step = pipeline.steps[i]; step.isEnabled() && step != request_->pipeline.steps[i]) {
                for (const auto& [key, value] : AssetStore().bind(step, {pipeline.input, desc})) {
                    step.set(key, value);
                }
            }
        }
        return pipeline;
    }

    Engine* engine_;
    const BatchRequest* request_;
    std::stop_token stop_;
    /// Guards the engine and the members below.
    std::mutex mutex_;
    AssetStore assets_;
    /// The last file's, whose prepared steps the next file is likely to share.
    Chain chain_;
    Claims claims_;
};

}  // namespace

Shard Shard::parse(std::string_view text) {
    const auto number = [](std::string_view digits) { return numberFrom<int>(digits).value_or(0); };
    const std::size_t slash = text.find('/');
    const Shard shard{number(text.substr(0, slash)),
                      slash == std::string::npos ? 0 : number(text.substr(slash + 1))};
    if (shard.index < 1 || shard.index > shard.count) {
        throw UserError(fmt::format("'{}' is not a shard; write K/N with K from 1 to N, such as 2/8", text));
    }
    return shard;
}

std::vector<BatchItem> planBatch(const BatchRequest& request) {
    checkOutputFormat(request.output);
    if (!request.options.take.empty()) {
        checkHoldsSeveral(request.output);
    }
    if ((request.inputs.size() > 1 || std::ranges::any_of(request.inputs, isFolder)) &&
        request.output.string().find(kStemMark) == std::string::npos) {
        throw UserError(
            fmt::format("with several inputs or a folder, the output must hold {0}, as in out/{0}{1}",
                        kStemMark, request.output.extension().string()));
    }
    // Every shard checks all of the inputs, so they all refuse alike.
    const std::vector<FileRef> files = filesOf(request.inputs);
    Claims claims(files, request);
    std::vector<BatchItem> items;
    for (std::int64_t i = 0; i < std::ssize(files); ++i) {
        const fs::path output = withStem(request.output, files[i].path);
        if (output != request.output && files[i].path.stem().string().find("{n}") != std::string::npos) {
            throw UserError(
                fmt::format("the name of {} holds {{n}}, which in an output stands for an image's number; "
                            "give it an output without {{name}}",
                            files[i].text()));
        }
        claims.claim(output, files[i]);
        if (i % request.shard.count == request.shard.index - 1) {
            items.push_back({files[i], output});
        }
    }
    return items;
}

std::vector<fs::path> passedOverBy(const BatchRequest& request) {
    std::vector<fs::path> files;
    for (const FileRef& input : request.inputs) {
        if (isFolder(input)) {
            std::ranges::move(listPassedOver(input.path), std::back_inserter(files));
        }
    }
    return files;
}

std::vector<BatchOutcome> runBatch(Engine& engine, const BatchRequest& request,
                                   const std::vector<BatchItem>& items, const std::stop_token& stop,
                                   const std::function<void(const BatchOutcome&)>& onOutcome) {
    BatchRun run(engine, request, stop);
    std::vector<std::optional<BatchOutcome>> slots(items.size());
    std::atomic<std::size_t> next = 0;
    std::mutex reporting;
    const auto work = [&] {
        for (std::size_t i = next++; i < items.size() && !stop.stop_requested(); i = next++) {
            try {
                slots[i] = run.process(items[i]);
            } catch (const Cancelled&) {
                return;
            }
            const std::scoped_lock lock(reporting);
            onOutcome(*slots[i]);
        }
    };
    std::vector<std::jthread> workers(workerCount(items));
    std::ranges::generate(workers, [&] { return std::jthread(work); });
    workers.clear();

    std::vector<BatchOutcome> outcomes;
    for (std::optional<BatchOutcome>& slot : slots) {
        if (slot) {
            outcomes.push_back(std::move(*slot));
        }
    }
    return outcomes;
}

}  // namespace tl
