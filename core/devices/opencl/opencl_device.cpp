#include "core/devices/opencl/opencl_device.h"

#include <QStandardPaths>

#include <fmt/core.h>

#include "core/devices/common/job.h"
#include "core/devices/common/stopwatch.h"
#include "core/devices/kernel_process/kernel_host.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/job_cache.h"
#include "core/devices/opencl/launcher.h"
#include "core/devices/opencl/traits.h"
#include "core/devices/opencl/transfers.h"
#include "core/devices/opencl/tuning.h"
#include "core/devices/reference/reference_device.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/view/queries.h"
#include "core/ops/view/view_tables.h"

namespace tl::opencl {
namespace {

struct BufferTensor final : DeviceTensor {
    BufferTensor(const TensorDesc& desc, BufferPool::Lease lease)
        : DeviceTensor(desc), storage(std::move(lease)) {}

    BufferPool::Lease storage;
};

const BufferPool::Lease& storageOf(const DeviceTensor& tensor) {
    return dynamic_cast<const BufferTensor&>(tensor).storage;
}

const cl::Buffer& bufferOf(const DeviceTensor& tensor) {
    return storageOf(tensor)->buffer;
}

bool isOnHost(const DeviceTensor& tensor) {
    return dynamic_cast<const HostTensor*>(&tensor) != nullptr;
}

std::vector<FaultCounts> faultsOf(const std::vector<std::int64_t>& counts) {
    std::vector<FaultCounts> faults(counts.size() / kAllRangeFaults.size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
        faults[i / kAllRangeFaults.size()].counts.at(i % kAllRangeFaults.size()) = counts[i];
    }
    return faults;
}

/// This comes out of the quarter of the device's memory that the engine leaves alone.
std::size_t constantBudgetFor(const DeviceInfo& info) {
    const std::int64_t most = std::int64_t{info.type == DeviceType::Cpu ? 256 : 2048} << 20;
    return std::min(most, info.memoryCap.value_or(info.memoryBytes) / 8);
}

class OpenClDevice final : public Device {
public:
    OpenClDevice(const DeviceInfo& info, const cl::Device& device, const Options& options)
        : Device(info),
          sharesHostMemory_(info.type == DeviceType::Cpu),
          launcher_(device, sharesHostMemory_, options),
          jobs_(launcher_.compiler(), constantBudgetFor(info)),
          transfers_(launcher_.context(), device),
          traits_(traitsOf(device, options.schedulesAsCpu.value_or(sharesHostMemory_), launcher_.programs())),
          tuning_(options.tuningFile, info),
          host_(info.index) {}

    Upload upload(const Tensor& tensor) override {
        return guarded([&] {
            if (sharesHostMemory_) {
                const Storage shared{
                    wrapHostMemory(launcher_.context(), CL_MEM_READ_ONLY, tensor.bytes(), tensor.storage()),
                    tensor.storage()};
                return Upload{
                    std::make_shared<BufferTensor>(tensor.desc(), std::make_shared<Storage>(shared))};
            }
            const BufferPool::Lease storage = launcher_.buffers().acquire(tensor.bytes().size());
            const Stopwatch stopwatch;
            transfers_.write(storage->buffer, tensor.bytes());
            return Upload{std::make_shared<BufferTensor>(tensor.desc(), storage), stopwatch.ms()};
        });
    }

    std::vector<Schedule> schedules(const Computation& computation) const override {
        return computation.schedules(traits_);
    }

    std::vector<Schedule> candidates(const Computation& computation) const override {
        std::vector<Schedule> all = schedules(computation);
        for (const Schedule& variation : computation.variations(traits_)) {
            if (std::ranges::count(all, variation) == 0) {
                all.push_back(variation);
            }
        }
        return all;
    }

    void prefer(const Stage& stage, const Schedule& schedule) override {
        jobs_.clear();
        tuning_.store(stage, schedule.name());
    }

    Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override {
        if (const auto* own = as<UsersKernel>(*job.stage.computation)) {
            return runUsersKernel(job, inputs, own->timeLimit(), stop);
        }
        const StartedJob started = start(job, inputs, stop);
        Execution execution = started.finish();
        execution.output = started.output;
        return execution;
    }

