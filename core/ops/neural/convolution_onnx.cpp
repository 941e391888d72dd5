// How a Convolution is written in ONNX.
#include "core/ops/common/onnx_planes.h"
#include "core/ops/neural/convolution.h"

namespace tl {
namespace {

/// As oihw, or for a transposed layer with all inputs first and then one group's outputs.
OnnxValue weightsInOnnx(const OnnxValue& like, const ConvolutionSettings& layer) {
    const ConvolutionWeights& weights = layer.weights;
    const std::int64_t groupOutputs = weights.outputs / layer.groups;
    const int area = weights.height * weights.width;
    std::vector<double> values(weights.outputs * weights.taps());
    for (std::int64_t output = 0; output < weights.outputs; ++output) {
        for (std::int64_t input = 0; input < weights.inputs; ++input) {
            const std::int64_t filter =
                layer.isTransposed
                    ? (output / groupOutputs * weights.inputs + input) * groupOutputs + output % groupOutputs
                    : output * weights.inputs + input;
            for (int tap = 0; tap < area; ++tap) {
                values[filter * area + tap] =
                    weights.values()[weights.index(output, tap / weights.width, tap % weights.width, input)];
            }
        }
    }
    return like.constant({layer.isTransposed ? layer.groups * weights.inputs : weights.outputs,
                          layer.isTransposed ? groupOutputs : weights.inputs, weights.height, weights.width},
                         values);
}

OnnxValue activatedInOnnx(const OnnxValue& x, const ConvolutionSettings& layer) {
    switch (layer.activation) {
    case Activation::None: break;
    case Activation::Relu: return x.apply("Relu");
    case Activation::LeakyRelu:
        return x.apply("LeakyRelu", {}, {{"alpha", ModelAttribute::real(layer.alpha)}});
    case Activation::Elu: return x.apply("Elu", {}, {{"alpha", ModelAttribute::real(layer.alpha)}});
    case Activation::Sigmoid: return x.apply("Sigmoid");
    case Activation::Tanh: return x.apply("Tanh");
    case Activation::Clamp: return x.clamped(layer.limits.low, layer.limits.high);
    }
    return x;
}

}  // namespace

OnnxTensor Convolution::toOnnx(const std::vector<OnnxTensor>& in) const {
    const ConvolutionWeights& weights = settings_.weights;
    const Pair strides = settings_.strides;
    const Pair dilations = settings_.dilations;
    const Sides pads = settings_.pads;
    OnnxAttributes attributes{{"group", ModelAttribute::whole(settings_.groups)},
                              {"kernel_shape", ModelAttribute::wholes({weights.height, weights.width})},
                              {"strides", ModelAttribute::wholes({strides.y, strides.x})},
                              {"dilations", ModelAttribute::wholes({dilations.y, dilations.x})}};
    const OnnxValue x = in[0].floats();
    const OnnxValue filters = weightsInOnnx(x, settings_);
    const std::vector<double> biases(settings_.bias.begin(), settings_.bias.end());
    if (!settings_.isTransposed) {
        attributes.emplace("pads", ModelAttribute::wholes({pads.top, pads.left, pads.bottom, pads.right}));
        return resultOfPlanes(
            *this,
            activatedInOnnx(x.apply("Conv", {filters, x.constant({weights.outputs}, biases)}, attributes),
                            settings_));
    }
    // The output may reach past the last tap, so it is cut from one with enough zeros after that.
    const Dims& size = output().size;
    const OnnxValue spread = padded(x.apply("ConvTranspose", {filters}, attributes),
                                    {0, 0, strides.y + dilations.y, strides.x + dilations.x}, 0)
                                 .sliced(placeOf(Axis::H), pads.top, pads.top + size.h)
                                 .sliced(placeOf(Axis::W), pads.left, pads.left + size.w);
    return resultOfPlanes(
        *this, activatedInOnnx(spread + x.constant(shapeAlong(Axis::C, size.c), biases), settings_));
}

std::shared_ptr<const Computation> Convolution::closestInOnnx() const {
    ConvolutionSettings inFloats = settings_;
    inFloats.sumsInHalf = false;
    return settings_.sumsInHalf ? std::make_shared<Convolution>(input(), output(), inFloats) : nullptr;
}

}  // namespace tl
