#pragma once

#include "core/io/input/input.h"
#include "core/pipeline/chain.h"

// A node is a place in the chain: 0 is the input, and k is the output of step k.
namespace tl::ui {

/// A loaded input with what the window offers beside it. Immutable.
struct Input {
    FileRef file;
    InputOptions options;
    LoadedTensor loaded;
    KeyedTensor source;
    /// The arrays or pages in its file.
    std::vector<FileEntry> entries;
    /// The file also loads with no entry named, as pages of one size do.
    bool loadsWhole = false;

    /// The files to step through, this one among them.
    std::vector<FileRef> neighbours;
    /// They are those of its folder, not a selection.
    bool isAmongFolder = false;
    bool isRecord = false;

    bool isSample() const { return tl::isSample(file.path); }
};

/// One state of the document, ready to run. Immutable, so threads share it.
struct Snapshot {
    /// Grows with every change to the input or the steps.
    std::uint64_t generation = 0;
    std::shared_ptr<const Input> input;
    std::vector<Step> steps;
    Chain chain;
    /// Another is likely to follow at once.
    bool isMidDrag = false;
    /// Those that steps name and that do not exist, each once.
    std::vector<std::filesystem::path> missingFiles;

    int nodeCount() const { return static_cast<int>(steps.size()) + 1; }

    /// How many nodes, from the input on, differ from those of another state in parameter values at most.
    int nodesSharedWith(const Input* otherInput, const std::vector<Step>& otherSteps) const {
        if (input.get() != otherInput) {
            return 0;
        }
        std::size_t count = 0;
        while (count < std::min(steps.size(), otherSteps.size()) &&
               &steps[count].operation() == &otherSteps[count].operation()) {
            ++count;
        }
        return static_cast<int>(count) + 1;
    }
    int nodesSharedWith(const Snapshot& other) const {
        return nodesSharedWith(other.input.get(), other.steps);
    }
};

}  // namespace tl::ui
