#include "core/engine/files/data_set.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "core/base/number_text.h"
#include "core/io/load.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

/// One more than the cores, since one waits for the device; fewer where the files would fill the memory.
std::size_t workerCount(std::span<const FileRef> files) {
    constexpr std::uintmax_t kMemoryPerFileByte = 32;
    std::uintmax_t largest = 1;
    for (const FileRef& file : files) {
        std::error_code error;
        const std::uintmax_t size = fs::file_size(file.path, error);
        largest = error ? largest : std::max(largest, size);
    }
    const std::uintmax_t memory = static_cast<std::uintmax_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
    const std::uintmax_t fitting = std::max<std::uintmax_t>(1, memory / kMemoryPerFileByte / largest);
    return std::min<std::size_t>({files.size(), std::thread::hardware_concurrency() + 1, fitting});
}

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

std::vector<FileRef> Shard::shareOf(const std::vector<FileRef>& files) const {
    std::vector<FileRef> own;
    for (std::size_t i = index - 1; i < files.size(); i += count) {
        own.push_back(files[i]);
    }
    return own;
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

std::vector<fs::path> passedOverIn(const std::vector<FileRef>& inputs) {
    std::vector<fs::path> files;
    for (const FileRef& input : inputs) {
        if (isFolder(input)) {
            std::ranges::move(listPassedOver(input.path), std::back_inserter(files));
        }
    }
    return files;
}

void forEachFile(std::span<const FileRef> files, const std::stop_token& stop,
                 const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t i = next++; i < files.size() && !stop.stop_requested(); i = next++) {
            try {
                work(i);
            } catch (const Cancelled&) {
                return;
            }
        }
    };
    std::vector<std::jthread> workers(workerCount(files));
    std::ranges::generate(workers, [&] { return std::jthread(drain); });
}

std::optional<FileFailure> FileFailure::of(const FileRef& file, const std::function<void()>& work) {
    try {
        work();
        return std::nullopt;
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        const std::string_view message = error.what();
        return FileFailure{message.starts_with(file.path.string())
                               ? std::string(message)
                               : fmt::format("{}: {}", file.text(), message),
                           dynamic_cast<const DeviceError*>(&error) != nullptr};
    }
}

void SharedChain::use(const FileRef& input, const TensorDesc& desc,
                      const std::function<void(Engine&, const Chain&)>& work) {
    // The files that only this input's chain reads are decoded first, beside those of the other workers.
    Pipeline pipeline = pipeline_->forInput(input.path);
    for (std::size_t i = 0; i < pipeline.steps.size(); ++i) {
        if (Step& step = pipeline.steps[i]; step.isEnabled() && step != pipeline_->steps[i]) {
            for (const auto& [key, value] : AssetStore().bind(step, {pipeline.input, desc})) {
                step.set(key, value);
            }
        }
    }
    const std::scoped_lock lock(mutex_);
    chain_ = Chain::prepare(pipeline, desc, assets_, &chain_);
    work(*engine_, chain_);
}

}  // namespace tl