    StartedJob start(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override {
        if (is<UsersKernel>(*job.stage.computation)) {
            return Device::start(job, inputs, stop);
        }
        if (is<Reinterpretation>(*job.stage.computation)) {
            return {std::make_shared<BufferTensor>(job.output.whole, storageOf(*inputs.front())),
                    [] { return Execution{.schedule = std::string(kSharesMemory)}; }};
        }
        std::vector<cl::Buffer> buffers(inputs.size());
        std::ranges::transform(inputs, buffers.begin(), [](const auto& input) { return bufferOf(*input); });
        return guarded([&]() -> StartedJob {
            const CompiledJob& compiled = jobs_.get(job, [&] { return compile(job); });
            const TensorDesc desc = job.output.desc();
            const QueuedPlan queued =
                launcher_.enqueue(compiled.plan, buffers, desc.byteCount(),
                                  {job.launches, job.poisonsOutput ? std::optional(kPoison) : std::nullopt,
                                   job.countsFaults ? job.stage.steps.size() * kAllRangeFaults.size() : 0});
            return {std::make_shared<BufferTensor>(desc, queued.output),
                    [finish = queued.finish, schedule = compiled.schedule] {
                        const LaunchReport report = guarded(finish);
                        return Execution{.kernelMs = report.kernelMs,
                                         .compileMs = report.compileMs,
                                         .schedule = schedule,
                                         .faults = faultsOf(report.counts)};
                    }};
        });
    }

    Download read(const DeviceTensor& tensor, const Region& region) override {
        if (isOnHost(tensor)) {
            return viewer_.read(tensor, region);
        }
        const TensorDesc desc = tensor.desc().cropped(region);
        const Stopwatch stopwatch;
        return {{desc, region == tensor.desc().whole()
                           ? readBytes(storageOf(tensor), desc.byteCount())
                           : readResult(cropPlan(tensor.desc(), region, traits_), tensor)},
                stopwatch.ms()};
    }

    Tensor render(const DeviceTensor& tensor, const View& view) override {
        if (isOnHost(tensor)) {
            return viewer_.render(tensor, view);
        }
        return {view.pictureDesc(),
                readResult({renderPlan(view, traits_), view.pictureDesc().byteCount()}, tensor)};
    }

    Extent extentOf(const DeviceTensor& tensor) override {
        if (isOnHost(tensor)) {
            return viewer_.extentOf(tensor);
        }
        return mergeExtent(tensor.desc().dtype,
                           readResult(extentPlan(tensor.desc(), traits_), tensor)->span());
    }

    Summary summarize(const DeviceTensor& tensor, const Region& region) override {
        if (isOnHost(tensor)) {
            return viewer_.summarize(tensor, region);
        }
        const auto pass = [&](int exponent) {
            const auto partials = readResult(summaryPlan(tensor.desc(), region, exponent, traits_), tensor);
            return mergeSummary(tensor.desc(), region, exponent, partials->span());
        };
        const Summary summary = pass(0);
        return exponentFor(summary) == 0 ? summary : pass(exponentFor(summary));
    }

    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) override {
        if (isOnHost(tensor)) {
            return viewer_.histogram(tensor, region, range);
        }
        const auto partials = readResult(histogramPlan(tensor.desc(), region, range, traits_), tensor);
        return mergeHistogram(region, range, partials->span());
    }

