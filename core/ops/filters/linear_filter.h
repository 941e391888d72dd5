#pragma once

#include "core/ops/common/border.h"
#include "core/ops/computation.h"

namespace tl {

inline constexpr int kMaxFilterSide = 255;

struct FilterKernel {
    int height = 1;
    int width = 1;
    /// Row by row.
    std::vector<double> weights;
    /// Where the kernel has rank one, it is this column times this row.
    std::vector<double> column;
    std::vector<double> row;

    /// Finds the factors if there are any.
    static FilterKernel dense(int height, int width, std::vector<double> weights);
    static FilterKernel separable(std::vector<double> column, std::vector<double> row);
    bool isSeparable() const { return !row.empty(); }
};

/// sum / divisor + offset, for each channel.
struct FilterSettings {
    FilterKernel kernel;
    double divisor = 1;
    double offset = 0;
    Border border = Border::Reflect101;
    double fill = 0;
    bool keepsAlpha = false;
    /// A slider changes the kernel's size, so no program may be built for one size.
    bool hasSlidingSize = false;
    /// The input element itself, times this, is added too.
    double centerWeight = 0;

    /// The same filter with weights so small that no sum of floats overflows, and a divisor to match.
    FilterSettings withHeadroom() const;
    /// Whether every value past the edge of a picture of bytes is a byte too.
    bool fillsWithByte() const;
};

/// The correlation that `filter`, `gaussian_blur` and `unsharp_mask` share.
class LinearFilter final : public Computation {
public:
    LinearFilter(const TensorDesc& input, DType to, FilterSettings settings);

    const FilterSettings& settings() const { return settings_; }

    std::vector<Tile> partialInputTiles(const Region& outputRegion) const override;
    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return settings_.kernel.isSeparable() ? 4 * in.size.product() : 0;
    }
    double reference(const TileReader& in, const Dims& at) const override;
    std::optional<double> relativeError() const override;
    double absoluteError(const TileReader& in, const Dims& at) const override;
    Interval outputRange(const Interval& input) const override;
    std::vector<Schedule> schedules(const DeviceTraits& device) const override;
    std::vector<Schedule> variations(const DeviceTraits& device) const override;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override;
    double flops() const override;

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override;
    bool isExactInOnnx() const override;

private:
    /// Calls `visit` with each product of a weight and its input.
    template <class Visit>
    void forEachProduct(const TileReader& in, const Dims& at, Visit visit) const;
    bool isCopied(const Dims& at) const { return settings_.keepsAlpha && at.c == input().size.c - 1; }
    /// The most that any schedule makes for one element.
    double additions() const;

    FilterSettings settings_;
    /// What the kernels run.
    FilterSettings scaled_;
};

/// The `to` of those operations.
Parameter filterTypeParameter();

}  // namespace tl
