#include "ui/viewer/input_preview.h"

#include "core/devices/reference/reference_device.h"
#include "core/engine/interactive/inspector.h"
#include "core/ops/device_plan.h"
#include "core/tensor/element.h"
#include "ui/evaluation/result_inspector.h"

namespace tl::ui {

QImage previewOf(const Tensor& whole) {
    constexpr std::int64_t kLongestSide = 720;
    TensorDesc desc = whole.desc();
    if (desc.size.n > 1 || desc.size.c > 4 || desc.isLayoutAmbiguous) {
        return {};
    }
    const std::int64_t step = divideUp(std::max(desc.size.h, desc.size.w), kLongestSide);
    desc.size.h = divideUp(desc.size.h, step);
    desc.size.w = divideUp(desc.size.w, step);
    Bytes bytes(desc.byteCount());
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        const Dims at = desc.positionOf(i);
        storeElement(desc.dtype, bytes.data(), i, whole.at({0, at.c, at.h * step, at.w * step}));
    }
    ReferenceDevice host{DeviceInfo()};
    return imageOf(Inspector(host).asShown({host.upload({desc, std::move(bytes)}).tensor}, {}));
}

}  // namespace tl::ui
