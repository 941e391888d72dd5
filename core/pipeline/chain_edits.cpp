#include "core/pipeline/chain_edits.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/pipeline/wiring.h"

namespace tl {
namespace {

/// What a step reads: a node that keeps its identity while steps move, or a name that fits no step.
struct Link {
    static constexpr int kNowhere = -1;

    int node = kNowhere;
    std::string unknownName;

    bool operator==(const Link&) const = default;
};

struct WiredStep {
    Link self;
    Step step;
    std::vector<Link> inputs;

    bool isSource() const { return step.operation().mostInputs == 0; }
    bool reads(const Link& link) const { return std::ranges::count(inputs, link) > 0; }
};

/// The stem of the file that it loads, where that is a plain word, and else its operation's name.
std::string usualNameOf(const Step& step) {
    for (const auto& [key, value] : step.values()) {
        if (step.operation().parameter(key).kind == ParameterKind::TensorFile) {
            const std::string stem = std::filesystem::path(std::get<Asset>(value).path).stem();
            const auto isPlain = [](unsigned char letter) {
                return std::isalnum(letter) != 0 || letter == '_';
            };
            if (!stem.empty() && stem.size() < 32 && std::isalpha(static_cast<unsigned char>(stem[0])) != 0 &&
                std::ranges::all_of(stem, isPlain)) {
                return stem;
            }
        }
    }
    return std::string(step.operation().name);
}

/// A chain in which every input is spelled out, so that the order can change without changing them.
class WiredChain {
public:
    explicit WiredChain(const std::vector<Step>& steps) : nextNode_(static_cast<int>(steps.size()) + 1) {
        for (int number = 1; number < nextNode_; ++number) {
            WiredStep& added = all.emplace_back(WiredStep{{number}, steps[number - 1]});
            if (added.step.from().empty() && !added.isSource()) {
                added.inputs.push_back({number - 1});
            }
            for (const std::string& name : added.step.from()) {
                const std::optional<int> node = findEarlierNode(steps, number, name);
                added.inputs.push_back(node ? Link{*node} : Link{.unknownName = name});
            }
        }
    }

    WiredStep wire(const Step& step) { return {{nextNode_++}, step}; }
    Link linkAt(int node) const { return node == 0 ? Link{0} : all.at(node - 1).self; }
    /// 0 for the input and for an unknown name.
    int numberOf(const Link& link) const {
        const auto found = std::ranges::find(all, link, &WiredStep::self);
        return found == all.end() ? 0 : static_cast<int>(found - all.begin()) + 1;
    }
    auto firstReaderOf(const Link& link) {
        return std::ranges::find_if(all, [&](const WiredStep& each) { return each.reads(link); });
    }
    /// The nearest node at or before `node` that is not a load which merely feeds a later step.
    int flowingNodeAt(int node) const {
        const auto feedsFromTheSide = [this](const WiredStep& source) {
            return source.isSource() && std::ranges::none_of(all, [&](const WiredStep& each) {
                       return !each.inputs.empty() && each.inputs.front() == source.self;
                   });
        };
        while (node > 0 && feedsFromTheSide(all[node - 1])) {
            --node;
        }
        return node;
    }

    /// Puts the step after `node` in the list, and between `source` and the first later step that reads it.
    void splice(WiredStep added, int node, const Link& source) {
        if (!added.isSource()) {
            added.inputs.resize(std::max<std::size_t>(1, added.inputs.size()));
            added.inputs.front() = source;
            const auto reader = std::ranges::find_if(
                all.begin() + node, all.end(), [&](const WiredStep& each) { return each.reads(source); });
            if (reader != all.end()) {
                std::ranges::replace(reader->inputs, source, added.self);
            }
        }
        all.insert(all.begin() + node, std::move(added));
    }

    /// Takes the step out of the list. Unless it is a load, its readers read its first input.
    WiredStep unsplice(int number) {
        WiredStep taken = all.at(number - 1);
        all.erase(all.begin() + number - 1);
        for (WiredStep& each : all) {
            if (!taken.isSource()) {
                std::ranges::replace(each.inputs, taken.self, taken.inputs.front());
            }
        }
        return taken;
    }

    void moveInList(int number, int to) {
        WiredStep moved = all.at(number - 1);
        all.erase(all.begin() + number - 1);
        all.insert(all.begin() + to - 1, std::move(moved));
    }

    void liftLoadsAboveReaders() {
        for (int number = 1; number <= std::ssize(all); ++number) {
            const int reader = static_cast<int>(firstReaderOf(all[number - 1].self) - all.begin()) + 1;
            if (all[number - 1].isSource() && reader < number) {
                moveInList(number, reader);
            }
        }
    }

    /// The first step that reads one which does not come before it, and that one.
    std::optional<std::pair<int, int>> firstBackwardLink() const {
        for (int number = 1; number <= std::ssize(all); ++number) {
            for (const Link& input : all[number - 1].inputs) {
                if (numberOf(input) >= number) {
                    return std::pair(number, numberOf(input));
                }
            }
        }
        return std::nullopt;
    }

    std::vector<Step> steps() {
        for (int number = 1; number <= std::ssize(all); ++number) {
            WiredStep& each = all[number - 1];
            std::vector<std::string> names;
            if (each.inputs != std::vector{linkAt(number - 1)}) {
                std::ranges::transform(each.inputs, std::back_inserter(names),
                                       [this](const Link& input) { return nameFor(input); });
            }
            each.step.setFrom(names);
        }
        std::vector<Step> result;
        std::ranges::transform(all, std::back_inserter(result), &WiredStep::step);
        return result;
    }

