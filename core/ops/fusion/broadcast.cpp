#include "core/ops/fusion/broadcast.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/range_fault.h"

namespace tl {
namespace {

Shape batchShapeOf(const TensorDesc& desc) {
    return desc.layout.batchRank() == 1 ? Shape{desc.size.n} : desc.batchShape;
}

std::vector<const Computation*> partsOf(const Computation& computation) {
    if (const auto* broadcast = as<BroadcastComputation>(computation)) {
        return broadcast->parts();
    }
    const std::vector<const ElementwiseComputation*> parts = as<ElementwiseComputation>(computation)->parts();
    return {parts.begin(), parts.end()};
}

std::vector<TensorDesc> joinedInputs(const Computation& first, const Computation& second) {
    std::vector<TensorDesc> inputs = first.inputs();
    inputs.insert(inputs.end(), second.inputs().begin() + 1, second.inputs().end());
    return inputs;
}

class FusedBroadcast final : public BroadcastComputation {
public:
    FusedBroadcast(std::shared_ptr<const Computation> first, std::shared_ptr<const Computation> second)
        : BroadcastComputation(joinedInputs(*first, *second), second->output()),
          first_(std::move(first)),
          second_(std::move(second)) {}

    std::vector<const Computation*> parts() const override {
        std::vector<const Computation*> all = partsOf(*first_);
        std::ranges::copy(partsOf(*second_), std::back_inserter(all));
        return all;
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const std::function between = [&](const Dims& place) {
            return roundTo(first_->output().dtype, first_->reference(in, place));
        };
        return second_->reference(in.skipping(first_->inputs().size() - 1).derived(between), at);
    }

private:
    std::shared_ptr<const Computation> first_;
    std::shared_ptr<const Computation> second_;
};

/// Writes the code of fused steps, one after the other.
class PartWriter {
public:
    PartWriter(std::vector<const Computation*> parts, bool countsFaults)
        : parts_(std::move(parts)), countsFaults_(countsFaults) {
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            firstSnippets_.push_back(snippets_.size());
            if (const auto* step = as<ElementwiseComputation>(*parts_[i])) {
                std::ranges::move(countsFaults ? step->checkedSnippets(i) : step->snippets(),
                                  std::back_inserter(snippets_));
            }
        }
        firstSnippets_.push_back(snippets_.size());
    }

    const std::vector<Snippet>& snippets() const { return snippets_; }

    std::string operator()(LoopBody& body) const {
        const SnippetSet calls(snippets_, parts_.back()->output().size.c);
        BroadcastStep::Site site{&body};
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            site.tally = countsFaults_ ? std::optional(i * kAllRangeFaults.size()) : std::nullopt;
            if (const auto* step = as<BroadcastStep>(*parts_[i])) {
                site.made = {{0, step->write(site)}};
                site.firstView += step->inputs().size() - 1;
                continue;
            }
            const std::string channels = calls.channels() > 1 ? body.coordinate(Axis::C) : "(int8)0";
            const std::string result = body.let(
                parts_[i]->output().dtype,
                calls.expression(firstSnippets_[i], firstSnippets_[i + 1], site.read(0, {}), channels));
            site.made = {{0, result}};
        }
        return site.made.at(0);
    }

private:
    std::vector<const Computation*> parts_;
    bool countsFaults_;
    std::vector<Snippet> snippets_;
    /// For each part, and for their end.
    std::vector<std::size_t> firstSnippets_;
};

}  // namespace

TensorDesc broadcastPixels(const std::vector<TensorDesc>& inputs,
                           const std::vector<std::string_view>& names) {
    TensorDesc result = inputs.front();
    Shape batch = batchShapeOf(result);
    for (std::size_t i = 1; i < inputs.size(); ++i) {
        const TensorDesc& other = inputs[i];
        const auto joined = [&](const char* what, const Shape& own, const Shape& others) {
            if (std::optional<Shape> both = broadcastShapes(own, others)) {
                return *both;
            }
            throw UserError(
                fmt::format("{} is {} and {} is {}, so there are {} {} against {}. Axes go by their "
                            "letters, and must be equal or 1 long",
                            names.front(), inputs.front().text(), names[i], other.text(), formatShape(own),
                            what, formatShape(others)));
        };
        result.size.h = joined("rows", {result.size.h}, {other.size.h}).front();
        result.size.w = joined("columns", {result.size.w}, {other.size.w}).front();
        // One n axis also fits several that it has folded.
        const bool isFolded = other.size.n == productOf(batch) &&
                              std::min(batch.size(), other.layout.batchRank()) < 2 &&
                              !broadcastShapes(batch, batchShapeOf(other));
        if (other.size.n > 1 && !isFolded) {
            batch = joined("images", batch, batchShapeOf(other));
        }
    }
    result.size.n = productOf(batch);
    if (!batch.empty()) {
        result.batchShape = batch;
        result = result.withLayout(result.layout.with(Axis::N).withBatchRank(batch.size()));
    }
    return result;
}

