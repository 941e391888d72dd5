#include "core/engine/files/batch.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/devices/common/stop.h"
#include "core/io/input/input.h"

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

/// What the workers of one batch share.
class BatchRun {
public:
    BatchRun(Engine& engine, const BatchRequest& request, std::stop_token stop)
        : request_(&request),
          stop_(std::move(stop)),
          chain_(engine, request.pipeline),
          claims_(filesOf(request.inputs), request) {}

    /// Throws only Cancelled.
    BatchOutcome process(const BatchItem& item) {
        BatchOutcome outcome{item};
        if (const auto failure = FileFailure::of(item.input, [&] { write(outcome); })) {
            outcome.status = failure->isDeviceFault ? BatchStatus::DeviceFailed : BatchStatus::Failed;
            outcome.error = failure->message;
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
        std::optional<ExportData> data;
        chain_.use(outcome.item.input, input.tensor.desc(), [&](Engine& engine, const Chain& chain) {
            data = prepareExport(engine, input, chain, request_->pipeline.view, request_->options, stop_);
            for (const fs::path& output : outputPaths(data->result.output.desc(), outcome.item.output)) {
                claims_.claim(output, outcome.item.input);
            }
        });
        return data.value();
    }

    const BatchRequest* request_;
    std::stop_token stop_;
    SharedChain chain_;
    /// Only a worker that has the chain may touch these.
    Claims claims_;
};

}  // namespace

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

std::vector<BatchOutcome> runBatch(Engine& engine, const BatchRequest& request,
                                   const std::vector<BatchItem>& items, const std::stop_token& stop,
                                   const std::function<void(const BatchOutcome&)>& onOutcome) {
    BatchRun run(engine, request, stop);
    std::vector<std::optional<BatchOutcome>> slots(items.size());
    std::vector<FileRef> files(items.size());
    std::ranges::transform(items, files.begin(), &BatchItem::input);
    std::mutex reporting;
    forEachFile(files, stop, [&](std::size_t i) {
        slots[i] = run.process(items[i]);
        const std::scoped_lock lock(reporting);
        onOutcome(*slots[i]);
    });

    std::vector<BatchOutcome> outcomes;
    for (std::optional<BatchOutcome>& slot : slots) {
        if (slot) {
            outcomes.push_back(std::move(*slot));
        }
    }
    return outcomes;
}

}  // namespace tl
