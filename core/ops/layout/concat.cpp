#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/axes.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/computation.h"
#include "core/ops/loops/snippet.h"
#include "core/ops/loops/strided_loop.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

constexpr std::size_t kMostInputs = 64;

const Parameter kConcatAxis{.key = "axis",
                            .label = "Axis",
                            .help = "The first input's axis to join along. A letter that it lacks is added.",
                            .kind = ParameterKind::Axis,
                            .fallback = "c"};

/// An element of one of the inputs.
struct Source {
    std::size_t input = 0;
    Dims at;
};

/// A box of the output that comes from one input.
struct Piece {
    Region box;
    Source corner;
};

class Concat final : public Computation {
public:
    /// Along `axis`, the output is rounds in which each input in turn gives its share. There is more than one
    /// round only where further n axes come before the one that is joined.
    Concat(std::vector<TensorDesc> inputs, const TensorDesc& output, Axis axis, Shape shares,
           bool goesByLetters)
        : Computation(std::move(inputs), output),
          axis_(axis),
          shares_(std::move(shares)),
          goesByLetters_(goesByLetters) {}

    Splitting splitting() const override { return Splitting::Boxes; }
    bool dependsOnLayout() const override { return goesByLetters_; }

    std::optional<Slot> slotOf(std::size_t input) const override {
        const TensorDesc& part = inputs()[input];
        const Slot slot{std::reduce(shares_.data(), &shares_[input]), output().size.c};
        // Kernels store a pixel in aligned pieces that are as wide as its channels allow.
        const std::int64_t piece = std::gcd(part.size.c, kVectorLanes);
        const bool fits = joinsChannelsOfPixels() && !fillsPixels() && part.layout == output().layout &&
                          slot.firstChannel % piece == 0 && slot.pitch % piece == 0 &&
                          output().elementCount() <= kLargestNarrowIndex;
        return fits ? std::optional(slot) : std::nullopt;
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Source source = sourceOf(at);
        return in(source.input, source.at);
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return StridedLoop::schedules(device);
    }
    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return StridedLoop::variations(device);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& /*in*/, const Tile& out) const override {
        const std::vector<Tile> tiles = inputTiles(out.region);
        const auto viewOf = [](const Tile& tile, const Dims& corner, std::size_t input) {
            StridedView view = StridedView::of(tile, corner, input);
            view.type = unsignedOfSize(view.type);
            return view;
        };
        StridedLoop loop{out.region, output().layout, viewOf(out, out.region.origin, 0)};
        DevicePlan result;
        for (const auto& [box, corner] : piecesOf(out.region)) {
            const StridedView source = viewOf(tiles[corner.input], corner.at, corner.input);
            loop.inputs.push_back(source);
            const bool isWritten = std::ranges::count(out.filledSlots, box.origin.c, &Slot::firstChannel) > 0;
            if (!fillsPixels() && !isWritten) {
                const auto copy = [](LoopBody& body) { return body.read(0); };
                result.launches.push_back(
                    StridedLoop{box, output().layout, viewOf(out, box.origin, 0), {source}, copy}.launch(
                        schedule));
            }
        }
        if (fillsPixels()) {
            loop.unrollsChannels = true;
            loop.write = [this](LoopBody& body) {
                const Source source = sourceOf({.c = body.channel().value()});
                return body.read(source.input, source.at.c);
            };
            result.launches.push_back(loop.launch(schedule));
        }
        return result;
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        const Dims& size = output().size;
        const std::int64_t rounds = size[axis_] / std::reduce(shares_.begin(), shares_.end());
        std::vector<OnnxValue> parts;
        std::ranges::transform(in, std::back_inserter(parts), [&](const OnnxTensor& each) {
            return rounds > 1 ? each.planes().reshaped({rounds, -1}) : each.planes();
        });
        return OnnxTensor::ofPlanes(rounds > 1 ? OnnxValue::joined(parts, 1).reshaped(planesShape(size))
                                               : OnnxValue::joined(parts, placeOf(axis_)),
                                    output());
    }

protected:
    std::vector<Tile> partialInputTiles(const Region& outputRegion) const override {
        // An input that the tile does not touch still needs a buffer.
        std::vector<Tile> tiles;
        for (const TensorDesc& input : inputs()) {
            tiles.push_back({input, {{}, {1, 1, 1, 1}}});
        }
        std::vector<bool> isTouched(tiles.size());
        for (const auto& [box, corner] : piecesOf(outputRegion)) {
            Region& region = tiles[corner.input].region;
            if (!isTouched[corner.input]) {
                region = {corner.at, box.size};
                isTouched[corner.input] = true;
            }
            region.size[axis_] = corner.at[axis_] + box.size[axis_] - region.origin[axis_];
        }
        return tiles;
    }

