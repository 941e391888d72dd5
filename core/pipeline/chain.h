#pragma once

#include "core/base/errors.h"
#include "core/base/note.h"
#include "core/ops/computation.h"
#include "core/pipeline/pipeline.h"

namespace tl {

class AssetStore;

enum class StepState {
    Ready,
    /// Switched off: its first input passes through.
    Disabled,
    Failed,
    /// A step that it reads failed.
    Blocked,
};

struct ChainStep {
    const Operation* operation = nullptr;
    /// Counted from 1, disabled steps included.
    int number = 0;
    StepState state = StepState::Blocked;
    /// The nodes that it reads: 0 for the chain's input, else a step's number. None is a step that is
    /// switched off, since what that passes on is named in its place.
    std::vector<int> inputs;
    /// Its bound values and its inputs, unless it is blocked or names no earlier step.
    std::optional<Arguments> arguments;
    /// Set where it is ready.
    std::shared_ptr<const Computation> computation;
    /// Of the operation, its values and the contents of its files.
    Digest digest;
    std::string error;
    /// Null where none is known.
    std::shared_ptr<const Remedy> remedy;
    /// What shows in its parameters alone.
    std::vector<Note> notes;

    /// "step 2 (normalize)".
    std::string label() const;
    /// Whether it gives what another step gives when it reads the same nodes.
    bool doesSameAs(const ChainStep& other) const;
    /// Null unless it is a ready step that loads a tensor.
    const Tensor* loadedTensor() const;
    Note note(NoteKind kind, std::string text) const {
        return {kind, std::move(text), number, operation->name};
    }
};

/// A pipeline bound to its files and to an input's description: every shape and error is known.
struct Chain {
    TensorDesc input;
    /// One for each step of the pipeline.
    std::vector<ChainStep> steps;

    /// Never throws for a step's fault: that goes into the step. A step with the same digest and inputs as
    /// one of `previous` shares its computation.
    static Chain prepare(const Pipeline& pipeline, const TensorDesc& input, AssetStore& assets,
                         const Chain* previous = nullptr);

    /// What comes out of that step, or the input for 0. Nothing where it or a step that it needs failed.
    std::optional<TensorDesc> outputAfter(std::size_t node) const;
    /// The node itself, or the one that it passes on where it is switched off.
    int producerOf(int node) const;
    /// Throws UserError for the first step that failed.
    TensorDesc output() const;
    /// Those of every step.
    std::vector<Note> notes() const;
};

}  // namespace tl
