#include "core/devices/opencl/opencl_device.h"

#include <QStandardPaths>

#include "core/devices/job.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/launcher.h"
#include "core/devices/stopwatch.h"
#include "core/ops/view/queries.h"
#include "core/ops/view/view_tables.h"

namespace tl::opencl {
namespace {

struct BufferTensor final : DeviceTensor {
    BufferTensor(const TensorDesc& desc, BufferPool::Lease lease)
        : DeviceTensor(desc), buffer(std::move(lease)) {}

    BufferPool::Lease buffer;
};

const cl::Buffer& bufferOf(const DeviceTensor& tensor) {
    return *dynamic_cast<const BufferTensor&>(tensor).buffer;
}

class OpenClDevice final : public Device {
public:
    OpenClDevice(const DeviceInfo& info, const cl::Device& device, const Options& options)
        : Device(info),
          sharesHostMemory_(info.type == DeviceType::Cpu),
          traits_{options.schedulesAsCpu.value_or(info.type == DeviceType::Cpu), info.computeUnits,
                  static_cast<int>(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()),
                  static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>())},
          launcher_(device, sharesHostMemory_, options) {}

    Upload upload(const Tensor& tensor) override {
        return guarded([&] {
            if (sharesHostMemory_) {
                const auto buffer = std::make_shared<cl::Buffer>(wrapHostMemory(
                    launcher_.context(), CL_MEM_READ_ONLY, tensor.bytes(), std::make_shared<Tensor>(tensor)));
                return Upload{std::make_shared<BufferTensor>(tensor.desc(), buffer)};
            }
            const BufferPool::Lease buffer = launcher_.buffers().acquire(tensor.bytes().size());
            const Stopwatch stopwatch;
            launcher_.queue().enqueueWriteBuffer(*buffer, CL_TRUE, 0, tensor.bytes().size(),
                                                 tensor.bytes().data());
            launcher_.queue().finish();
            return Upload{std::make_shared<BufferTensor>(tensor.desc(), buffer), stopwatch.ms()};
        });
    }

    std::vector<Schedule> schedules(const Computation& computation) const override {
        return computation.schedules(traits_);
    }

    Execution run(const Job& job, const DeviceTensor& input, const std::stop_token& /*stop*/) override {
        const Computation& computation = *job.stage.computation;
        const Schedule schedule = job.schedule ? *job.schedule : schedules(computation).front();
        const DevicePlan plan = computation.plan(schedule, job.input, job.output);
        const TensorDesc desc = job.output.desc();
        const Launched launched =
            guarded([&] { return launcher_.execute(plan, bufferOf(input), desc.byteCount(), job.launches); });
        return {std::make_shared<BufferTensor>(desc, launched.output), launched.kernelMs, launched.compileMs,
                schedule.name()};
    }

    Download read(const DeviceTensor& tensor, const Region& region) override {
        const TensorDesc desc = tensor.desc().cropped(region);
        const Stopwatch stopwatch;
        Bytes bytes = region == tensor.desc().whole()
                          ? readBytes(bufferOf(tensor), desc.byteCount())
                          : readResult(cropPlan(tensor.desc(), region, traits_), tensor);
        return {{desc, std::move(bytes)}, stopwatch.ms()};
    }

    Tensor render(const DeviceTensor& tensor, const View& view) override {
        return {view.pictureDesc(),
                readResult({renderPlan(view, traits_), view.pictureDesc().byteCount()}, tensor)};
    }

    Summary summarize(const DeviceTensor& tensor, const Region& region) override {
        const auto pass = [&](int exponent) {
            const Bytes partials = readResult(summaryPlan(tensor.desc(), region, exponent, traits_), tensor);
            return mergeSummary(tensor.desc(), region, exponent, partials.span());
        };
        const Summary summary = pass(0);
        return exponentFor(summary) == 0 ? summary : pass(exponentFor(summary));
    }

    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) override {
        const Bytes partials = readResult(histogramPlan(tensor.desc(), region, range, traits_), tensor);
        return mergeHistogram(region, range, partials.span());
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
        source.define("GROUP", group).define("VECTORS", vectors).include("copy.cl");
        const DevicePlan plan{{{source.text(),
                                "copy",
                                {KernelArgument::input(), KernelArgument::output()},
                                {size / 16 / vectors, 1, 1},
                                {group, 1}}}};
        return guarded([&] {
            const BufferPool::Lease input = launcher_.buffers().acquire(size);
            launcher_.queue().enqueueFillBuffer(
                *input, cl_uint4{{0x9E3779B9, 0x7F4A7C15, 0xF39CC060, 0x5CEDC834}}, 0, size);
            std::array<double, 7> times{};
            std::ranges::generate(times, [&] { return launcher_.execute(plan, *input, size).kernelMs; });
            std::ranges::sort(times);
            return 2e-6 * static_cast<double>(size) / times[times.size() / 2];
        });
    }

private:
    Bytes readBytes(const cl::Buffer& buffer, std::size_t size) const {
        Bytes bytes(size);
        guarded([&] { return launcher_.queue().enqueueReadBuffer(buffer, CL_TRUE, 0, size, bytes.data()); });
        return bytes;
    }

    Bytes readResult(const Query& query, const DeviceTensor& input) {
        const Launched launched =
            guarded([&] { return launcher_.execute(query.plan, bufferOf(input), query.resultBytes); });
        return readBytes(*launched.output, query.resultBytes);
    }

    bool sharesHostMemory_;
    DeviceTraits traits_;
    Launcher launcher_;
};

}  // namespace

Options Options::standard() {
    const QString cache = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation);
    return {std::filesystem::path(cache.toStdString()) / "tensorloupe" / "programs"};
}

std::unique_ptr<Device> open(const DeviceInfo& info, const Options& options) {
    return guarded(
        [&] { return std::make_unique<OpenClDevice>(info, allDevices().at(info.index), options); });
}

}  // namespace tl::opencl
