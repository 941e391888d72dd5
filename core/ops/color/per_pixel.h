#pragma once

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"

namespace tl {

class OnnxValue;

using Color = std::array<double, 3>;

/// Throws UserError unless it is u8, u16 or a float.
void requireColorType(DType type);

/// A step that makes each pixel's colours from its three input colours, as shares of white. Alpha passes.
class PerPixelComputation : public Computation {
public:
    PerPixelComputation(const TensorDesc& input, int outputColors);

    double reference(const TileReader& in, const Dims& at) const final;
    std::optional<double> relativeError() const final;
    double absoluteError(const TileReader& in, const Dims& at) const final;
    Interval outputRange(const Interval& input) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const override;
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override;

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const final;

protected:
    virtual Color convert(const Color& color) const = 0;
    /// The same for three planes.
    virtual OnnxValue convertInOnnx(const OnnxValue& colors) const = 0;
    /// How far f32 arithmetic can be off in each of the results of `convert`.
    virtual Color errorOf(const Color& color) const = 0;
    /// Holds every result of `convert` for colours within `input`.
    virtual Interval rangeOf(const Interval& input) const = 0;
    /// Defines CONVERT for per_pixel.cl, and returns its data.
    virtual std::vector<float> includeIn(ProgramSource& source) const = 0;

private:
    Color colorAt(const TileReader& in, const Dims& at) const;

    double white_ = nominalRange(input().dtype).high;
};

}  // namespace tl
