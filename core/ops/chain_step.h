#pragma once

#include "core/base/errors.h"
#include "core/base/note.h"
#include "core/ops/computation.h"
#include "core/ops/operation.h"

namespace tl {

struct Expansion;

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

    /// A model's steps. One that failed may still have those before its fault.
    std::shared_ptr<const Expansion> expansion;
    /// For one of those, the tensor of the model that it helps to make.
    std::string layer;
    /// In a flat chain, the number of the pipeline's step that it is or that it belongs to.
    int owner = 0;

    /// "step 2 (normalize)", or "step 3 (model), layer conv1".
    std::string label() const;
    /// Null unless it is a ready step that loads a tensor.
    const Tensor* loadedTensor() const;
    Note note(NoteKind kind, std::string text) const;
};

}  // namespace tl
