#include "core/ops/fusion/fusion.h"

#include "core/ops/computation_kinds.h"
#include "core/ops/device_plan.h"
#include "core/ops/fusion/broadcast.h"
#include "core/ops/fusion/elementwise.h"
#include "core/ops/fusion/epilogue.h"
#include "core/ops/fusion/lookup.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

using Elementwise = std::shared_ptr<const ElementwiseComputation>;

class FusedElementwise final : public ElementwiseComputation {
public:
    FusedElementwise(Elementwise first, Elementwise second)
        : ElementwiseComputation(first->input(), second->output()),
          first_(std::move(first)),
          second_(std::move(second)) {}

    double apply(double value, std::int64_t channel) const override {
        return second_->apply(roundTo(first_->output().dtype, first_->apply(value, channel)), channel);
    }

    std::vector<Snippet> snippets() const override {
        std::vector<Snippet> all = first_->snippets();
        std::ranges::move(second_->snippets(), std::back_inserter(all));
        return all;
    }

    /// One table costs a CPU hardly more than another. So exact steps on bytes that have a table among them
    /// become one table.
    std::vector<Snippet> snippetsForCpu() const override {
        constexpr std::int64_t kMostChannels = 4;
        std::vector<Snippet> apart = snippets();
        const auto isExact = [](const ElementwiseComputation* part) { return !part->relativeError(); };
        if (sizeOf(input().dtype) > 1 || output().size.c > kMostChannels ||
            !std::ranges::all_of(parts(), isExact) || std::ranges::none_of(apart, &Snippet::gathers)) {
            return apart;
        }
        Lookup table{.domain = limitsOf(input().dtype)};
        for (std::int64_t channel = 0; channel < output().size.c; ++channel) {
            std::ranges::generate(table.columns.emplace_back(256), [&, value = table.domain.low]() mutable {
                return apply(value++, channel);
            });
        }
        return as<ElementwiseComputation>(*makeLookup(input(), output().dtype, std::move(table)))->snippets();
    }

    std::vector<const ElementwiseComputation*> parts() const override {
        std::vector<const ElementwiseComputation*> all = first_->parts();
        std::ranges::copy(second_->parts(), std::back_inserter(all));
        return all;
    }

private:
    Elementwise first_;
    Elementwise second_;
};

/// Either of the two per-element parts may be null.
class FusedRearrangement final : public Computation {
public:
    FusedRearrangement(Elementwise before, std::shared_ptr<const Rearrangement> move, Elementwise after)
        : Computation(before ? before->input() : move->input(), after ? after->output() : move->output()),
          before_(std::move(before)),
          move_(std::move(move)),
          after_(std::move(after)) {}

    std::shared_ptr<const Computation> followedBy(const Elementwise& next) const {
        return std::make_shared<FusedRearrangement>(
            before_, move_, after_ ? std::make_shared<FusedElementwise>(after_, next) : next);
    }

    Splitting splitting() const override { return move_->splitting(); }
    Region inputRegion(const Region& outputRegion) const override { return move_->inputRegion(outputRegion); }

    Interval outputRange(const Interval& /*input*/) const override { return limitsOf(output().dtype); }

    double reference(const TileReader& in, const Dims& at) const override {
        const Dims source = move_->sourceOf(at);
        double value = move_->fill();
        if (input().whole().contains(source)) {
            value = before_ ? before_->reference(in, source) : in(source);
        }
        return after_ ? after_->apply(roundTo(move_->output().dtype, value), at.c) : value;
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return move_->fusingSchedules(device);
    }
    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        // A CPU's are of a kernel that runs no other steps.
        return device.isCpu ? std::vector<Schedule>() : move_->variations(device);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const auto snippetsOf = [](const Elementwise& part) {
            return part ? part->snippets() : std::vector<Snippet>();
        };
        return move_->fusedPlan(schedule, in, out, snippetsOf(before_), snippetsOf(after_));
    }

private:
    Elementwise before_;
    std::shared_ptr<const Rearrangement> move_;
    Elementwise after_;
};

/// Null for a step that makes several channels of one.
Elementwise asOneToOne(const std::shared_ptr<const Computation>& step) {
    return step->input().size == step->output().size
               ? std::dynamic_pointer_cast<const ElementwiseComputation>(step)
               : nullptr;
}

std::shared_ptr<const Rearrangement> asTableMove(const std::shared_ptr<const Computation>& step) {
    const auto move = std::dynamic_pointer_cast<const Rearrangement>(step);
    return move && move->suitsTables() ? move : nullptr;
}

}  // namespace

std::shared_ptr<const Computation> fuse(const std::shared_ptr<const Computation>& first,
                                        const std::shared_ptr<const Computation>& second,
                                        const Rereads& rereads) {
    if (takesEpilogue(*first)) {
        return fuseEpilogue(first, second, rereads);
    }
    if (!rereads.empty()) {
        return nullptr;
    }
    if (is<BroadcastComputation>(*first) || is<BroadcastComputation>(*second)) {
        return fuseBroadcasts(first, second);
    }
    if (const Elementwise next = asOneToOne(second)) {
        if (auto before = std::dynamic_pointer_cast<const ElementwiseComputation>(first)) {
            return std::make_shared<FusedElementwise>(std::move(before), next);
        }
        if (const auto* fused = dynamic_cast<const FusedRearrangement*>(first.get())) {
            return fused->followedBy(next);
        }
        const auto move = asTableMove(first);
        return move ? std::make_shared<FusedRearrangement>(nullptr, move, next) : nullptr;
    }
    const Elementwise before = asOneToOne(first);
    const auto move = asTableMove(second);
    // The kernel knows only the channel that an element goes to.
    return before && move && !move->movesChannels()
               ? std::make_shared<FusedRearrangement>(before, move, nullptr)
               : nullptr;
}

bool takesEpilogue(const Computation& computation) {
    return is<EpilogueHost>(computation) || hasEpilogue(computation);
}

bool isPerElement(const Computation& computation) {
    return is<ElementwiseComputation>(computation) || is<BroadcastComputation>(computation);
}

}  // namespace tl
