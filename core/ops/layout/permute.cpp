#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/ops/common/axes.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"
#include "core/tensor/layout_guess.h"

namespace tl {
namespace {

const Parameter kAxes{.key = "axes",
                      .label = "Axes",
                      .help = "The input's axes in their new order, slowest first.",
                      .kind = ParameterKind::Axes,
                      .whenAbsent = "reversed"};

class Permute final : public Rearrangement {
public:
    Permute(const TensorDesc& input, const TensorDesc& output, std::vector<std::size_t> axes,
            bool goesByLetters)
        : Rearrangement(input, output), axes_(std::move(axes)), goesByLetters_(goesByLetters) {}

    Dims sourceOf(const Dims& at) const override {
        if (hasConstantSteps()) {
            return at;
        }
        const Shape indices = output().indicesOf(at);
        Shape source(indices.size());
        for (std::size_t i = 0; i < indices.size(); ++i) {
            source[axes_[i]] = indices[i];
        }
        return input().positionOf(source);
    }
    /// With one n axis at most, every axis keeps its letter, and so every element keeps its position.
    bool hasConstantSteps() const override {
        return input().layout.batchRank() < 2 && !input().isLayoutAmbiguous;
    }
    bool movesChannels() const override { return !hasConstantSteps(); }
    bool dependsOnLayout() const override { return goesByLetters_; }

private:
    std::vector<std::size_t> axes_;
    bool goesByLetters_;
};

std::shared_ptr<const Computation> preparePermute(const Arguments& args) {
    const TensorDesc& input = args.input();
    std::vector<std::size_t> axes(input.layout.rank());
    std::iota(axes.rbegin(), axes.rend(), 0);
    if (args.isSet(kAxes)) {
        axes = axesOf(args, kAxes, input);
    }
    if (axes.size() != input.layout.rank()) {
        throw UserError(
            fmt::format("axes must name each of the {} axes of {}", input.layout.rank(), input.text()));
    }
    std::string letters;
    Shape shape;
    for (const std::size_t axis : axes) {
        letters += input.layout.name()[axis];
        shape.push_back(input.shape()[axis]);
    }
    // Letters that are not known, or n axes that are now apart, give way to those that a file would get.
    const bool keepsLetters = Layout::isValid(letters) && !input.isLayoutAmbiguous;
    TensorDesc output = describeArray(input.dtype, shape,
                                      keepsLetters ? std::optional(Layout::parse(letters)) : std::nullopt);
    if (keepsLetters) {
        output.alpha = input.alpha;
        output.profile = input.profile;
    }
    return std::make_shared<Permute>(input, output, axes, args.isSet(kAxes) && namesLetters(args, kAxes));
}

}  // namespace

const Operation& operations::permute() {
    static const Operation operation{
        .name = "permute",
        .title = "Permute",
        .help = "Puts the axes in another order, as NumPy's transpose does. Each keeps its letter.",
        .keywords = "axes swap move order dimensions",
        .parameters = {&kAxes},
        .prepare = preparePermute};
    return operation;
}

}  // namespace tl
