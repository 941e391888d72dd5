#include "core/ops/fusion/elementwise.h"

#include "core/ops/common/onnx_planes.h"
#include "core/ops/device_plan.h"
#include "core/ops/tile.h"

namespace tl {
namespace {}  // namespace

std::vector<Snippet> ElementwiseComputation::checkedSnippets(std::size_t place) const {
    std::vector<Snippet> all;
    for (const ElementwiseComputation* step : parts()) {
        for (const InputCheck& check : step->checks()) {
            const std::size_t counter =
                place * kAllRangeFaults.size() + static_cast<std::size_t>(check.fault);
            all.push_back(check.snippet(step->input().dtype, static_cast<int>(counter)));
        }
        std::ranges::move(step->snippets(), std::back_inserter(all));
        ++place;
    }
    return all;
}

std::vector<InputCheck> ElementwiseComputation::checks() const {
    const DType to = output().dtype;
    std::vector<InputCheck> all;
    addCheck(all, isFloat(to) ? RangeFault::Overflowed : RangeFault::Saturated,
             [&](double value, std::int64_t channel) {
                 const double result = apply(value, channel);
                 return fitsType(result, to) ? 0 : sideOf(result, {0, 0});
             });
    addNanCheck(all);
    return all;
}

void ElementwiseComputation::addNanCheck(std::vector<InputCheck>& all) const {
    if (isFloat(input().dtype) && !isFloat(output().dtype)) {
        all.push_back({RangeFault::NanAsZero, std::vector<Interval>(output().size.c)});
    }
}

void ElementwiseComputation::addCheck(std::vector<InputCheck>& all, RangeFault fault,
                                      const std::function<int(double, std::int64_t)>& side) const {
    InputCheck check{fault};
    for (std::int64_t channel = 0; channel < output().size.c; ++channel) {
        const auto sideAt = [&](double value) { return side(value, channel); };
        check.harmless.push_back(harmlessInputs(input().dtype, sideAt));
    }
    // An infinity is past the limits of any type.
    const bool seesInfinities = isFloat(input().dtype) && fault == RangeFault::Saturated;
    if (seesInfinities || std::ranges::count(check.harmless, limitsOf(input().dtype)) < output().size.c) {
        all.push_back(std::move(check));
    }
}

bool ElementwiseComputation::dependsOnLayout() const {
    return input().size != output().size || std::ranges::any_of(snippets(), &Snippet::differsByChannel);
}

double ElementwiseComputation::reference(const TileReader& in, const Dims& at) const {
    return apply(in({at.n, input().size.c == 1 ? 0 : at.c, at.h, at.w}), at.c);
}

std::vector<Schedule> ElementwiseComputation::schedules(const DeviceTraits& device) const {
    // This and a CPU's count of vectors are multiples of 3, so that each work-item of an RGB image stays in
    // step with the channels.
    constexpr int kGroup = 192;
    if (device.isCpu || device.maxGroupSize < kGroup) {
        return {{"chunks", {1, 1}, {kVectorLanes, device.isCpu ? 2304 : 8}}};
    }
    // Each work-item has about 64 bytes under way.
    return {
        {"vectors", {kGroup, 1}, {kVectorLanes, sizeOf(input().dtype) + sizeOf(output().dtype) > 2 ? 2 : 4}}};
}

std::vector<Schedule> ElementwiseComputation::variations(const DeviceTraits& device) const {
    const Schedule usual = schedules(device).front();
    return device.isCpu ? variationsOf(usual, device, {{1, 1}}, {576, 9216})
                        : variationsOf({"vectors", {}, usual.item}, device, {{96, 1}, {192, 1}, {384, 1}},
                                       {1, 2, 4, 8});
}

DevicePlan ElementwiseComputation::plan(const Schedule& schedule, const Tile& /*in*/, const Tile& out) const {
    const bool isForCpu = schedule.group[0] == 1;
    const auto plainSnippets = [&] { return isForCpu ? snippetsForCpu() : snippets(); };
    std::vector<Snippet> all = schedule.countsFaults ? checkedSnippets(0) : plainSnippets();
    const std::size_t stepCount = all.size();
    const SnippetSet steps(std::move(all), output().size.c);
    const std::int64_t count = out.region.size.product();
    const std::int64_t run = std::max<std::int64_t>(1, out.desc().strides().c);

    ProgramSource source(count);
    source.includeTally(schedule.countsFaults ? std::ssize(parts()) : 0);
    steps.includeIn(source, !isForCpu);
    source.define("IN", input().dtype)
        .define("OUT", output().dtype)
        .define("APPLY_STEPS", steps.expression(0, stepCount))
        .define("CHANNELS_INNERMOST", steps.channels() == 1 || run == 1 ? 1 : 0)
        .define("SPREAD", output().size.c / input().size.c)
        .define("GROUP", schedule.group[0])
        .define("VECTORS", schedule.item[1])
        .include("fusion/elementwise.cl");

    const std::int64_t groups =
        divideUp(count, std::int64_t{kVectorLanes} * schedule.item[1] * schedule.group[0]);
    return {{{source.text(),
              "elementwise",
              {KernelArgument::input(), KernelArgument::output(), KernelArgument::constants(steps.words()),
               KernelArgument::value(count), KernelArgument::value(run)},
              {groups * schedule.group[0], 1, 1},
              schedule.group}}};
}

std::vector<Snippet> ElementwiseComputation::only(Snippet snippet) const {
    snippet.from = input().dtype;
    snippet.to = output().dtype;
    return {std::move(snippet)};
}

OnnxTensor ElementwiseComputation::toOnnx(const std::vector<OnnxTensor>& in) const {
    const Interval limits = limitsOf(input().dtype);
    std::vector<double> table;
    std::vector<double> starts;
    std::map<std::vector<double>, double> known;
    for (std::int64_t c = 0; c < output().size.c; ++c) {
        std::vector<double> column(static_cast<std::size_t>(limits.width()) + 1);
        std::ranges::generate(column, [&, value = limits.low]() mutable { return apply(value++, c); });
        const auto [entry, isNew] = known.emplace(column, static_cast<double>(table.size()) - limits.low);
        table.insert(table.end(), column.begin(), isNew ? column.end() : column.begin());
        starts.push_back(entry->second);
    }
    OnnxValue indices = in[0].planes().as(StoredType::S64);
    if (std::ranges::max(starts) > 0 || output().size.c != input().size.c) {
        indices = indices + indices.constant(shapeAlong(Axis::C, output().size.c), starts);
    }
    const Constant entries = Constant::of(storedTypeOf(output().dtype), {std::ssize(table)}, table);
    return OnnxTensor::ofPlanes(indices.graph().constant(entries).gathered(0, indices), output());
}

}  // namespace tl
