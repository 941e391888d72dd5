#include <cmath>

#include "core/ops/operations/list.h"
#include "core/ops/support/rounding_error.h"
#include "core/ops/support/window.h"

namespace tl {
namespace {

const Parameter kTo{.key = "to",
                    .label = "To",
                    .help = "The output type. Values are converted, not scaled.",
                    .kind = ParameterKind::Choice,
                    .choices = typeChoices(),
                    .fallback = "f32"};

class Edges final : public WindowComputation {
public:
    Edges(const TensorDesc& input, DType to) : WindowComputation(input, to, 3, Border::Reflect101) {}

    Tolerance tolerance(double inputMagnitude) const override {
        return sumTolerance(input().dtype, output().dtype, 12, 12 * inputMagnitude);
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("vectors", device, 8)};
    }

private:
    double ofWindow(std::span<double> v) const override {
        return std::hypot(v[2] + 2 * v[5] + v[8] - v[0] - 2 * v[3] - v[6],
                          v[6] + 2 * v[7] + v[8] - v[0] - 2 * v[1] - v[2]);
    }
    void includeIn(ProgramSource& source) const override { source.include("edges.cl"); }
};

}  // namespace

const Operation& operations::edges() {
    static const Operation operation{
        .name = "edges",
        .title = "Edge strength",
        .help = "The magnitude of the Sobel gradient in each channel.",
        .keywords = "edges sobel gradient outline contour",
        .parameters = {&kTo},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Edges>(args.input(), args.type(kTo));
        }};
    return operation;
}

}  // namespace tl
