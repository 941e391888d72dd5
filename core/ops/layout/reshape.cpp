#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/arguments.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/operation_list.h"
#include "core/tensor/layout_guess.h"

namespace tl {
namespace {

const Parameter kShape{.key = "shape",
                       .label = "Shape",
                       .help = "The new lengths, slowest first. One may be -1, for whatever is left.",
                       .kind = ParameterKind::Lengths,
                       .derive = [](const Arguments& args) -> Value {
                           const Shape shape = args.input().shape();
                           return std::vector<double>(shape.begin(), shape.end());
                       },
                       .whenAbsent = "the input's",
                       .isWhole = true,
                       .limits = {-1, 0x1p40}};
const Parameter kReshapeLayout{.key = "layout",
                               .label = "Layout",
                               .help = "The letters of the new axes, such as nchw.",
                               .kind = ParameterKind::Text,
                               .whenAbsent = "guessed from the shape, as for a file"};

Shape shapeOf(const Arguments& args) {
    const std::vector<double> given = args.numbers(kShape);
    Shape shape(given.begin(), given.end());
    if (std::ranges::count(shape, -1) > 1 || std::ranges::count(shape, 0) > 0) {
        throw UserError("shape takes lengths from 1 up, and at most one -1");
    }
    const std::int64_t count = args.input().elementCount();
    // A double cannot overflow here, and is exact wherever the product could fit.
    const double known = std::abs(std::reduce(given.begin(), given.end(), 1.0, std::multiplies()));
    const auto rest = std::ranges::find(shape, -1);
    if (rest == shape.end() ? known != static_cast<double>(count)
                            : std::fmod(static_cast<double>(count), known) != 0) {
        throw UserError(fmt::format("the input is {}, and its {} values do not fill the shape {}",
                                    args.input().text(), count, fmt::join(shape, ",")));
    }
    if (rest != shape.end()) {
        *rest = count / static_cast<std::int64_t>(known);
    }
    return shape;
}

TensorDesc outputOf(const Arguments& args) {
    const TensorDesc& input = args.input();
    const Shape shape = shapeOf(args);
    if (args.isSet(kReshapeLayout)) {
        return TensorDesc::fromShape(input.dtype, Layout::parse(args.text(kReshapeLayout)), shape);
    }
    if (shape == input.shape()) {
        return input;
    }
    const TensorDesc guessed = describeArray(input.dtype, shape, {});
    const bool keepsLetters =
        guessed.isLayoutAmbiguous && !input.isLayoutAmbiguous && shape.size() == input.layout.rank();
    return keepsLetters ? TensorDesc::fromShape(input.dtype, input.layout, shape) : guessed;
}

}  // namespace

const Operation& operations::reshape() {
    static const Operation operation{
        .name = "reshape",
        .title = "Reshape",
        .help = "Gives the same values, in the same order, another shape.",
        .keywords = "view flatten squeeze unsqueeze rank",
        .parameters = {&kShape, &kReshapeLayout},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Reinterpretation>(args.input(), outputOf(args));
        }};
    return operation;
}

}  // namespace tl
