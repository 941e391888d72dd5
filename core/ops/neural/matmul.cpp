#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/arguments.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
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

/// An input as a stack of matrices.
struct Matrices {
    Shape stack;
    std::int64_t rows = 1;
    std::int64_t columns = 1;
    bool isTransposed = false;

    /// A vector is a row, or with `asColumn` a column.
    static Matrices of(const TensorDesc& desc, bool asColumn, bool transposes) {
        const Shape shape = withRank(desc.shape(), 2);
        const bool swaps = desc.layout.rank() == 1 ? asColumn : transposes;
        const std::int64_t last = shape.back();
        const std::int64_t other = shape[shape.size() - 2];
        return {{shape.begin(), shape.end() - 2}, swaps ? last : other, swaps ? other : last, swaps};
    }

    std::int64_t rowStep() const { return isTransposed ? 1 : columns; }
    std::int64_t columnStep() const { return isTransposed ? rows : 1; }
    std::int64_t startOf(std::int64_t matrix, const Shape& all) const {
        return broadcastIndex(matrix, stack, all) * rows * columns;
    }
};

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
        // Twelve sums, two vectors of b and a value of a fill AVX2's sixteen registers.
        const int across = std::min(8, device.maxGroupSize);
        return {device.isCpu
                    ? Schedule{"blocks", {1, 1}, {16, 6}}
                    : Schedule{"blocks", {across, std::min(8, device.maxGroupSize / across)}, {8, 4}}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& /*in*/, const Tile& /*out*/) const override {
        const TensorDesc& b = inputs().back();
        ProgramSource source(std::max({input().elementCount(), b.elementCount(), output().elementCount()}));
        source.define("A", input().dtype)
            .define("B", b.dtype)
            .define("OUT", output().dtype)
            .define("VECTORS", schedule.item[0] / 8)
            .define("ROWS", schedule.item[1])
            .define("HAS_DENSE_ROWS", b_.columnStep() == 1 && b_.columns >= schedule.item[0] ? 1 : 0)
            .include("neural/matmul.cl");
        Shape starts;
        for (std::int64_t matrix = 0; matrix < productOf(stack_); ++matrix) {
            starts.insert(starts.end(), {a_.startOf(matrix, stack_), b_.startOf(matrix, stack_)});
        }
        const std::int64_t blocksDown = divideUp(a_.rows, schedule.item[1]) * productOf(stack_);
        return {
            {{source.text(),
              "matmul",
              {KernelArgument::input(), KernelArgument::input(inputs().size() - 1), KernelArgument::output(),
               source.indices(starts), KernelArgument::count(blocksDown), KernelArgument::count(a_.rows),
               KernelArgument::count(b_.columns), KernelArgument::count(a_.columns),
               KernelArgument::count(a_.rowStep()), KernelArgument::count(a_.columnStep()),
               KernelArgument::count(b_.rowStep()), KernelArgument::count(b_.columnStep())},
              {divideUp(b_.columns, schedule.item[0]), blocksDown, 1},
              schedule.group}},
            {},
            2 * schedule.item[0]};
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

std::shared_ptr<const Computation> prepare(const Arguments& args) {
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
        .prepare = prepare,
        .suggest = [](const TensorDesc& /*input*/) { return Values{{"transpose_a", true}}; }};
    return operation;
}

}  // namespace tl
