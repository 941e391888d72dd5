#include "core/ops/computation.h"

#include "core/ops/device_plan.h"
#include "core/ops/parameter.h"

namespace tl {

Computation::Computation(const TensorDesc& input, const TensorDesc& output)
    : input_(input), output_(input.size.c == output.size.c ? output : output.withoutProfile()) {
    checkedByteCount(output.shape(), sizeOf(output.dtype));
}

Region Computation::inputRegion(const Region& outputRegion) const {
    Region region = outputRegion;
    region.size.c = input().size.c;
    return region;
}

std::vector<Schedule> Computation::variations(const DeviceTraits& /*device*/) const {
    return {};
}

std::span<const Parameter> Computation::declaredParameters() const {
    return {};
}

}  // namespace tl
