#pragma once

#include <future>

#include "core/ops/arguments.h"
#include "core/ops/fusion/epilogue.h"

namespace tl {

enum class Activation { None, Relu, LeakyRelu, Elu, Sigmoid, Tanh, Clamp };

/// In the order of Activation.
std::vector<std::string_view> activationNames();

/// A layer's weights at its precision. They do not depend on the input's size, so steps share them.
struct RoundedWeights {
    /// In the order output, y, x, input.
    std::vector<float> values;
    /// For each output channel, the sum of its weights' magnitudes.
    std::vector<double> gains;
};

struct ConvolutionWeights {
    std::int64_t outputs = 0;
    /// In one group.
    std::int64_t inputs = 0;
    int height = 0;
    int width = 0;
    /// Equal digests mean equal sizes and values.
    Digest digest;
    /// They are worked out at their first use, since a model has layers that run only when they are looked
    /// at.
    std::shared_future<RoundedWeights> rounded;

    const std::vector<float>& values() const { return rounded.get().values; }
    std::int64_t taps() const { return inputs * height * width; }
    std::size_t index(std::int64_t output, int y, int x, std::int64_t input) const {
        return ((output * height + y) * width + x) * inputs + input;
    }
};

/// Weights and bias are already rounded to the precision that the layer computes in.
struct ConvolutionSettings {
    ConvolutionWeights weights;
    std::vector<float> bias;
    std::int64_t groups = 1;
    Pair strides{1, 1};
    Pair dilations{1, 1};
    Sides pads;
    Activation activation = Activation::None;
    double alpha = 0;
    Interval limits;
    bool sumsInHalf = false;
    /// Each input pixel is spread over the output, `strides` apart, and `pads` are cut from that.
    bool isTransposed = false;
};

class Convolution final : public EpilogueHost {
public:
    Convolution(const TensorDesc& input, const TensorDesc& output, ConvolutionSettings settings)
        : EpilogueHost(input, output), settings_(std::move(settings)) {}

    const ConvolutionSettings& settings() const { return settings_; }

    Region inputRegion(const Region& outputRegion) const override;
    std::int64_t scratchBytes(const Region& in, const Region& out) const override;
    bool canWriteIntoSlot() const override { return true; }
    double reference(const TileReader& in, const Dims& at) const override;
    std::optional<double> relativeError() const override;
    double absoluteError(const TileReader& in, const Dims& at) const override;
    Interval outputRange(const Interval& input) const override;
    std::vector<Schedule> schedules(const DeviceTraits& device) const override;
    std::vector<Schedule> variations(const DeviceTraits& device) const override;
    bool runsEpilogue(const Schedule& schedule) const override;
    DevicePlan planWith(const Schedule& schedule, const Tile& in, const Tile& out,
                        const Epilogue& epilogue) const override;
    double flops() const override;

    double activate(double x) const;
    /// The root of the sum of the squares of an element's terms, its bias among them.
    double normOfTerms(const TileReader& in, const Dims& at) const;

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override;
    bool isExactInOnnx() const override { return false; }
    std::shared_ptr<const Computation> closestInOnnx() const override;

private:
    /// Calls `visit` with each product of a weight and its input, in the order row, column, channel.
    template <class Visit>
    void forEachProduct(const TileReader& in, const Dims& at, Visit visit) const;

    ConvolutionSettings settings_;
};

/// Eight 3×3 edge and colour filters for each of `groups` groups of `inputs` channels, as oihw.
NumberArray filterBank(std::int64_t groups, std::int64_t inputs, bool lastIsAlpha);

}  // namespace tl
