#include <cmath>
#include <numeric>

#include "core/ops/common/axes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kAxis{.key = "axis",
                      .label = "Axis",
                      .help = "The axis whose values come to add up to 1.",
                      .kind = ParameterKind::Axis,
                      .fallback = "-1"};

class Softmax final : public Computation {
public:
    Softmax(const TensorDesc& input, const TensorDesc& output, std::size_t axis, bool goesByLetter)
        : Computation(input, output), length_(input.shape()[axis]), goesByLetter_(goesByLetter) {
        const Shape shape = input.shape();
        stride_ = productOf({shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()});
    }

    Splitting splitting() const override { return Splitting::None; }
    bool dependsOnLayout() const override { return goesByLetter_; }
    Interval outputRange(const Interval& /*input*/) const override { return {0, 1}; }

    double reference(const TileReader& in, const Dims& at) const override {
        const Line line = lineOf(in, at);
        return std::exp(valueAt(in, at) - line.largest) / line.sum;
    }

    std::optional<double> relativeError() const override { return sumRoundoff(0) + 48 * kRoundoff; }
    /// The rounding of the exponent counts in proportion to its size, and a tiny result may be flushed.
    double absoluteError(const TileReader& in, const Dims& at) const override {
        const double result = reference(in, at);
        return 0x1p-126 +
               (result > 0 ? 2 * kRoundoff * (lineOf(in, at).largest - valueAt(in, at)) * result : 0);
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {{"lines", {device.isCpu ? 1 : std::min(64, device.maxGroupSize), 1}}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& /*in*/, const Tile& /*out*/) const override {
        const std::int64_t lines = input().elementCount() / length_;
        return {{{ProgramSource(input(), output())
                      .define("IS_DENSE", stride_ == 1 ? 1 : 0)
                      .include("neural/softmax.cl")
                      .text(),
                  "softmax",
                  {KernelArgument::input(), KernelArgument::output(), KernelArgument::value(lines),
                   KernelArgument::count(length_), KernelArgument::value(stride_)},
                  {lines, 1, 1},
                  schedule.group}}};
    }

    /// Every opset means the same by the last axis.
    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue lines =
            in[0].stored().as(StoredType::F32).reshaped({-1, length_, stride_}).transposed({0, 2, 1});
        const OnnxValue shares =
            lines.apply("Softmax", {}, {{"axis", ModelAttribute::whole(2)}}).transposed({0, 2, 1});
        return OnnxTensor::ofStored(roundedTo(output().dtype, shares.reshaped(output().shape()), false),
                                    output());
    }

private:
    struct Line {
        double largest = -HUGE_VAL;
        double sum = 0;
    };

    static double valueAt(const TileReader& in, const Dims& at) { return roundTo(DType::F32, in(at)); }

    Line lineOf(const TileReader& in, const Dims& at) const {
        const std::int64_t index = at.dot(input().strides());
        const std::int64_t first = index - index / stride_ % length_ * stride_;
        const auto measure = [&] {
            Line line;
            for (std::int64_t i = 0; i < length_; ++i) {
                line.largest = std::max(line.largest, valueAt(in, input().positionOf(first + i * stride_)));
            }
            for (std::int64_t i = 0; i < length_; ++i) {
                line.sum += std::exp(valueAt(in, input().positionOf(first + i * stride_)) - line.largest);
            }
            return line;
        };
        constexpr std::int64_t kShortLine = 16;
        return length_ <= kShortLine ? measure() : *in.memo({first}, 2 * stride_ + 64, measure);
    }

    std::int64_t length_;
    /// From one element of a line to the next.
    std::int64_t stride_ = 1;
    bool goesByLetter_;
};

std::shared_ptr<const Computation> prepareSoftmax(const Arguments& args) {
    const TensorDesc& input = args.input();
    TensorDesc output = input.withType(input.dtype == DType::F16 ? DType::F16 : DType::F32).withoutProfile();
    output.alpha = Alpha::Unstated;
    return std::make_shared<Softmax>(input, output, axisOf(args, kAxis, input), namesLetters(args, kAxis));
}

}  // namespace

const Operation& operations::softmax() {
    static const Operation operation{.name = "softmax",
                                     .title = "Softmax",
                                     .help = "Turns the scores along one axis into probabilities.",
                                     .keywords = "probability logits scores attention classes",
                                     .parameters = {&kAxis},
                                     .prepare = prepareSoftmax};
    return operation;
}

}  // namespace tl