private:
    bool joinsChannelsOfPixels() const { return axis_ == Axis::C && output().hasChannelsInnermost(); }
    /// Separate launches would each write a part of every small pixel.
    bool fillsPixels() const {
        return joinsChannelsOfPixels() && output().size.c <= StridedLoop::kMostInterleaved;
    }

    Source sourceOf(const Dims& at) const {
        const std::int64_t round = std::reduce(shares_.begin(), shares_.end());
        Source source{0, at};
        std::int64_t place = at[axis_] % round;
        while (place >= shares_[source.input]) {
            place -= shares_[source.input++];
        }
        source.at[axis_] = at[axis_] / round * shares_[source.input] + place;
        return source;
    }

    std::vector<Piece> piecesOf(const Region& region) const {
        std::vector<Piece> pieces;
        const std::int64_t end = region.origin[axis_] + region.size[axis_];
        for (Region box = region; box.origin[axis_] < end; box.origin[axis_] += box.size[axis_]) {
            const Source corner = sourceOf(box.origin);
            const std::int64_t share = shares_[corner.input];
            box.size[axis_] = std::min(share - corner.at[axis_] % share, end - box.origin[axis_]);
            pieces.push_back({box, corner});
        }
        return pieces;
    }

    Axis axis_;
    Shape shares_;
    bool goesByLetters_;
};

/// The input's lengths on the axes of `layout`. Nothing where it has a longer axis that the layout lacks.
std::optional<Shape> lengthsIn(const Layout& layout, const TensorDesc& input) {
    const bool hasOtherBatch = layout.batchRank() > 1 && input.layout.batchRank() > layout.batchRank();
    const Shape lengths = input.withLayout(layout).shape();
    return !hasOtherBatch && productOf(lengths) == input.elementCount() ? std::optional(lengths)
                                                                        : std::nullopt;
}

std::shared_ptr<const Computation> prepareConcat(const Arguments& args) {
    TensorDesc first = args.input();
    const std::string named = args.text(kConcatAxis);
    if (named.size() == 1 && namesLetters(args, kConcatAxis)) {
        first = first.withLayout(first.layout.with(axisOf(named.front())));
    }
    const std::size_t axis = axisOf(args, kConcatAxis, first);
    const Axis along = axisOf(first.layout.name()[axis]);
    const std::size_t endOfRun = first.layout.name().rfind(letterOf(along)) + 1;

    Shape joined = first.shape();
    joined[axis] = 0;
    Shape shares;
    bool goesByLetters = namesLetters(args, kConcatAxis);
    for (const TensorDesc& input : args.inputs()) {
        const std::size_t number = shares.size() + 1;
        if (input.dtype != first.dtype) {
            throw UserError(
                fmt::format("input 1 is {} and input {} is {}; give them one type first", nameOf(first.dtype),
                            number, nameOf(input.dtype)),
                Remedy::inserting("depth_convert to=f32", first.dtype == DType::F32 ? number - 1 : 0));
        }
        const std::optional<Shape> lengths = lengthsIn(first.layout, input);
        Shape others = lengths.value_or(Shape(joined.size()));
        others[axis] = joined[axis];
        if (!lengths || others != joined) {
            throw UserError(
                fmt::format("input 1 is {} and input {} is {}; they may differ only along axis {}",
                            args.input().text(), number, input.text(), named));
        }
        joined[axis] += (*lengths)[axis];
        shares.push_back(
            std::reduce(&(*lengths)[axis], lengths->data() + endOfRun, std::int64_t{1}, std::multiplies()));
        goesByLetters = goesByLetters || input.isLayoutAmbiguous != first.isLayoutAmbiguous;
        const bool isSameKind = along != Axis::C && input.alpha == first.alpha;
        first.alpha = isSameKind ? first.alpha : Alpha::Unstated;
        first.profile = input.profile == first.profile ? first.profile : ColorProfile();
    }
    return std::make_shared<Concat>(args.inputs(), first.withShape(joined), along, shares, goesByLetters);
}

}  // namespace

const Operation& operations::concat() {
    static const Operation operation{.name = "concat",
                                     .title = "Concatenate",
                                     .help = "Joins its inputs along one axis, in the first one's layout.",
                                     .keywords = "join stack merge append side beside cat combine",
                                     .parameters = {&kConcatAxis},
                                     .mostInputs = kMostInputs,
                                     .prepare = prepareConcat};
    return operation;
}

}  // namespace tl
