#include "core/ops/loops/snippet.h"

#include <cstring>

#include <fmt/core.h>

#include "core/ops/device_plan.h"

namespace tl {
namespace {

/// Every group copies them, so larger constants cost more to stage than they save.
constexpr std::size_t kMaxLocalWords = 1024;

std::string functionName(std::size_t index) {
    return fmt::format("step{}", index + 1);
}

}  // namespace

bool Snippet::differsByChannel() const {
    return std::ranges::any_of(perChannel, [](const std::vector<std::uint32_t>& words) {
        return std::ranges::count(words, words.front()) != std::ssize(words);
    });
}

SnippetSet::SnippetSet(std::vector<Snippet> snippets, std::int64_t channels)
    : snippets_(std::move(snippets)),
      channels_(std::ranges::any_of(snippets_, &Snippet::differsByChannel) ? channels : 1) {
    for (const Snippet& snippet : snippets_) {
        std::string& arguments = arguments_.emplace_back();
        for (const std::vector<std::uint32_t>& values : snippet.perChannel) {
            arguments += fmt::format(", per_channel(constants + {}, {{0}})", words_.size());
            for (std::int64_t i = 0; i < channels_ + kVectorLanes - 1; ++i) {
                words_.push_back(values[i % channels_]);
            }
        }
        if (!snippet.constants.empty()) {
            const std::size_t start = words_.size();
            arguments += fmt::format(", constants + {}", start);
            words_.resize(start + divideUp(std::ssize(snippet.constants), sizeof(std::uint32_t)));
            std::memcpy(&words_[start], snippet.constants.data(), snippet.constants.size());
        }
        if (snippet.counter) {
            arguments += fmt::format(", tallies + {}, wanted", *snippet.counter);
        }
    }
    words_.resize(std::max<std::size_t>(words_.size(), 1));
}

std::string SnippetSet::expression(std::size_t first, std::size_t end, std::string value,
                                   std::string_view channels) const {
    for (std::size_t i = first; i < end; ++i) {
        value = fmt::format("{}({}{})", functionName(i), value,
                            fmt::format(fmt::runtime(arguments_[i]), channels));
    }
    return value;
}

void SnippetSet::includeIn(ProgramSource& source, bool mayUseLocalMemory) const {
    const bool isStaged = mayUseLocalMemory && words_.size() <= kMaxLocalWords &&
                          std::ranges::any_of(snippets_, &Snippet::gathers);
    source.define("LOCAL_WORDS", isStaged ? std::ssize(words_) : 0)
        .define("CHANNELS", channels_)
        .include("fusion/step_constants.cl");
    for (std::size_t i = 0; i < snippets_.size(); ++i) {
        const Snippet& snippet = snippets_[i];
        if (!snippet.library.empty()) {
            source.include(snippet.library);
        }
        source.define("STEP", functionName(i)).define("IN", snippet.from).define("OUT", snippet.to);
        for (const auto& [name, value] : snippet.defines) {
            source.define(name, value);
        }
        source.include(snippet.file).undefine("STEP").undefine("IN").undefine("OUT");
        for (const auto& [name, value] : snippet.defines) {
            source.undefine(name);
        }
    }
}

}  // namespace tl
