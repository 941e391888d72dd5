#pragma once

#include "core/engine/engine.h"
#include "core/io/input/input.h"
#include "core/pipeline/pipeline.h"

namespace tl {

struct RecordedStep {
    /// A disabled step has its first input.
    Tensor output;
    double ms = 0;
    std::string schedule;
    std::string fallback;
};

/// Every step's output and time from one run on one device, in host memory.
struct Record {
    DeviceInfo device;
    Pipeline pipeline;
    Chain chain;
    KeyedTensor input;
    double uploadMs = 0;
    std::vector<RecordedStep> steps;

    /// Node 0 is the input, and node k the output of step k.
    const Tensor& at(std::size_t node) const { return node == 0 ? input.tensor : steps.at(node - 1).output; }
    /// The values of the nodes that the step reads.
    std::vector<Tensor> inputsOf(const ChainStep& step) const;
    /// How many steps of another chain, from the first on, do just what these did.
    std::size_t stepsSharedWith(const Chain& other) const;
    /// Of every step. It looks through their values, so keep it off the GUI thread.
    std::vector<Note> notes() const;
};

/// Runs each step alone. Throws UserError, DeviceError and Cancelled.
Record recordRun(Engine& engine, const KeyedTensor& input, const Pipeline& pipeline,
                 const std::stop_token& stop = {});

}  // namespace tl
