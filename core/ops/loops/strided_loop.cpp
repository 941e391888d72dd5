#include "core/ops/loops/strided_loop.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::string_view kVariant = "strided";
constexpr std::int64_t kAnyStep = -1;

/// As in strided_common.cl.
struct KernelOperand {
    std::int64_t offset = 0;
    std::int64_t channelStep = 0;
    std::array<std::int64_t, 4> steps{};
};

/// The loops that walk a box, innermost first, and each view's step along them.
struct Nest {
    std::vector<std::int64_t> lengths;
    std::vector<KernelOperand> operands;
    /// The loop of each axis; -1 for one that has none.
    Dims loops{-1, -1, -1, -1};

    /// An axis joins the loop inside it where it continues that in every view, unless the body needs the
    /// coordinate of either.
    Nest(const Dims& size, const Layout& order, const std::vector<StridedView>& views,
         const std::set<Axis>& coordinates) {
        for (const StridedView& view : views) {
            operands.push_back({view.offset, view.strides.c});
        }
        bool isOpen = false;
        for (std::size_t i = order.axes().size(); i-- > 0;) {
            const Axis axis = order.axes()[i];
            if (size[axis] == 1) {
                continue;
            }
            if (!isOpen || coordinates.contains(axis) || !continuesLastLoop(views, axis)) {
                for (std::size_t k = 0; k < views.size(); ++k) {
                    operands[k].steps.at(lengths.size()) = views[k].strides[axis];
                }
                lengths.push_back(1);
            }
            lengths.back() *= size[axis];
            loops[axis] = std::ssize(lengths) - 1;
            isOpen = !coordinates.contains(axis);
        }
        lengths.resize(std::max<std::size_t>(1, lengths.size()), 1);
    }

    /// Whether every round of the outermost loop reads the same elements of an operand, and those are too
    /// many to stay in a cache.
    bool rereadsLargeOperand() const {
        constexpr std::int64_t kMostCached = 1 << 21;
        return std::ranges::any_of(operands, [this](const KernelOperand& operand) {
            std::int64_t elements = 1;
            for (std::size_t loop = 0; loop < lengths.size(); ++loop) {
                elements *= operand.steps.at(loop) != 0 ? lengths[loop] : 1;
            }
            return operand.steps.at(lengths.size() - 1) == 0 && elements > kMostCached;
        });
    }

    bool continuesLastLoop(const std::vector<StridedView>& views, Axis axis) const {
        return std::ranges::equal(
            views, operands, [&](const StridedView& view, const KernelOperand& operand) {
                return view.strides[axis] == operand.steps.at(lengths.size() - 1) * lengths.back();
            });
    }
};

/// The work-groups of a launch. strided_loop.cl explains the turns.
struct Grid {
    std::int64_t turns;
    std::int64_t groupsPerTurn;
};

/// For groups of `group` work-items, which each make `vectors` vectors.
Grid gridOf(const Nest& nest, int group, std::int64_t vectors) {
    const std::int64_t length = nest.lengths.front();
    const std::int64_t rows = productOf(nest.lengths) / length;
    if (group == 1) {
        return {1, rows * divideUp(length, kVectorLanes * vectors)};
    }
    const std::int64_t turns = nest.rereadsLargeOperand() ? nest.lengths.back() : 1;
    return {turns, divideUp(rows * divideUp(length, kVectorLanes), vectors * group * turns)};
}

/// Defines IN, LANE_STEP and ALIGNED, as strided_operand.cl describes them. `channels` is how many a pixel
/// has where the operand goes by fixed channels, and else 0.
void describeAccess(ProgramSource& source, DType type, const KernelOperand& operand, std::int64_t channels) {
    const std::int64_t step = operand.steps[0];
    const bool isInterleaved =
        step > 1 && step == channels && operand.channelStep == 1 && step <= StridedLoop::kMostInterleaved;
    const auto isWhole = [](std::int64_t elements) { return elements % kVectorLanes == 0; };
    const bool isAligned = isWhole(operand.offset) &&
                           std::all_of(operand.steps.begin() + 1, operand.steps.end(), isWhole) &&
                           (isInterleaved || channels == 1 || isWhole(operand.channelStep));
    source.define("IN", type)
        .define("LANE_STEP", step == 0 || step == 1 || isInterleaved ? step : kAnyStep)
        .define("ALIGNED", isAligned ? 1 : 0);
}

