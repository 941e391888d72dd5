#pragma once

#include "core/ops/device_plan.h"
#include "core/tensor/summary.h"

namespace tl {

/// A plan that looks at a tensor, and writes `resultBytes` for the host to read.
struct Query {
    DevicePlan plan;
    std::int64_t resultBytes = 0;
};

/// The region's elements, dense and in the tensor's layout.
Query cropPlan(const TensorDesc& desc, const Region& region, const DeviceTraits& device);

/// The magnitude that an Extent holds. The least is that of a value other than 0, where there is one.
enum class Sought { Largest, Least };
/// For a float tensor.
Query extentPlan(const TensorDesc& desc, Sought sought, const DeviceTraits& device);
Extent mergeExtent(DType type, Sought sought, std::span<const std::byte> partials);

/// The sums are taken in f32, of the values divided by 2^`exponent`.
Query summaryPlan(const TensorDesc& desc, const Region& region, int exponent, const DeviceTraits& device);
Summary mergeSummary(const TensorDesc& desc, const Region& region, int exponent,
                     std::span<const std::byte> partials);
/// 0, unless the squares of values this large or small leave the range of f32 and need a second pass.
int exponentFor(const Summary& summary);

Query histogramPlan(const TensorDesc& desc, const Region& region, const Interval& range,
                    const DeviceTraits& device);
Histogram mergeHistogram(const Region& region, const Interval& range, std::span<const std::byte> partials);

}  // namespace tl
