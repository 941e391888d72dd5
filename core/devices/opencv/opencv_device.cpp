#include "core/devices/opencv/opencv_device.h"

#include <opencv2/core.hpp>

#include "core/devices/common/job.h"
#include "core/devices/common/stopwatch.h"
#include "core/devices/opencv/adapters.h"
#include "core/ops/computation.h"
#include "core/ops/computation_kinds.h"

namespace tl {
namespace {

cv::Mat imageAt(const TensorDesc& desc, const std::byte* data, std::int64_t image) {
    return {static_cast<int>(desc.size.h), static_cast<int>(desc.size.w),
            CV_MAKETYPE(opencv::depthOf(desc.dtype).value(), static_cast<int>(desc.size.c)),
            const_cast<std::byte*>(data) + image * (desc.byteCount() / desc.size.n)};
}

struct Timed {
    Tensor output;
    double ms = 0;
};

/// Only OpenCV's own calls are timed, not the changes of layout.
Timed applyToEachImage(const opencv::ImageFunction& function, const Tensor& input, const TensorDesc& output) {
    const Tensor images = input.withLayout(Layout::parse("nhwc"));
    const TensorDesc desc = output.withLayout(images.desc().layout);
    Bytes bytes(desc.byteCount());
    std::ranges::fill(bytes.span(), std::byte{});
    const Stopwatch stopwatch;
    for (std::int64_t n = 0; n < desc.size.n; ++n) {
        const cv::Mat target = imageAt(desc, bytes.data(), n);
        cv::Mat result = target;
        function(imageAt(images.desc(), images.bytes().data(), n), result);
        CV_Assert(result.size == target.size && result.type() == target.type());
        result.copyTo(target);
    }
    const double ms = stopwatch.ms();
    return {Tensor(desc, std::move(bytes)).withLayout(output.layout).reinterpreted(output), ms};
}

}  // namespace

std::string OpenCvDevice::libraryVersion() {
    return cv::getVersionString();
}

Execution OpenCvDevice::run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) {
    if (is<Reinterpretation>(*job.stage.computation)) {
        return ReferenceDevice::run(job, inputs, stop);
    }
    std::string lack = "not in OpenCV";
    if (const opencv::ImageFunction function = opencv::adapterFor(*job.stage.steps.front());
        function && job.output.isWhole()) {
        try {
            const Timed timed = applyToEachImage(function, valuesOf(*inputs.front()), job.output.whole);
            return withFaults({.output = upload(timed.output).tensor,
                               .kernelMs = timed.ms,
                               .schedule = "OpenCV",
                               .finding = job.stage.computation->finding(TileReader(Device::valuesOf(inputs)),
                                                                         job.output.region)},
                              job, inputs);
        } catch (const cv::Exception& error) {
            lack = "OpenCV refused it (" + error.err + ")";
        }
    }
    Execution execution = ReferenceDevice::run(job, inputs, stop);
    execution.fallback = lack + ", so run on the reference";
    return execution;
}

}  // namespace tl
