#pragma once

#include "core/ops/computation.h"
#include "core/ops/support/border.h"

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
};

/// The correlation that `filter`, `gaussian_blur` and `unsharp_mask` share.
class LinearFilter final : public Computation {
public:
    LinearFilter(const TensorDesc& input, DType to, FilterSettings settings);

    const FilterSettings& settings() const { return settings_; }

    Region inputRegion(const Region& outputRegion) const override;
    std::int64_t scratchBytes(const Region& in, const Region& /*out*/) const override {
        return settings_.kernel.isSeparable() ? 4 * in.size.product() : 0;
    }
    double reference(const TileReader& in, const Dims& at) const override;
    Tolerance tolerance(double inputMagnitude) const override;
    std::vector<Schedule> schedules(const DeviceTraits& device) const override;
    std::vector<Schedule> variations(const DeviceTraits& device) const override;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override;
    double flops() const override;

private:
    FilterSettings settings_;
};

/// The `to` of those operations.
Parameter filterTypeParameter();

}  // namespace tl
