#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/arguments.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/computation.h"
#include "core/ops/neural/matmul_plan.h"
#include "core/ops/onnx/onnx_tensor.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kTransposeA{.key = "transpose_a",
                            .label = "Transpose a",
                            .help = "Swap the last two axes of a first.",
                            .kind = ParameterKind::Flag,
                            .fallback = false};
const Parameter kTransposeB{.key = "transpose_b",
                            .label = "Transpose b",
                            .help = "Swap the last two axes of b first. Without a second input, b is a.",
                            .kind = ParameterKind::Flag,
                            .fallback = false};

class MatrixProduct final : public Computation {
public:
    MatrixProduct(std::vector<TensorDesc> inputs, const TensorDesc& output, Matrices a, Matrices b,
                  Shape stack)
        : Computation(std::move(inputs), output),
          a_(std::move(a)),
          b_(std::move(b)),
          stack_(std::move(stack)) {}

    Splitting splitting() const override { return Splitting::None; }
    bool dependsOnLayout() const override { return false; }
    double flops() const override { return 2 * depth() * static_cast<double>(output().elementCount()); }

    double reference(const TileReader& in, const Dims& at) const override {
        double sum = 0;
        forEachProduct(in, at, [&](double product) { sum += product; });
        return sum;
    }

    std::optional<double> relativeError() const override { return sumRoundoff(depth()); }
    double absoluteError(const TileReader& in, const Dims& at) const override {
        Terms terms;
        forEachProduct(in, at, [&](double product) { terms.add(product); });
        constexpr double kMostAlike = 2048;
        return terms.magnitude() > limitsOf(DType::F32).high ? HUGE_VAL : terms.error(depth(), kMostAlike);
    }
    Interval outputRange(const Interval& input) const override {
        const double largest = depth() * input.magnitude() * input.magnitude();
        return {-largest, largest};
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        std::vector<Schedule> best;
        std::ranges::transform(matmulSchedules(factors(), device), std::back_inserter(best),
                               [](const std::vector<Schedule>& ofKernel) { return ofKernel.front(); });
        return best;
    }
    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return matmulSchedules(factors(), device).front();
    }

    DevicePlan plan(const Schedule& schedule, const Tile& /*in*/, const Tile& /*out*/) const override {
        return matmulPlan(factors(), schedule);
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const auto stackOf = [](const OnnxTensor& given, const Matrices& own) {
            const OnnxValue values = given.stored().as(StoredType::F32);
            Shape shape = own.stack;
            shape.insert(shape.end(), {own.rows, own.columns});
            return (own.isTransposed ? values.reshaped({-1, own.columns, own.rows}).transposed({0, 2, 1})
                                     : values)
                .reshaped(shape);
        };
        const OnnxValue product = stackOf(in.front(), a_).apply("MatMul", {stackOf(in.back(), b_)});
        return OnnxTensor::ofStored(roundedTo(output().dtype, product.reshaped(output().shape()), false),
                                    output());
    }

private:
    Factors factors() const { return {a_, b_, stack_, inputs().size() - 1, output().dtype}; }
    double depth() const { return static_cast<double>(a_.columns); }

    template <class Visit>
    void forEachProduct(const TileReader& in, const Dims& at, Visit visit) const {
        const std::int64_t index = at.dot(output().strides());
        const std::int64_t matrix = index / b_.columns / a_.rows;
        const std::int64_t row = a_.startOf(matrix, stack_) + index / b_.columns % a_.rows * a_.rowStep();
        const std::int64_t column = b_.startOf(matrix, stack_) + index % b_.columns * b_.columnStep();
        for (std::int64_t k = 0; k < a_.columns; ++k) {
            visit(in(input().positionOf(row + k * a_.columnStep())) *
                  in(inputs().size() - 1, inputs().back().positionOf(column + k * b_.rowStep())));
        }
    }

    Matrices a_;
    Matrices b_;
    Shape stack_;
};

std::shared_ptr<const Computation> prepareMatmul(const Arguments& args) {
    const TensorDesc& first = args.input();
    const TensorDesc& second = args.inputs().back();
    const Matrices a = Matrices::of(first, false, args.flag(kTransposeA));
    const Matrices b = Matrices::of(second, true, args.flag(kTransposeB));
    const std::optional<Shape> stack = broadcastShapes(a.stack, b.stack);
    if (!stack || a.columns != b.rows || first.layout.rank() == 0 || second.layout.rank() == 0) {
        throw UserError(
            fmt::format("a is {} and b is {}; a needs as many columns as b has rows, and the axes before "
                        "those must broadcast",
                        formatShape(first.shape()), formatShape(second.shape())));
    }
    Shape shape = *stack;
    if (first.layout.rank() > 1) {
        shape.push_back(a.rows);
    }
    if (second.layout.rank() > 1) {
        shape.push_back(b.columns);
    }
    const std::string letters = std::string(std::max<std::size_t>(shape.size(), 2) - 2, 'n') + "hw";
    const DType type = first.dtype == DType::F16 && second.dtype == DType::F16 ? DType::F16 : DType::F32;
    const TensorDesc output =
        TensorDesc::fromShape(type, Layout::parse(letters.substr(letters.size() - shape.size())), shape);
    return std::make_shared<MatrixProduct>(args.inputs(), output, a, b, *stack);
}

}  // namespace

const Operation& operations::matmul() {
    static const Operation operation{
        .name = "matmul",
        .title = "Matrix product",
        .help = "Multiplies the matrices in the last two axes, as NumPy's matmul does.",
        .keywords = "gemm dot linear dense attention gram",
        .parameters = {&kTransposeA, &kTransposeB},
        .mostInputs = 2,
        .inputNames = {"a", "b"},
        .prepare = prepareMatmul,
        .suggest = [](const TensorDesc& /*input*/) { return Values{{"transpose_a", true}}; }};
    return operation;
}

}  // namespace tl