/// The functions of load_vector.cl and pick.cl are written for one type, so each operand gets its own.
void includeOperand(ProgramSource& source, const std::string& name) {
    constexpr std::array kFunctions{"load_vector", "gather_vector", "pick", "pick8"};
    source.define("OPERAND", name);
    for (const char* function : kFunctions) {
        source.define(function, fmt::format("{}_{}", name, function));
    }
    source.include("common/load_vector.cl").include("common/pick.cl").include("fusion/strided_operand.cl");
    for (const char* macro : kFunctions) {
        source.undefine(macro);
    }
    source.undefine("OPERAND").undefine("IN").undefine("LANE_STEP").undefine("ALIGNED");
}

KernelArgument argumentFor(const Nest& nest, std::int64_t groupsPerTurn, const Dims& origin,
                           std::span<const float> scalars) {
    KernelArgument argument;
    Shape lengths = nest.lengths;
    lengths.resize(kAllAxes.size(), 1);
    lengths.push_back(groupsPerTurn);
    const std::array corner{static_cast<std::int32_t>(origin.n), static_cast<std::int32_t>(origin.c),
                            static_cast<std::int32_t>(origin.h), static_cast<std::int32_t>(origin.w)};
    appendBytes<std::int64_t>(argument.bytes, lengths);
    appendBytes<KernelOperand>(argument.bytes, nest.operands);
    appendBytes<std::int32_t>(argument.bytes, corner);
    appendBytes(argument.bytes, scalars);
    return argument;
}

/// Past every offset that the loop reaches in the view.
std::int64_t reachOf(const StridedView& view, const Dims& size) {
    std::int64_t reach = view.offset + std::max(view.channels, size.c) * std::abs(view.strides.c);
    for (const Axis axis : {Axis::N, Axis::H, Axis::W}) {
        reach += (size[axis] - 1) * std::abs(view.strides[axis]);
    }
    return reach;
}

}  // namespace

StridedView StridedView::of(const Tile& tile, const Dims& corner, std::size_t input) {
    const TensorDesc buffer = tile.desc();
    return {buffer.dtype, (corner - tile.region.origin).dot(buffer.strides()), buffer.strides(),
            corner.c == tile.region.origin.c ? buffer.size.c : 0, input};
}

std::vector<Schedule> StridedLoop::schedules(const DeviceTraits& device) {
    constexpr int kGroup = 128;
    if (device.isCpu) {
        return {{kVariant, {1, 1}, {kVectorLanes, 2048}}};
    }
    // The most that a work-item stages in local memory.
    constexpr std::int64_t kStagedBytes = 264;
    const auto fitting = static_cast<int>(
        std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(device.localBytes / kStagedBytes, 1, kGroup)));
    return {{kVariant, {std::min(fitting, device.maxGroupSize), 1}, {kVectorLanes, 8}}};
}

std::vector<Schedule> StridedLoop::variations(const DeviceTraits& device) {
    const Schedule usual = schedules(device).front();
    return device.isCpu ? variationsOf(usual, device, {{1, 1}}, {512, 8192})
                        : variationsOf(usual, device, {{64, 1}, {128, 1}, {192, 1}}, {4, 8, 16});
}

bool StridedLoop::runs(const Schedule& schedule) {
    return schedule.variant == kVariant;
}

LoopBody StridedLoop::bodyFor(bool isUnrolled) const {
    LoopBody body;
    for (int channel = 0; channel < (isUnrolled ? box.size.c : 1); ++channel) {
        if (isUnrolled) {
            body.beginChannel(channel);
        }
        const std::string result = write(body);
        body.add(fmt::format("results[{}] = {};", channel, result));
    }
    return body;
}

bool StridedLoop::gainsFromUnrolling(const LoopBody& rolled) const {
    constexpr std::int64_t kMostColors = 4;
    const auto keepsInStep = [this](const LoopBody::Operand& operand) {
        const Dims& strides = inputs[operand.view].strides;
        return operand.followsChannel &&
               (strides == Dims() || (strides.c == output.strides.c && strides.w == output.strides.w));
    };
    const bool hasWholePixels = output.channels == box.size.c;
    return box.size.c == 1 ||
           (box.size.c <= kMostColors && !(hasWholePixels && rolled.coordinates().empty() &&
                                           std::ranges::all_of(rolled.operands(), keepsInStep)));
}

