// quantize and its inverse.
#include <cmath>

#include "core/ops/common/onnx_planes.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/operation_list.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

// Within these limits, the kernel's remainders are neither subnormal nor infinite.
const Parameter kQuantizeScale{.key = "scale",
                               .label = "Scale",
                               .help = "The real value of one integer step.",
                               .kind = ParameterKind::PerChannel,
                               .fallback = std::vector{1.0},
                               .limits = {1e-20, 1e20}};
const Parameter kZeroPoint{.key = "zero_point",
                           .label = "Zero point",
                           .help = "The integer that stands for 0.",
                           .kind = ParameterKind::PerChannel,
                           .fallback = std::vector{0.0},
                           .isWhole = true,
                           .limits = {-(1 << 24), 1 << 24}};
const Parameter kToInteger{.key = "to",
                           .label = "To",
                           .help = "The output type.",
                           .kind = ParameterKind::Choice,
                           .choices = {"u8", "s8", "u16", "s16", "u32", "s32"},
                           .fallback = "u8"};
const Parameter kToFloat{.key = "to",
                         .label = "To",
                         .help = "The output type.",
                         .kind = ParameterKind::Choice,
                         .choices = {"f16", "f32"},
                         .fallback = "f32"};

/// All of its arithmetic is f32.
class Quantization final : public ElementwiseComputation {
public:
    Quantization(const Arguments& args, DType to)
        : ElementwiseComputation(args.input(), args.input().withType(to)),
          scales_(floatsOf(args.perChannel(kQuantizeScale))),
          zeroPoints_(floatsOf(args.perChannel(kZeroPoint))) {}

    double apply(double value, std::int64_t channel) const override {
        const auto x = static_cast<float>(value);
        return makesIntegers() ? std::rint(x / scales_[channel]) + zeroPoints_[channel]
                               : (x - zeroPoints_[channel]) * scales_[channel];
    }

    std::vector<Snippet> snippets() const override {
        Snippet snippet{
            "pointwise/quantize.cl", {{"TO_INTEGERS", makesIntegers() ? "1" : "0"}}, {{}, {}, {}}};
        for (std::size_t c = 0; c < scales_.size(); ++c) {
            snippet.perChannel[0].push_back(encodeElement(DType::F32, scales_[c]));
            snippet.perChannel[1].push_back(encodeElement(DType::F32, zeroPoints_[c]));
            snippet.perChannel[2].push_back(encodeElement(DType::F32, 1 / scales_[c]));
        }
        snippet.perChannel.resize(makesIntegers() ? 3 : 2);
        return only(std::move(snippet));
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = in[0].floats();
        const OnnxValue scale =
            constantAlong(x, Axis::C, std::ssize(scales_), [this](auto c) { return scales_[c]; });
        const OnnxValue zero =
            constantAlong(x, Axis::C, std::ssize(scales_), [this](auto c) { return zeroPoints_[c]; });
        return resultOfPlanes(*this, makesIntegers() ? (x / scale).round() + zero : (x - zero) * scale);
    }

private:
    static std::vector<float> floatsOf(const std::vector<double>& values) {
        return {values.begin(), values.end()};
    }
    bool makesIntegers() const { return !isFloat(output().dtype); }

    std::vector<float> scales_;
    std::vector<float> zeroPoints_;
};

}  // namespace

const Operation& operations::quantize() {
    static const Operation operation{
        .name = "quantize",
        .title = "Quantize",
        .help = "Computes saturate(round(x / scale) + zero_point) for each channel.",
        .keywords = "quantise int8 uint8 affine onnx tflite",
        .parameters = {&kQuantizeScale, &kZeroPoint, &kToInteger},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Quantization>(args, args.type(kToInteger));
        },
        .suggest =
            [](const TensorDesc& input) { return Values{{"scale", nominalRange(input.dtype).high / 255}}; }};
    return operation;
}

const Operation& operations::dequantize() {
    static const Operation operation{
        .name = "dequantize",
        .title = "Dequantize",
        .help = "Computes (q − zero_point) · scale for each channel.",
        .keywords = "dequantise int8 uint8 affine onnx tflite",
        .parameters = {&kQuantizeScale, &kZeroPoint, &kToFloat},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Quantization>(args, args.type(kToFloat));
        }};
    return operation;
}

}  // namespace tl
