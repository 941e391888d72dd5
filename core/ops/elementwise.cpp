#include "core/ops/elementwise.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/ops/device_plan.h"
#include "core/ops/tile_reader.h"

namespace tl {
namespace {

constexpr std::int64_t kLanes = 8;
/// Every group copies them, so larger constants cost more to stage than they save.
constexpr std::size_t kMaxLocalWords = 1024;

bool differsByChannel(const Snippet& snippet) {
    return std::ranges::any_of(snippet.perChannel, [](const std::vector<std::uint32_t>& words) {
        return std::ranges::count(words, words.front()) != std::ssize(words);
    });
}

/// The constants of all snippets in one buffer, and the expression that calls them in turn.
struct Assembly {
    std::vector<std::uint32_t> words;
    std::string expression = "value";

    void add(const Snippet& snippet, std::string_view function, std::int64_t channels) {
        expression = fmt::format("{}({}", function, expression);
        for (const std::vector<std::uint32_t>& values : snippet.perChannel) {
            expression += fmt::format(", per_channel(constants + {}, channels)", words.size());
            for (std::int64_t i = 0; i < channels + kLanes - 1; ++i) {
                words.push_back(values[i % channels]);
            }
        }
        if (!snippet.constants.empty()) {
            const std::size_t start = words.size();
            expression += fmt::format(", constants + {}", start);
            words.resize(start + divideUp(std::ssize(snippet.constants), sizeof(std::uint32_t)));
            std::memcpy(&words[start], snippet.constants.data(), snippet.constants.size());
        }
        expression += ")";
    }
};

void includeSnippet(ProgramSource& source, const Snippet& snippet, std::string_view function) {
    source.define("STEP", function).define("IN", snippet.from).define("OUT", snippet.to);
    for (const auto& [name, value] : snippet.defines) {
        source.define(name, value);
    }
    source.include(snippet.file).undefine("STEP").undefine("IN").undefine("OUT");
    for (const auto& [name, value] : snippet.defines) {
        source.undefine(name);
    }
}

class Fused final : public ElementwiseComputation {
public:
    using Part = std::shared_ptr<const ElementwiseComputation>;

    Fused(Part first, Part second)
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

private:
    Part first_;
    Part second_;
};

}  // namespace

Region ElementwiseComputation::inputRegion(const Region& outputRegion) const {
    Region region = outputRegion;
    region.size.c = input().size.c;
    return region;
}

double ElementwiseComputation::reference(const TileReader& in, const Dims& at) const {
    return apply(in({at.n, input().size.c == 1 ? 0 : at.c, at.h, at.w}), at.c);
}

std::vector<Schedule> ElementwiseComputation::schedules(const DeviceTraits& device) const {
    // A multiple of 3, so that each work-item of an RGB image stays in step with the channels.
    constexpr int kGroup = 192;
    if (device.isCpu || device.maxGroupSize < kGroup) {
        return {{"chunks", {1, 1}, {kLanes, device.isCpu ? 2048 : 8}}};
    }
    return {{"vectors", {kGroup, 1}, {kLanes, 4}}};
}

DevicePlan ElementwiseComputation::plan(const Schedule& schedule, const Tile& /*in*/, const Tile& out) const {
    const std::vector<Snippet> steps = snippets();
    const std::int64_t count = out.region.size.product();
    const std::int64_t run = std::max<std::int64_t>(1, out.desc().strides().c);
    const std::int64_t channels = std::ranges::any_of(steps, differsByChannel) ? output().size.c : 1;
    const auto functionName = [](std::size_t index) { return fmt::format("step{}", index + 1); };

    Assembly assembly;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        assembly.add(steps[i], functionName(i), channels);
    }
    const bool isStaged = schedule.group[0] > 1 && assembly.words.size() <= kMaxLocalWords &&
                          std::ranges::any_of(steps, &Snippet::gathers);

    ProgramSource source(count);
    source.define("CONSTANTS", isStaged ? "__local" : "__global");
    for (std::size_t i = 0; i < steps.size(); ++i) {
        includeSnippet(source, steps[i], functionName(i));
    }
    source.define("IN", input().dtype)
        .define("OUT", output().dtype)
        .define("APPLY_STEPS", assembly.expression)
        .define("LOCAL_WORDS", isStaged ? std::ssize(assembly.words) : 0)
        .define("CHANNELS", channels)
        .define("CHANNELS_INNERMOST", channels == 1 || run == 1 ? 1 : 0)
        .define("SPREAD", output().size.c / input().size.c)
        .define("GROUP", schedule.group[0])
        .define("VECTORS", schedule.item[1])
        .include("elementwise.cl");

    const std::int64_t groups = divideUp(count, kLanes * schedule.item[1] * schedule.group[0]);
    return {{{source.text(),
              "elementwise",
              {KernelArgument::input(), KernelArgument::output(), KernelArgument::constants(assembly.words),
               KernelArgument::value(count), KernelArgument::value(run)},
              {groups * schedule.group[0], 1, 1},
              schedule.group}}};
}

std::vector<Snippet> ElementwiseComputation::only(Snippet snippet) const {
    snippet.from = input().dtype;
    snippet.to = output().dtype;
    return {std::move(snippet)};
}

std::shared_ptr<const Computation> fuse(const std::shared_ptr<const Computation>& first,
                                        const std::shared_ptr<const Computation>& second) {
    auto before = std::dynamic_pointer_cast<const ElementwiseComputation>(first);
    auto after = std::dynamic_pointer_cast<const ElementwiseComputation>(second);
    if (!before || !after || after->input().size != after->output().size) {
        return nullptr;
    }
    return std::make_shared<Fused>(std::move(before), std::move(after));
}

}  // namespace tl
