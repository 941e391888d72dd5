#include "core/devices/opencl/query_runner.h"

#include "core/devices/common/stopwatch.h"
#include "core/devices/opencl/buffer_tensor.h"
#include "core/devices/scheduling/schedule_order.h"
#include "core/ops/view/view_tables.h"

namespace tl::opencl {

Download QueryRunner::read(const DeviceTensor& tensor, const Region& region) {
    const TensorDesc desc = tensor.desc().cropped(region);
    const auto crop = [&](const DeviceTraits& traits) { return cropPlan(tensor.desc(), region, traits); };
    const Stopwatch stopwatch;
    const auto bytes = region == tensor.desc().whole() ? readBytes(storageOf(tensor), desc.byteCount())
                                                       : answer(tensor, crop);
    return {{desc, bytes}, stopwatch.ms()};
}

Tensor QueryRunner::render(const DeviceTensor& tensor, const View& view) {
    const auto draw = [&](const DeviceTraits& traits) {
        return Query{renderPlan(view, traits), view.pictureDesc().byteCount()};
    };
    return {view.pictureDesc(), answer(tensor, draw)};
}

Extent QueryRunner::extentOf(const DeviceTensor& tensor, Sought sought) {
    const auto partials =
        answer(tensor, [&](const DeviceTraits& traits) { return extentPlan(tensor.desc(), sought, traits); });
    return mergeExtent(tensor.desc().dtype, sought, partials->span());
}

Summary QueryRunner::summarize(const DeviceTensor& tensor, const Region& region) {
    const auto pass = [&](int exponent) {
        const auto partials = answer(tensor, [&](const DeviceTraits& traits) {
            return summaryPlan(tensor.desc(), region, exponent, traits);
        });
        return mergeSummary(tensor.desc(), region, exponent, partials->span());
    };
    const Summary summary = pass(0);
    return exponentFor(summary) == 0 ? summary : pass(exponentFor(summary));
}

Histogram QueryRunner::histogram(const DeviceTensor& tensor, const Region& region, const Interval& range) {
    const auto partials = answer(tensor, [&](const DeviceTraits& traits) {
        return histogramPlan(tensor.desc(), region, range, traits);
    });
    return mergeHistogram(region, range, partials->span());
}

std::shared_ptr<const Bytes> QueryRunner::readBytes(const BufferPool::Lease& storage, std::size_t size) {
    return guarded([&]() -> std::shared_ptr<const Bytes> {
        if (storage->host) {
            // Mapping is what brings the host's memory up to date.
            const cl::CommandQueue& queue = launcher_->queue();
            queue.enqueueUnmapMemObject(
                storage->buffer, queue.enqueueMapBuffer(storage->buffer, CL_TRUE, CL_MAP_READ, 0, size));
            queue.finish();
            return {storage, storage->host.get()};
        }
        return transfers_->read(storage->buffer, size);
    });
}

std::shared_ptr<const Bytes> QueryRunner::answer(const DeviceTensor& input,
                                                 const std::function<Query(const DeviceTraits&)>& queryFor) {
    std::string firstFault;
    for (const DeviceTraits& traits : everHumblerTraits(*traits_)) {
        const Query query = queryFor(traits);
        try {
            const Launched done =
                guarded([&] { return launcher_->execute(query.plan, bufferOf(input), query.resultBytes); });
            return readBytes(done.output, query.resultBytes);
        } catch (const UnfitKernel& error) {
            firstFault = firstFault.empty() ? error.what() : firstFault;
        }
    }
    throw DeviceError(firstFault);
}

}  // namespace tl::opencl