    double measureCopyRate() override {
        // Well past any cache, unless the device is as small as a simulator.
        const std::int64_t wanted = info().type == DeviceType::Gpu ? 512 << 20 : 128 << 20;
        const bool isTiny = info().memoryBytes < 4 * std::int64_t{128 << 20};
        const std::int64_t size =
            isTiny ? 1 << 20 : std::min(wanted, roundUp(info().memoryBytes / 8, 1 << 20));
        const int group = traits_.isCpu ? 1 : std::min(256, traits_.maxGroupSize);
        const int vectors = traits_.isCpu ? 4096 : 2;
        ProgramSource source(size);
        source.define("GROUP", group).define("VECTORS", vectors).include("common/copy.cl");
        const DevicePlan plan{{{source.text(),
                                "copy",
                                {KernelArgument::input(), KernelArgument::output()},
                                {size / 16 / vectors, 1, 1},
                                {group, 1}}}};
        return guarded([&] {
            const BufferPool::Lease input = launcher_.buffers().acquire(size);
            launcher_.queue().enqueueFillBuffer(
                input->buffer, cl_uint4{{0x9E3779B9, 0x7F4A7C15, 0xF39CC060, 0x5CEDC834}}, 0, size);
            std::array<double, 7> times{};
            std::ranges::generate(
                times, [&] { return launcher_.execute(plan, input->buffer, size).report.kernelMs; });
            std::ranges::sort(times);
            return 2e-6 * static_cast<double>(size) / times[times.size() / 2];
        });
    }

private:
    CompiledJob compile(const Job& job) {
        Schedule schedule = job.schedule ? *job.schedule : scheduleFor(job.stage);
        schedule.countsFaults = job.countsFaults;
        return {schedule.name(), launcher_.compiler().compile(
                                     job.stage.computation->plan(schedule, job.inputs.front(), job.output))};
    }

    Execution runUsersKernel(const Job& job, const DeviceInputs& inputs, double timeLimit,
                             const std::stop_token& stop) {
        // The job that writes the input may still be in the queue.
        guarded([&] { return launcher_.queue().finish(); });
        const Schedule schedule = job.schedule ? *job.schedule : scheduleFor(job.stage);
        const DevicePlan plan = job.stage.computation->plan(schedule, job.inputs.front(), job.output);
        const TensorDesc desc = job.output.desc();
        const HostedRun done =
            host_.run(plan.launches.front(), valuesOf(*inputs.front()), desc, timeLimit, stop);
        const std::string warning =
            fmt::format("the kernel never wrote {} of the {} output values, which are shown as 0",
                        done.unwritten, desc.elementCount());
        return {.output = upload(done.output).tensor,
                .kernelMs = done.kernelMs,
                .compileMs = done.compileMs,
                .schedule = schedule.name(),
                .warning = done.unwritten > 0 ? warning : ""};
    }

    Schedule scheduleFor(const Stage& stage) const {
        // A winner may have been found for a step with other values, so it counts only if it is on offer.
        const std::string winner = tuning_.winnerFor(stage);
        const std::vector<Schedule> all =
            winner.empty() ? schedules(*stage.computation) : candidates(*stage.computation);
        const auto found = std::ranges::find(all, winner, &Schedule::name);
        return found != all.end() ? *found : all.front();
    }

    /// Shared memory is not copied: it stays out of the pool for as long as the bytes are held.
    std::shared_ptr<const Bytes> readBytes(const BufferPool::Lease& storage, std::size_t size) {
        return guarded([&]() -> std::shared_ptr<const Bytes> {
            if (storage->host) {
                // Mapping is what brings the host's memory up to date.
                const cl::CommandQueue& queue = launcher_.queue();
                queue.enqueueUnmapMemObject(
                    storage->buffer, queue.enqueueMapBuffer(storage->buffer, CL_TRUE, CL_MAP_READ, 0, size));
                queue.finish();
                return {storage, storage->host.get()};
            }
            return transfers_.read(storage->buffer, size);
        });
    }

    std::shared_ptr<const Bytes> readResult(const Query& query, const DeviceTensor& input) {
        return readBytes(
            guarded([&] { return launcher_.execute(query.plan, bufferOf(input), query.resultBytes); }).output,
            query.resultBytes);
    }

    bool sharesHostMemory_;
    Launcher launcher_;
    JobCache jobs_;
    Transfers transfers_;
    DeviceTraits traits_;
    Tuning tuning_;
    KernelHost host_;
    /// Looks at results that live on the host.
    ReferenceDevice viewer_{info()};
};

}  // namespace

Options Options::standard() {
    const QString cache = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation);
    const std::filesystem::path folder = std::filesystem::path(cache.toStdString()) / "tensorloupe";
    return {.programFolder = folder / "programs", .tuningFile = folder / "tuning.json"};
}

std::unique_ptr<Device> open(const DeviceInfo& info, const Options& options) {
    return guarded(
        [&] { return std::make_unique<OpenClDevice>(info, allDevices().at(info.index), options); });
}

}  // namespace tl::opencl
