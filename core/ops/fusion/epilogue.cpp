#include "core/ops/fusion/epilogue.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/ops/computation_kinds.h"
#include "core/ops/fusion/broadcast.h"
#include "core/ops/range_fault.h"

namespace tl {
namespace {

using Formulas = std::vector<Epilogue::Step>;

/// Of `all`, which has an entry for each of the step's inputs, adds those of the inputs that lie in buffers.
template <class Entry>
void appendStored(std::vector<Entry>& stored, const Epilogue::Step& step, const std::vector<Entry>& all) {
    for (std::size_t input = 1; input < all.size(); ++input) {
        if (!step.rereads.contains(input)) {
            stored.push_back(all[input]);
        }
    }
}

/// The inputs of a first step that reads `first`, and then the further ones of each formula.
std::vector<TensorDesc> inputsWith(const TensorDesc& first, const Formulas& formulas) {
    std::vector<TensorDesc> all{first};
    for (const Epilogue::Step& step : formulas) {
        appendStored(all, step, step.formula->inputs());
    }
    return all;
}

LoopBody bodyOf(const Epilogue& epilogue) {
    LoopBody body;
    BroadcastStep::Site site{.body = &body};
    std::vector<std::string> results{"given"};
    for (const auto& [formula, rereads] : epilogue.steps) {
        site.tally =
            epilogue.countsFaults ? std::optional(results.size() * kAllRangeFaults.size()) : std::nullopt;
        site.made = {{0, results.back()}};
        for (const auto& [input, maker] : rereads) {
            site.made[input] = results.at(maker);
        }
        results.push_back(formula->write(site));
        site.firstView += formula->inputs().size() - site.made.size();
    }
    body.add(fmt::format("return {};", results.back()));
    return body;
}

bool isPerChannel(const TensorDesc& operand) {
    return operand.elementCount() == operand.size.c;
}

/// Whether the formula reads only the element in its place, of tensors like its result or of one pixel.
bool suitsEpilogue(const std::shared_ptr<const BroadcastStep>& formula) {
    const TensorDesc& given = formula->input();
    const TensorDesc& made = formula->output();
    if (made.dtype != given.dtype || made.size != given.size || !made.hasChannelsInnermost() ||
        formula->unrollsChannels() || formula->mixesChannelsOfFirstInput()) {
        return false;
    }
    const auto linesUp = [&](const TensorDesc& input) {
        return input.size.c == made.size.c &&
               (isPerChannel(input) || (input.size == made.size && input.strides() == made.strides()));
    };
    const LoopBody body = bodyOf({.steps = {{formula}}});
    return body.coordinates().empty() && std::ranges::all_of(formula->inputs(), linesUp) &&
           std::ranges::all_of(body.operands(), &LoopBody::Operand::followsChannel);
}

class WithEpilogue final : public Computation {
public:
    WithEpilogue(std::shared_ptr<const EpilogueHost> host, Formulas formulas)
        : Computation(inputsWith(host->input(), formulas), formulas.back().formula->output()),
          host_(std::move(host)),
          formulas_(std::move(formulas)) {}

    std::shared_ptr<const Computation> followedBy(Epilogue::Step next) const {
        Formulas all = formulas_;
        all.push_back(std::move(next));
        return std::make_shared<WithEpilogue>(host_, std::move(all));
    }

    double reference(const TileReader& in, const Dims& at) const override { return estimate(in, at).value; }
    std::optional<double> relativeError() const override { return 0.0; }
    double absoluteError(const TileReader& in, const Dims& at) const override {
        return estimate(in, at).error;
    }
    Interval outputRange(const Interval& /*input*/) const override { return limitsOf(output().dtype); }
    double flops() const override { return host_->flops(); }

    /// The kernels find an element of a further input by its place in the output's buffer.
    bool canWriteIntoSlot() const override {
        return host_->canWriteIntoSlot() && std::all_of(inputs().begin() + 1, inputs().end(), isPerChannel);
    }

    std::int64_t scratchBytes(const Region& in, const Region& out) const override {
        return host_->scratchBytes(in, out) + out.size.product() * sizeOf(output().dtype);
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return host_->schedules(device);
    }
    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        return host_->variations(device);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        const Epilogue epilogue{formulas_, schedule.countsFaults};
        if (host_->runsEpilogue(schedule)) {
            return host_->planWith(schedule, in, out, epilogue);
        }
        DevicePlan whole = host_->plan(schedule, in, {out.whole, out.region});
        Launch after = launchAlone(epilogue, out, schedule.group[0] * schedule.group[1]);
        const KernelArgument between = KernelArgument::scratch(whole.scratchBytes.size());
        whole.scratchBytes.push_back(out.desc().byteCount());
        for (Launch& launch : whole.launches) {
            std::ranges::replace_if(
                launch.arguments,
                [](const KernelArgument& each) { return each.kind == KernelArgument::Kind::Output; },
                between);
        }
        after.arguments.front() = between;
        whole.launches.push_back(std::move(after));
        return whole;
    }

private:
    struct Estimate {
        double value = 0;
        /// How far from it a right device may be.
        double error = 0;
    };

    static Estimate resultOf(const Computation& step, const TileReader& in, const Dims& at) {
        const double value = step.reference(in, at);
        return {value, step.relativeError().value_or(0) * std::abs(value) + step.absoluteError(in, at)};
    }

