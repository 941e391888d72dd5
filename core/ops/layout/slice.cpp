#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/axes.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kSliceAxis{
    .key = "axis", .label = "Axis", .help = "The axis to cut.", .kind = ParameterKind::Axis, .fallback = "0"};

Interval placesOf(const Arguments& args) {
    try {
        return {0, static_cast<double>(args.input().shape()[axisOf(args, kSliceAxis, args.input())])};
    } catch (const UserError&) {
        // The step itself reports the axis.
        return {0, 1};
    }
}

const Parameter kStart{.key = "start",
                       .label = "Start",
                       .help = "The first index. A negative one counts from the end.",
                       .whenAbsent = "the first, or the last for a negative step",
                       .isWhole = true,

                       .deriveSlider = placesOf};
const Parameter kStop{.key = "stop",
                      .label = "Stop",
                      .help = "The index to stop before. A negative one counts from the end.",
                      .whenAbsent = "past the end",
                      .isWhole = true,

                      .deriveSlider = placesOf};
const Parameter kStep{.key = "step",
                      .label = "Step",
                      .help = "From one index to the next. A negative one goes backwards.",
                      .fallback = 1.0,
                      .isWhole = true,

                      .slider = Interval{-4, 8}};

struct Cut {
    std::size_t axis = 0;
    std::int64_t start = 0;
    std::int64_t step = 1;
    std::int64_t count = 0;
};

/// As Python's `slice.indices`.
Cut cutOf(const Arguments& args) {
    const std::size_t axis = axisOf(args, kSliceAxis, args.input());
    const auto length = static_cast<double>(args.input().shape()[axis]);
    const double step = std::clamp(args.number(kStep), -length, length);
    if (step == 0) {
        throw UserError("step cannot be 0");
    }
    const Interval ends = step > 0 ? Interval{0, length} : Interval{-1, length - 1};
    const auto index = [&](const Parameter& parameter, double usual) {
        if (!args.isSet(parameter)) {
            return usual;
        }
        const double given = args.number(parameter);
        return std::clamp(given < 0 ? given + length : given, ends.low, ends.high);
    };
    const double start = index(kStart, step > 0 ? ends.low : ends.high);
    const double stop = index(kStop, step > 0 ? ends.high : ends.low);
    const double count = std::ceil((stop - start) / step);
    if (count < 1) {
        throw UserError(fmt::format("from {} to {} by {} leaves nothing of an axis that is {} long", start,
                                    stop, args.number(kStep), length));
    }
    return {axis, static_cast<std::int64_t>(start), static_cast<std::int64_t>(step),
            static_cast<std::int64_t>(count)};
}

class Slice final : public Rearrangement {
public:
    Slice(const TensorDesc& input, const TensorDesc& output, const Cut& cut, bool goesByLetter)
        : Rearrangement(input, output),
          cut_(cut),
          along_(axisOf(input.layout.name()[cut.axis])),
          goesByLetter_(goesByLetter) {}

    Dims sourceOf(const Dims& at) const override {
        if (hasConstantSteps()) {
            Dims source = at;
            source[along_] = cut_.start + at[along_] * cut_.step;
            return source;
        }
        Shape indices = output().indicesOf(at);
        indices[cut_.axis] = cut_.start + indices[cut_.axis] * cut_.step;
        return input().positionOf(indices);
    }
    bool hasConstantSteps() const override { return along_ != Axis::N || input().layout.batchRank() == 1; }
    std::int64_t bytesMoved() const override { return 2 * output().byteCount(); }
    bool movesChannels() const override { return along_ == Axis::C; }
    bool dependsOnLayout() const override { return goesByLetter_; }

private:
    Cut cut_;
    Axis along_;
    bool goesByLetter_;
};

std::shared_ptr<const Computation> prepareSlice(const Arguments& args) {
    const TensorDesc& input = args.input();
    const Cut cut = cutOf(args);
    Shape shape = input.shape();
    shape[cut.axis] = cut.count;
    TensorDesc output = input.withShape(shape);
    if (input.layout.name()[cut.axis] == 'c' && (cut.count < input.size.c || cut.step < 0)) {
        const bool endsWithAlpha =
            cut.count > 1 && cut.start + (cut.count - 1) * cut.step == input.size.c - 1;
        output.alpha = endsWithAlpha ? input.alpha : Alpha::Unstated;
        output.profile = {};
    }
    return std::make_shared<Slice>(input, output, cut, namesLetters(args, kSliceAxis));
}

}  // namespace

const Operation& operations::slice() {
    static const Operation operation{.name = "slice",
                                     .title = "Slice",
                                     .help = "Keeps start:stop:step of one axis, as in Python.",
                                     .keywords = "index select frame page range every reverse subsample",
                                     .parameters = {&kSliceAxis, &kStart, &kStop, &kStep},
                                     .prepare = prepareSlice};
    return operation;
}

}  // namespace tl