    /// Names the step if it has no name yet.
    std::string nameFor(const Link& link) {
        if (numberOf(link) == 0) {
            return link.node == 0 ? std::string(kInputName) : link.unknownName;
        }
        Step& step = all[numberOf(link) - 1].step;
        const auto isTaken = [this](const std::string& name) {
            return name == kInputName || std::ranges::any_of(all, [&](const WiredStep& each) {
                       return each.step.name() == name || each.reads({.unknownName = name});
                   });
        };
        for (int count = 1; step.name().empty(); ++count) {
            const std::string name =
                count == 1 ? usualNameOf(step) : fmt::format("{}_{}", usualNameOf(step), count);
            step.setName(isTaken(name) ? "" : name);
        }
        return step.name();
    }

    std::vector<WiredStep> all;

private:
    int nextNode_;
};

void setInput(WiredStep& reader, std::size_t place, const Link& link) {
    reader.inputs.resize(std::max(reader.inputs.size(), place + 1), link);
    reader.inputs[place] = link;
}

}  // namespace

EditedChain insertStep(const std::vector<Step>& steps, int node, const Step& step) {
    WiredChain chain(steps);
    WiredStep added = chain.wire(step);
    added.step.setName("");
    for (const std::string& name : step.from()) {
        const std::optional<int> found = findEarlierNode(steps, node + 1, name);
        added.inputs.push_back(found ? Link{*found} : Link{.unknownName = name});
    }
    int source = node;
    if (step.from().empty() && step.operation().mostInputs > 1) {
        const auto isUnreadLoad = [&](int at) {
            return at > 0 && chain.all[at - 1].isSource() && chain.firstReaderOf({at}) == chain.all.end();
        };
        for (; isUnreadLoad(source) && added.inputs.size() + 1 < step.operation().mostInputs; --source) {
            added.inputs.insert(added.inputs.begin(), {source});
        }
        added.inputs.insert(added.inputs.begin(), {source});
    }
    chain.splice(std::move(added), node, {source});
    return {chain.steps(), node + 1};
}

std::vector<Step> removeStep(const std::vector<Step>& steps, int number) {
    WiredChain chain(steps);
    const WiredStep removed = chain.unsplice(number);
    for (WiredStep& each : chain.all) {
        if (!each.reads(removed.self)) {
            continue;
        }
        if (each.inputs.front() == removed.self) {
            each.inputs.front() = chain.linkAt(chain.flowingNodeAt(number - 1));
        }
        // Inputs that go by name must keep their places, so a gap among them stays, and shows as an error.
        while (each.inputs.back() == removed.self) {
            each.inputs.pop_back();
        }
        if (each.step.operation().inputNames.empty()) {
            std::erase(each.inputs, removed.self);
        }
        std::ranges::replace(each.inputs, removed.self, Link{.unknownName = removed.step.name()});
    }
    return chain.steps();
}

EditedChain moveStep(const std::vector<Step>& steps, int number, int to) {
    WiredChain chain(steps);
    const Link moved{number};
    chain.moveInList(number, to);
    chain.liftLoadsAboveReaders();
    if (chain.firstBackwardLink()) {
        chain = WiredChain(steps);
        WiredStep taken = chain.unsplice(number);
        chain.splice(std::move(taken), to - 1, chain.linkAt(chain.flowingNodeAt(to - 1)));
        chain.liftLoadsAboveReaders();
    }
    if (const auto backward = chain.firstBackwardLink()) {
        throw UserError(fmt::format("{} reads {}, so it must stay below that step",
                                    chain.all[backward->first - 1].step.operation().title,
                                    chain.nameFor(chain.linkAt(backward->second))));
    }
    return {chain.steps(), chain.numberOf(moved)};
}

std::vector<Step> connectInput(const std::vector<Step>& steps, int number, std::size_t place, int node) {
    WiredChain chain(steps);
    setInput(chain.all.at(number - 1), place, {node});
    return chain.steps();
}

EditedChain connectNewSource(const std::vector<Step>& steps, int number, std::size_t place,
                             const Step& source) {
    WiredChain chain(steps);
    const WiredStep added = chain.wire(source);
    WiredStep& reader = chain.all.at(number - 1);
    const Link before = place < reader.inputs.size() ? reader.inputs[place] : Link();
    setInput(reader, place, added.self);
    chain.splice(added, number - 1, {});
    if (const int old = chain.numberOf(before);
        old > 0 && chain.all[old - 1].isSource() && chain.firstReaderOf(before) == chain.all.end()) {
        chain.unsplice(old);
    }
    return {chain.steps(), chain.numberOf({number})};
}

EditedChain insertIntoInput(const std::vector<Step>& steps, int number, std::size_t place, const Step& step) {
    WiredChain chain(steps);
    WiredStep added = chain.wire(step);
    added.inputs = {std::exchange(chain.all.at(number - 1).inputs.at(place), added.self)};
    chain.all.insert(chain.all.begin() + number - 1, added);
    return {chain.steps(), number + 1};
}

std::vector<Step> disconnectInput(const std::vector<Step>& steps, int number, std::size_t place) {
    WiredChain chain(steps);
    std::vector<Link>& inputs = chain.all.at(number - 1).inputs;
    inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(place));
    return chain.steps();
}

std::vector<Step> renameStep(const std::vector<Step>& steps, int number, const std::string& name) {
    if (!name.empty() && name != steps.at(number - 1).name() &&
        std::ranges::count(steps, name, &Step::name) > 0) {
        throw UserError(fmt::format("another step is named '{}'", name));
    }
    WiredChain chain(steps);
    chain.all.at(number - 1).step.setName(name);
    return chain.steps();
}

}  // namespace tl