Dims BroadcastComputation::sourceOf(std::size_t input, const Dims& at) const {
    const TensorDesc& desc = inputs()[input];
    Dims source;
    for (const Axis axis : kAllAxes) {
        source[axis] = desc.size[axis] == output().size[axis] ? at[axis] : 0;
    }
    if (desc.size.n > 1 && desc.size.n != output().size.n) {
        source.n = broadcastIndex(at.n, batchShapeOf(desc), batchShapeOf(output()));
    }
    return source;
}

std::vector<Tile> BroadcastComputation::partialInputTiles(const Region& outputRegion) const {
    std::vector<Tile> tiles;
    for (std::size_t i = 0; i < inputs().size(); ++i) {
        Dims first = sourceOf(i, outputRegion.origin);
        Dims last = sourceOf(i, outputRegion.origin + outputRegion.size - Dims{1, 1, 1, 1});
        for (Dims at = outputRegion.origin; outputRegion.contains(at); ++at.n) {
            first.n = std::min(first.n, sourceOf(i, at).n);
            last.n = std::max(last.n, sourceOf(i, at).n);
        }
        last.c = inputs()[i].size.c - 1;
        tiles.push_back({inputs()[i], {first, last - first + Dims{1, 1, 1, 1}}});
    }
    return tiles;
}

std::vector<Schedule> BroadcastComputation::schedules(const DeviceTraits& device) const {
    return StridedLoop::schedules(device);
}

std::vector<Schedule> BroadcastComputation::variations(const DeviceTraits& device) const {
    return StridedLoop::variations(device);
}

std::int64_t BroadcastComputation::imagesInRun() const {
    const bool servesSomeImages = std::ranges::any_of(inputs(), [this](const TensorDesc& input) {
        return input.size.n > 1 && input.size.n != output().size.n;
    });
    return servesSomeImages && !output().batchShape.empty() ? output().batchShape.back() : output().size.n;
}

StridedView BroadcastComputation::viewOf(std::size_t input, const Tile& tile, const Region& box) const {
    const Dims corner = sourceOf(input, box.origin);
    StridedView view = StridedView::of(tile, corner, input);
    for (const Axis axis : {Axis::N, Axis::H, Axis::W}) {
        Dims next = box.origin;
        next[axis] += box.size[axis] > 1 ? 1 : 0;
        view.strides[axis] *= sourceOf(input, next)[axis] - corner[axis];
    }
    view.strides.c *= tile.whole.size.c > 1 ? 1 : 0;
    return view;
}

DevicePlan BroadcastComputation::plan(const Schedule& schedule, const Tile& /*in*/, const Tile& out) const {
    const PartWriter writer(parts(), schedule.countsFaults);
    StridedLoop loop{.order = output().layout,
                     .write = writer,
                     .snippets = writer.snippets(),
                     .countingSteps = schedule.countsFaults ? std::ssize(parts()) : 0};
    for (const Computation* part : parts()) {
        if (const auto* step = as<BroadcastStep>(*part)) {
            loop.unrollsChannels = loop.unrollsChannels || step->unrollsChannels();
            loop.libraries.insert(step->library());
        }
    }

    const std::vector<Tile> tiles = inputTiles(out.region);
    const std::int64_t run = imagesInRun();
    const std::int64_t end = out.region.origin.n + out.region.size.n;
    DevicePlan result;
    for (loop.box = out.region; loop.box.origin.n < end; loop.box.origin.n += loop.box.size.n) {
        loop.box.size.n = std::min(end, roundUp(loop.box.origin.n + 1, run)) - loop.box.origin.n;
        loop.output = StridedView::of(out, loop.box.origin);
        loop.inputs.clear();
        for (std::size_t i = 0; i < tiles.size(); ++i) {
            loop.inputs.push_back(viewOf(i, tiles[i], loop.box));
        }
        result.launches.push_back(loop.launch(schedule));
    }
    return result;
}

std::string BroadcastStep::Site::read(std::size_t input, std::optional<int> channel) const {
    if (made.contains(input)) {
        return made.at(input);
    }
    const auto withoutView = std::distance(made.upper_bound(0), made.upper_bound(input));
    return body->read(firstView + input - withoutView, channel);
}

std::shared_ptr<const Computation> fuseBroadcasts(const std::shared_ptr<const Computation>& first,
                                                  const std::shared_ptr<const Computation>& second) {
    // Every device takes this many buffers and their strides as the arguments of one kernel.
    constexpr std::size_t kMostInputs = 6;
    const auto keepsSize = [](const Computation& step) { return step.input().size == step.output().size; };
    const auto* next = as<BroadcastStep>(*second);
    const bool fits =
        (is<BroadcastComputation>(*first) || (is<ElementwiseComputation>(*first) && keepsSize(*first))) &&
        (next ? !next->mixesChannelsOfFirstInput() : is<ElementwiseComputation>(*second)) &&
        keepsSize(*second) && second->input().batchShape == second->output().batchShape &&
        joinedInputs(*first, *second).size() <= kMostInputs;
    return fits ? std::make_shared<FusedBroadcast>(first, second) : nullptr;
}

}  // namespace tl