Launch StridedLoop::launch(const Schedule& schedule) const {
    const bool isUnrolled = unrollsChannels || gainsFromUnrolling(bodyFor(false));
    const LoopBody body = bodyFor(isUnrolled);

    std::vector<StridedView> views;
    views.reserve(body.operands().size() + 1);
    for (const LoopBody::Operand& operand : body.operands()) {
        views.push_back(inputs[operand.view]);
    }
    views.push_back(output);
    std::vector<StridedView> walked = views;
    std::int64_t reach = box.size.product();
    for (std::size_t i = 0; i < views.size(); ++i) {
        reach = std::max(reach, reachOf(views[i], box.size));
        const bool followsChannel =
            i < body.operands().size() ? body.operands()[i].followsChannel : !isUnrolled;
        walked[i].strides.c = followsChannel ? views[i].strides.c : 0;
    }
    Nest nest({box.size.n, isUnrolled ? 1 : box.size.c, box.size.h, box.size.w}, order, walked,
              body.coordinates());
    for (std::size_t i = 0; i < views.size(); ++i) {
        nest.operands[i].channelStep = views[i].strides.c - walked[i].strides.c;
    }

    const SnippetSet steps(snippets, box.size.c);
    ProgramSource source(reach);
    source.includeTally(countingSteps);
    steps.includeIn(source, schedule.group[0] > 1);
    source.define("PICKS_WITH_PRMT", 1)
        .define("LOOPS", std::ssize(nest.lengths))
        .define("OPERANDS", std::ssize(body.operands()))
        .define("SCALARS", std::ssize(body.scalars()))
        .define("IN", output.type)
        .define("OUT", output.type)
        .include("common/unaligned.cl")
        .include("common/pick.cl")
        .undefine("IN")
        .include("fusion/strided_common.cl");
    std::ranges::for_each(libraries, [&](std::string_view file) { source.include(file); });
    for (const Axis axis : body.coordinates()) {
        source.define(fmt::format("LOOP_OF_{}", letterOf(axis)), nest.loops[axis]);
    }

    std::string opening;
    for (std::size_t i = 0; i < body.operands().size(); ++i) {
        describeAccess(source, views[i].type, nest.operands[i],
                       body.operands()[i].followsChannel ? 0 : views[i].channels);
        includeOperand(source, fmt::format("operand{}", i));
        opening += fmt::format(
            " \\\n    const operand{0}_Pixels pixels{0} = operand{0}_at(in{1}, nest->operands[{0}], place, "
            "count);",
            i, body.operands()[i].view);
    }
    Launch launch{.kernel = "strided_loop", .group = schedule.group, .dividesExactly = true};
    std::vector<std::string> parameters;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        names.push_back(fmt::format("in{}", i));
        parameters.push_back(
            fmt::format("const __global {}* qualifier {}", nameOf(inputs[i].type), names.back()));
        launch.arguments.push_back(KernelArgument::input(inputs[i].input));
    }
    // A GPU's schedule says how many vectors of bytes a work-item reads and writes. Wider ones count for
    // more.
    std::int64_t vectors = schedule.item[1];
    if (schedule.group[0] > 1) {
        std::int64_t bytes = 0;
        for (const StridedView& view : views) {
            bytes += sizeOf(view.type);
        }
        constexpr int kShortBody = 24;
        const bool isLight = body.nameCount() <= kShortBody && (!isUnrolled || box.size.c == 1);
        vectors = isLight ? std::max<std::int64_t>(1, vectors / bytes) : 1;
    }
    describeAccess(source, output.type, nest.operands.back(),
                   isUnrolled && output.channels == box.size.c ? box.size.c : 0);
    const Grid grid = gridOf(nest, schedule.group[0], vectors);
    launch.items[0] = grid.turns * grid.groupsPerTurn * schedule.group[0];
    launch.source =
        source.define("INPUT_PARAMETERS(qualifier)", fmt::format("{}", fmt::join(parameters, ", ")))
            .define("INPUT_ARGUMENTS", fmt::format("{}", fmt::join(names, ", ")))
            .define("BODY", opening + body.text())
            .define("RESULTS", isUnrolled ? box.size.c : 1)
            .define("TAKES_TURNS", grid.turns > 1 ? 1 : 0)
            .define("GROUP", schedule.group[0])
            .define("VECTORS", vectors)
            .include("fusion/strided_loop.cl")
            .text();
    launch.arguments.insert(launch.arguments.end(),
                            {KernelArgument::output(), KernelArgument::constants(steps.words()),
                             argumentFor(nest, grid.groupsPerTurn, box.origin, body.scalars())});
    return launch;
}

}  // namespace tl
