#pragma once

#include "core/base/note.h"
#include "core/ops/computation.h"
#include "core/pipeline/pipeline.h"

namespace tl {

class ArrayStore;

enum class StepState {
    Ready,
    /// Switched off: its input passes through.
    Disabled,
    Failed,
    /// An earlier step failed.
    Blocked,
};

struct ChainStep {
    const Operation* operation = nullptr;
    /// Counted from 1, disabled steps included.
    int number = 0;
    StepState state = StepState::Blocked;
    /// Its bound values and its input, unless it is blocked.
    std::optional<Arguments> arguments;
    /// Set where it is ready.
    std::shared_ptr<const Computation> computation;
    /// Of the operation, its values and the contents of its files.
    Digest digest;
    std::string error;
    /// What shows in its parameters alone.
    std::vector<Note> notes;

    /// "step 2 (normalize)".
    std::string label() const;
    /// Whether it gives what another step gives on the same input.
    bool doesSameAs(const ChainStep& other) const;
    Note note(NoteKind kind, std::string text) const {
        return {kind, std::move(text), number, operation->name};
    }
};

/// A pipeline bound to its files and to an input's description: every shape and error is known.
struct Chain {
    TensorDesc input;
    /// One for each step of the pipeline.
    std::vector<ChainStep> steps;

    /// Never throws for a step's fault: that goes into the step. A step with the same digest and input as
    /// one of `previous` shares its computation.
    static Chain prepare(const Pipeline& pipeline, const TensorDesc& input, ArrayStore& arrays,
                         const Chain* previous = nullptr);

    /// What comes out of the first `stepCount` steps, unless one of them failed.
    std::optional<TensorDesc> outputAfter(std::size_t stepCount) const;
    /// Throws UserError for the first step that failed.
    TensorDesc output() const;
    /// Those of every step.
    std::vector<Note> notes() const;
};

}  // namespace tl
