#include "core/devices/opencl/opencl_device.h"

#include <QStandardPaths>

#include <fmt/core.h>

#include "core/devices/common/job.h"
#include "core/devices/common/stopwatch.h"
#include "core/devices/kernel_process/kernel_host.h"
#include "core/devices/opencl/buffer_tensor.h"
#include "core/devices/opencl/copy_rate.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/driver/traits.h"
#include "core/devices/opencl/driver/transfers.h"
#include "core/devices/opencl/job_compiler.h"
#include "core/devices/opencl/launcher.h"
#include "core/devices/opencl/query_runner.h"
#include "core/devices/reference/reference_device.h"
#include "core/devices/scheduling/schedule_order.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/rearrangement.h"

namespace tl::opencl {
namespace {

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
          sharesHostMemory_(info.sharesHostMemory),
          launcher_(device, sharesHostMemory_, options),
          jobs_(launcher_.compiler(), constantBudgetFor(info)),
          transfers_(launcher_.context(), device),
          quirks_(findQuirks(options)),
          // A CPU's schedules give each work-item long loops.
          traits_(traitsOf(
              device, options.schedulesAsCpu.value_or(info.type == DeviceType::Cpu) && quirks_.loopLimit == 0,
              launcher_.programs())),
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
            // Transfers have a queue of their own, and a queued kernel may still use a buffer from the pool.
            launcher_.queue().finish();
            const Stopwatch stopwatch;
            transfers_.write(storage->buffer, tensor.bytes());
            return Upload{std::make_shared<BufferTensor>(tensor.desc(), storage), stopwatch.ms()};
        });
    }

    SharedDeviceTensor allocate(const TensorDesc& desc) override {
        // On such a device any job may be handed to the reference, which makes a tensor of its own.
        if (info().flushesSubnormals) {
            return nullptr;
        }
        return guarded(
            [&] { return std::make_shared<BufferTensor>(desc, launcher_.acquireOutput(desc.byteCount())); });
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

    std::vector<Schedule> fallbacks(const Computation& computation) const override {
        return schedulesToTry(computation, traits_);
    }

    void reject(const Stage& stage, const Schedule& schedule) override {
        jobs_.clear();
        tuning_.reject(stage, schedule);
    }

    DevicePlan planOf(const Job& job, std::string_view name) const override {
        std::vector<Schedule> all = candidates(*job.stage.computation);
        std::ranges::copy(fallbacks(*job.stage.computation), std::back_inserter(all));
        // What a run reports may go on after the name.
        const auto lengthInCommon = [=](const Schedule& each) {
            return name.starts_with(each.name()) ? each.name().size() : 0;
        };
        const auto found = std::ranges::max_element(all, {}, lengthInCommon);
        if (found == all.end() || (lengthInCommon(*found) == 0 && !name.empty())) {
            return {};
        }
        return job.stage.computation->plan(name.empty() ? compiler_.orderFor(job.stage).front() : *found,
                                           job.inputs.front(), job.output);
    }

    DriverProgram programOf(const Launch& launch) const override {
        return launcher_.programs().programOf(launch);
    }

    void postponeSaving() override {
        // A GPU's binary is at hand once it is built.
        if (info().type == DeviceType::Cpu) {
            launcher_.programs().postponeSaving();
        }
    }
    bool saveNextProgram() override { return launcher_.programs().saveNextProgram(); }

    KernelSignature describe(const KernelProgram& program, const std::stop_token& stop) override {
        return host_.build(program, stop);
    }

    Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override {
        if (const auto* own = as<UsersKernel>(*job.stage.computation)) {
            return runUsersKernel(*own, inputs, stop);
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
        if (is<Reinterpretation>(*job.stage.computation) || job.output.filledSlots.size() == inputs.size()) {
            return {std::make_shared<BufferTensor>(job.output.whole, storageOf(*inputs.front())),
                    [] { return Execution{.schedule = std::string(kSharesMemory)}; }};
        }
        if (wouldFlush(*job.stage.computation, inputs)) {
            return runOnReference(job, inputs, stop);
        }
        InputBuffers buffers(inputs.size());
        std::ranges::transform(inputs, buffers.begin(), [](const auto& input) { return &bufferOf(*input); });
        std::vector<std::string> passedOver;
        for (;;) {
            const CompiledJob& compiled = guarded([&] {
                return std::cref(jobs_.get(job, [&] { return compiler_.compile(job, passedOver, stop); }));
            });
            try {
                return guarded([&] { return launch(job, compiled, buffers, stop); });
            } catch (const UnfitKernel& error) {
                passedOver = compiled.passedOver;
                passedOver.push_back(fmt::format("{}: {}", compiled.schedule, error.what()));
                jobs_.dropLatest();
            }
        }
    }

    Download read(const DeviceTensor& tensor, const Region& region) override {
        return isOnHost(tensor) ? viewer_.read(tensor, region) : queries_.read(tensor, region);
    }

    Tensor render(const DeviceTensor& tensor, const View& view) override {
        return isOnHost(tensor) ? viewer_.render(tensor, view) : queries_.render(tensor, view);
    }

    Extent extentOf(const DeviceTensor& tensor) override {
        return isOnHost(tensor) ? viewer_.extentOf(tensor) : queries_.extentOf(tensor, Sought::Largest);
    }

    Summary summarize(const DeviceTensor& tensor, const Region& region) override {
        return isOnHost(tensor) ? viewer_.summarize(tensor, region) : queries_.summarize(tensor, region);
    }

    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) override {
        return isOnHost(tensor) ? viewer_.histogram(tensor, region, range)
                                : queries_.histogram(tensor, region, range);
    }

    double measureCopyRate() override { return copyRateOf(launcher_, info(), traits_); }

private:
    Quirks findQuirks(const Options& options) {
        Quirks quirks = quirksOf(info(), launcher_.queue(), launcher_.programs());
        quirks.isUnproven = quirks.isUnproven && options.checksUnprovenDrivers;
        if (quirks.emulatesFma) {
            launcher_.programs().define("SLOW_FMA");
        }
        return quirks;
    }

    /// Whether a step could meet a subnormal value that this device would take for 0.
    bool wouldFlush(const Computation& computation, const DeviceInputs& inputs) {
        if (!info().flushesSubnormals || !computation.hasReference() || is<Rearrangement>(computation)) {
            return false;
        }
        // A difference of larger values is not subnormal either.
        constexpr double kTiny = 0x1p-100;
        return std::ranges::any_of(inputs, [&](const SharedDeviceTensor& input) {
            const double least = input->desc().dtype == DType::F32
                                     ? queries_.extentOf(*input, Sought::Least).magnitude
                                     : 0x1p-24;
            const double result = computation.output().dtype == DType::F32 && !computation.relativeError()
                                      ? computation.outputRange({least, least}).magnitude()
                                      : 0;
            return (least > 0 && least < kTiny) || (result > 0 && result < kTiny);
        });
    }

    StartedJob runOnReference(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) {
        guarded([&] { return launcher_.queue().finish(); });
        DeviceInputs onHost;
        for (const Tensor& values : valuesOf(inputs)) {
            onHost.push_back(viewer_.upload(values).tensor);
        }
        Execution execution = viewer_.run(job, onHost, stop);
        execution.fallback = "the device would flush its subnormal values to 0, so it ran on the reference";
        const SharedDeviceTensor output = std::exchange(execution.output, nullptr);
        return {upload(dynamic_cast<const HostTensor&>(*output).values).tensor,
                [execution] { return execution; }};
    }

    StartedJob launch(const Job& job, const CompiledJob& compiled, const InputBuffers& inputs,
                      const std::stop_token& stop) {
        const TensorDesc desc = job.output.desc();
        const std::optional<std::byte> poison = job.poisonsOutput ? std::optional(kPoison) : std::nullopt;
        const QueuedPlan queued = launcher_.enqueue(
            compiled.plan, inputs,
            job.destination ? storageOf(*job.destination) : launcher_.acquireOutput(desc.byteCount(), poison),
            {job.launches, poison, job.countsFaults ? job.stage.steps.size() * kAllRangeFaults.size() : 0,
             stop, job.isTimed});
        std::string fallback;
        if (!compiled.passedOver.empty()) {
            // A build's log follows its first line.
            const std::string& first = compiled.passedOver.front();
            fallback = fmt::format("it ran as {}, in place of {}", compiled.schedule,
                                   first.substr(0, first.find(":\n")));
        }
        const std::string schedule =
            compiled.schedule + (launcher_.hasEventTimes() ? "" : ", by the wall clock");
        return {job.destination ? job.destination : std::make_shared<BufferTensor>(desc, queued.output),
                [finish = queued.finish, schedule, fallback] {
                    const LaunchReport report = guarded(finish);
                    return Execution{.kernelMs = report.kernelMs,
                                     .compileMs = report.compileMs,
                                     .schedule = schedule,
                                     .fallback = fallback,
                                     .faults = faultsOf(report.counts),
                                     .finding = report.finding};
                }};
    }

    Execution runUsersKernel(const UsersKernel& kernel, const DeviceInputs& inputs,
                             const std::stop_token& stop) {
        // The job that writes the input may still be in the queue.
        guarded([&] { return launcher_.queue().finish(); });
        HostedRun done = host_.run(kernel, valuesOf(inputs), stop);
        done.execution.output = upload(done.output).tensor;
        return done.execution;
    }

    bool sharesHostMemory_;
    Launcher launcher_;
    JobCache jobs_;
    Transfers transfers_;
    Quirks quirks_;
    DeviceTraits traits_;
    Tuning tuning_;
    JobCompiler compiler_{*this, launcher_, traits_, quirks_, tuning_};
    QueryRunner queries_{launcher_, transfers_, traits_};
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
