#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"

namespace tl {

class ProgramSource;

/// The elements in the vectors that per-element kernels work on.
inline constexpr int kVectorLanes = 8;

/// The kernel code of a per-element step: a function STEP from a vector of IN to a vector of OUT. After the
/// values, it takes one uint8 for each of `perChannel`, and then a pointer to `constants` if there are any.
struct Snippet {
    std::string_view file;
    std::vector<std::pair<std::string_view, std::string>> defines;
    /// Each has one word for every output channel.
    std::vector<std::vector<std::uint32_t>> perChannel;
    std::vector<std::byte> constants;
    /// Whether the values index the constants, which then gain from local memory.
    bool gathers = false;
    /// Set by ElementwiseComputation.
    DType from = DType::U8;
    DType to = DType::U8;
    /// Where set, the function also takes this one of the kernel's `tallies`, and its `wanted` lanes.
    std::optional<int> counter;
    /// A file of functions that it calls, which guards itself against being included twice.
    std::string_view library;

    bool differsByChannel() const;
    bool operator==(const Snippet&) const = default;
};

/// The snippets of one kernel, with all their constants in one buffer.
class SnippetSet {
public:
    /// `channels` is that of the tensor that the snippets make.
    SnippetSet(std::vector<Snippet> snippets, std::int64_t channels);

    /// Takes `value` through the snippets first..end, given `channels` and `constants`.
    std::string expression(std::size_t first, std::size_t end, std::string value = "value",
                           std::string_view channels = "channels") const;
    /// Adds the snippets' functions, and defines CHANNELS: 1 where they treat all alike.
    void includeIn(ProgramSource& source, bool mayUseLocalMemory) const;
    std::int64_t channels() const { return channels_; }
    const std::vector<std::uint32_t>& words() const { return words_; }

private:
    std::vector<Snippet> snippets_;
    std::int64_t channels_;
    /// Never empty, since a buffer cannot be.
    std::vector<std::uint32_t> words_;
    /// For each snippet, what follows the value in its call, with {0} for the channels.
    std::vector<std::string> arguments_;
};

}  // namespace tl
