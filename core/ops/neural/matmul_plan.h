// How a matrix product runs on an OpenCL device.
#pragma once

#include "core/ops/common/broadcasting.h"
#include "core/ops/device_plan.h"

namespace tl {

/// An input as a stack of matrices.
struct Matrices {
    DType type = DType::F32;
    Shape stack;
    std::int64_t rows = 1;
    std::int64_t columns = 1;
    bool isTransposed = false;

    /// A vector is a row, or with `asColumn` a column.
    static Matrices of(const TensorDesc& desc, bool asColumn, bool transposes) {
        const Shape shape = withRank(desc.shape(), 2);
        const bool swaps = desc.layout.rank() == 1 ? asColumn : transposes;
        const std::int64_t last = shape.back();
        const std::int64_t other = shape[shape.size() - 2];
        return {
            desc.dtype, {shape.begin(), shape.end() - 2}, swaps ? last : other, swaps ? other : last, swaps};
    }

    std::int64_t elementCount() const { return productOf(stack) * rows * columns; }
    std::int64_t rowStep() const { return isTransposed ? 1 : columns; }
    std::int64_t columnStep() const { return isTransposed ? rows : 1; }
    std::int64_t startOf(std::int64_t matrix, const Shape& all) const {
        return broadcastIndex(matrix, stack, all) * rows * columns;
    }
};

struct Factors {
    Matrices a;
    Matrices b;
    /// Their two stacks, broadcast.
    Shape stack;
    /// Which input b is: 0 where it is a too.
    std::size_t inputOfB = 1;
    DType resultType = DType::F32;
};

/// For each kernel that suits the factors, its schedules. The best come first.
std::vector<std::vector<Schedule>> matmulSchedules(const Factors& factors, const DeviceTraits& device);
DevicePlan matmulPlan(const Factors& factors, const Schedule& schedule);

}  // namespace tl
