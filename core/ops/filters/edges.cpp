#include <cmath>

#include "core/ops/common/onnx_planes.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/filters/window.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kEdgesTo{.key = "to",
                         .label = "To",
                         .help = "The output type. Values are converted, not scaled.",
                         .kind = ParameterKind::Choice,
                         .choices = typeChoices(),
                         .fallback = "f32"};

class Edges final : public WindowComputation {
public:
    Edges(const TensorDesc& input, DType to) : WindowComputation(input, to, 3, Border::Reflect101) {}

    std::optional<double> relativeError() const override { return sumRoundoff(kAdditions); }
    double absoluteError(const TileReader& in, const Dims& at) const override {
        // Each corner counts once in both gradients, each side twice in one, and the centre not at all.
        auto values = windowAt(in, at);
        values[4] = 0;
        Terms terms;
        for (const double value : values) {
            terms.add(2 * std::abs(value));
        }
        // The kernel scales floats down, which costs the lowest bits of subnormal ones.
        return terms.error(kAdditions, 0) + (terms.magnitude() > 0 ? 128 * kSmallestFloat : 0);
    }
    Interval outputRange(const Interval& input) const override {
        return {0, std::sqrt(20.0) * input.width()};
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("vectors", device, 8)};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const OnnxValue x = bordered(in[0].floats(), input().size, {3, 3}, Border::Reflect101);
        const OnnxValue across = correlated(x, input().size.c, {3, 3}, {-1, 0, 1, -2, 0, 2, -1, 0, 1});
        const OnnxValue down = correlated(x, input().size.c, {3, 3}, {-1, -2, -1, 0, 0, 0, 1, 2, 1});
        return resultOfPlanes(*this, (across * across + down * down).apply("Sqrt"));
    }

private:
    static constexpr int kAdditions = 6;

    double ofWindow(std::span<double> v) const override {
        return std::hypot(v[2] - v[0] + 2 * (v[5] - v[3]) + (v[8] - v[6]),
                          v[6] - v[0] + 2 * (v[7] - v[1]) + (v[8] - v[2]));
    }
    void includeIn(ProgramSource& source) const override { source.include("filters/edges.cl"); }
};

}  // namespace

const Operation& operations::edges() {
    static const Operation operation{
        .name = "edges",
        .title = "Edge strength",
        .help = "The magnitude of the Sobel gradient in each channel.",
        .keywords = "edges sobel gradient outline contour",
        .parameters = {&kEdgesTo},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Edges>(args.input(), args.type(kEdgesTo));
        }};
    return operation;
}

}  // namespace tl
