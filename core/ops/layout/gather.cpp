#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/axes.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kGatherAxis{.key = "axis",
                            .label = "Axis",
                            .help = "The axis to pick along.",
                            .kind = ParameterKind::Axis,
                            .fallback = "0"};
const Parameter kIndices{
    .key = "indices",
    .label = "Indices",
    .help = "The places to take, in their new order. A negative one counts from the end.",
    .kind = ParameterKind::Matrix,
    .fallback = Asset::of({{1}, {0}}),
    .isWhole = true};

class Gather final : public Rearrangement {
public:
    Gather(const TensorDesc& input, const TensorDesc& output, std::size_t axis, Shape indices,
           bool goesByLetter)
        : Rearrangement(input, output),
          axis_(axis),
          along_(axisOf(input.layout.name()[axis])),
          indices_(std::move(indices)),
          goesByLetter_(goesByLetter) {}

    Dims sourceOf(const Dims& at) const override {
        if (along_ != Axis::N || input().layout.batchRank() == 1) {
            Dims source = at;
            source[along_] = indices_[at[along_]];
            return source;
        }
        Shape place = output().indicesOf(at);
        place[axis_] = indices_[place[axis_]];
        return input().positionOf(place);
    }
    /// A tile's first two places say nothing of the others, so only whole rows are safe.
    Splitting splitting() const override { return Splitting::Bands; }
    std::int64_t bytesMoved() const override { return 2 * output().byteCount(); }
    bool movesChannels() const override { return along_ == Axis::C; }
    bool dependsOnLayout() const override { return goesByLetter_; }

private:
    std::size_t axis_;
    Axis along_;
    Shape indices_;
    bool goesByLetter_;
};

std::shared_ptr<const Computation> prepareGather(const Arguments& args) {
    const TensorDesc& input = args.input();
    const std::size_t axis = axisOf(args, kGatherAxis, input);
    Shape shape = input.shape();
    const auto length = static_cast<double>(shape[axis]);
    Shape indices;
    const std::shared_ptr<const NumberArray> given = args.array(kIndices);
    for (const double index : given->values) {
        if (index < -length || index >= length) {
            throw UserError(fmt::format("indices has {}, but the axis is {} long", index, length));
        }
        indices.push_back(static_cast<std::int64_t>(index < 0 ? index + length : index));
    }
    shape[axis] = std::ssize(indices);
    TensorDesc output = input.withShape(shape);
    if (input.layout.name()[axis] == 'c') {
        output.alpha = Alpha::Unstated;
        output.profile = {};
    }
    return std::make_shared<Gather>(input, output, axis, std::move(indices), namesLetters(args, kGatherAxis));
}

}  // namespace

const Operation& operations::gather() {
    static const Operation operation{.name = "gather",
                                     .title = "Gather",
                                     .help = "Picks places along one axis, as NumPy's take does.",
                                     .keywords = "take index select reorder repeat",
                                     .parameters = {&kGatherAxis, &kIndices},
                                     .prepare = prepareGather};
    return operation;
}

}  // namespace tl
