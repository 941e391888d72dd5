#pragma once

#include "core/devices/common/device.h"
#include "core/devices/opencl/driver/transfers.h"
#include "core/devices/opencl/launcher.h"
#include "core/ops/view/queries.h"

namespace tl::opencl {

/// Answers a Device's questions about tensors that lie in its buffers, and downloads only the answers.
/// Throws DeviceError.
class QueryRunner {
public:
    QueryRunner(Launcher& launcher, Transfers& transfers, const DeviceTraits& traits)
        : launcher_(&launcher), transfers_(&transfers), traits_(&traits) {}

    Download read(const DeviceTensor& tensor, const Region& region);
    Tensor render(const DeviceTensor& tensor, const View& view);
    Extent extentOf(const DeviceTensor& tensor, Sought sought);
    Summary summarize(const DeviceTensor& tensor, const Region& region);
    Histogram histogram(const DeviceTensor& tensor, const Region& region, const Interval& range);

private:
    /// Shared memory is not copied: it stays out of the pool for as long as the bytes are held.
    std::shared_ptr<const Bytes> readBytes(const BufferPool::Lease& storage, std::size_t size);
    /// Asks less of the device where a query's kernel does not suit it.
    std::shared_ptr<const Bytes> answer(const DeviceTensor& input,
                                        const std::function<Query(const DeviceTraits&)>& queryFor);

    Launcher* launcher_;
    Transfers* transfers_;
    const DeviceTraits* traits_;
};

}  // namespace tl::opencl