    /// Takes each operand, and the two ends of its error, through the formula.
    static Estimate resultOf(const BroadcastStep& formula, const std::vector<Estimate>& operands,
                             const TileReader& in, const Dims& at) {
        std::vector<TileReader::Derive> values;
        const auto valueFor = [&](std::size_t input, double value) {
            return [stored = roundTo(formula.inputs()[input].dtype, value)](const Dims& /*place*/) {
                return stored;
            };
        };
        values.reserve(operands.size());
        for (const Estimate& operand : operands) {
            values.emplace_back(valueFor(values.size(), operand.value));
        }
        Estimate result = resultOf(formula, in.derived(values), at);
        for (std::size_t input = 0; input < operands.size(); ++input) {
            const auto [value, error] = operands[input];
            if (error == 0) {
                continue;
            }
            for (const double end : {value - error, value + error}) {
                values[input] = valueFor(input, end);
                result.error += std::abs(formula.reference(in.derived(values), at) - result.value);
            }
            values[input] = valueFor(input, value);
        }
        return result;
    }

    Estimate estimate(const TileReader& in, const Dims& at) const {
        std::vector results{resultOf(*host_, in, at)};
        std::size_t nextStored = 1;
        for (const auto& [formula, rereads] : formulas_) {
            std::vector operands{results.back()};
            for (std::size_t input = 1; input < formula->inputs().size(); ++input) {
                operands.push_back(rereads.contains(input)
                                       ? results[rereads.at(input)]
                                       : Estimate{in(nextStored++, formula->sourceOf(input, at))});
            }
            results.push_back(resultOf(*formula, operands, in, at));
        }
        return results.back();
    }

    static Launch launchAlone(const Epilogue& epilogue, const Tile& out, int largestGroup) {
        constexpr int kGroup = 128;
        const TensorDesc desc = out.desc();
        const Slot slot = out.slot.value_or(Slot{0, desc.size.c});
        const std::int64_t vectors = desc.elementCount() / desc.size.c * divideUp(desc.size.c, kVectorLanes);
        ProgramSource source(desc, desc);
        epilogue.includeIn(source, desc.size.c % kVectorLanes == 0);
        Launch launch{
            .source = source.include("fusion/epilogue_alone.cl").text(),
            .kernel = "epilogue_alone",
            .arguments = {KernelArgument::input(), KernelArgument::output(), KernelArgument::value(vectors),
                          KernelArgument::count(desc.size.c), KernelArgument::count(slot.firstChannel),
                          KernelArgument::count(slot.pitch)},
            .items = {vectors, 1, 1},
            .group = {std::min(kGroup, largestGroup), 1}};
        epilogue.addTo(launch);
        return launch;
    }

    std::vector<Tile> partialInputTiles(const Region& outputRegion) const override {
        std::vector<Tile> tiles = host_->inputTiles(outputRegion);
        for (const Epilogue::Step& step : formulas_) {
            appendStored(tiles, step, step.formula->inputTiles(outputRegion));
        }
        return tiles;
    }

    std::shared_ptr<const EpilogueHost> host_;
    Formulas formulas_;
};

}  // namespace

void Epilogue::includeIn(ProgramSource& source, bool isAligned) const {
    source.includeTally(countsFaults ? std::ssize(steps) + 1 : 0);
    if (!steps.empty()) {
        const LoopBody body = bodyOf(*this);
        const std::vector<TensorDesc> inputs = inputsWith(steps.front().formula->input(), steps);
        std::string parameters;
        std::string arguments;
        std::string loads;
        std::string prefetches;
        for (std::size_t i = 0; i < body.operands().size(); ++i) {
            const TensorDesc& input = inputs[body.operands()[i].view];
            parameters += fmt::format(", const __global {}* in{}", nameOf(input.dtype), i);
            arguments += fmt::format(", in{}", i);
            loads += fmt::format(" \\\n    const {0}x8 operand{1} = LOAD_OPERAND({0}, in{1} + {2});",
                                 nameOf(input.dtype), i, isPerChannel(input) ? "channel" : "place");
            prefetches += isPerChannel(input) ? "" : fmt::format("prefetch_line(in{} + place); ", i);
        }
        source.define("OPERAND_PARAMETERS", parameters)
            .define("OPERAND_ARGUMENTS", arguments)
            .define("OPERAND_PREFETCHES", prefetches)
            .define("OPERANDS_ALIGNED", isAligned ? 1 : 0)
            .define("SCALARS", std::ssize(body.scalars()))
            .define("EPILOGUE_BODY", loads + body.text())
            .include("common/unaligned.cl")
            .include(steps.front().formula->library());
    }
    source.include("fusion/epilogue.cl");
}

void Epilogue::addTo(Launch& launch) const {
    if (steps.empty()) {
        return;
    }
    const LoopBody body = bodyOf(*this);
    for (const LoopBody::Operand& operand : body.operands()) {
        launch.arguments.push_back(KernelArgument::input(operand.view));
    }
    launch.arguments.push_back(
        {KernelArgument::Kind::Immediate, KernelArgument::constants(body.scalars()).bytes});
    launch.dividesExactly = true;
}

bool hasEpilogue(const Computation& computation) {
    return is<WithEpilogue>(computation);
}

std::shared_ptr<const Computation> fuseEpilogue(const std::shared_ptr<const Computation>& first,
                                                const std::shared_ptr<const Computation>& second,
                                                const Rereads& rereads) {
    const auto formula = std::dynamic_pointer_cast<const BroadcastStep>(second);
    if (!formula || !suitsEpilogue(formula)) {
        return nullptr;
    }
    if (const auto* fused = as<WithEpilogue>(*first)) {
        return fused->followedBy({formula, rereads});
    }
    return std::make_shared<WithEpilogue>(std::dynamic_pointer_cast<const EpilogueHost>(first),
                                          Formulas{{formula, rereads}});
}

}  // namespace tl
