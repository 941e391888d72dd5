#pragma once

#include "core/engine/engine.h"

namespace tl {

struct Trial {
    std::string schedule;
    double ms = 0;
    /// Why it cannot win: it failed, or its output was wrong.
    std::string flaw;
};

struct TunedNode {
    /// Its steps and its input.
    std::string label;
    /// The default comes first.
    std::vector<Trial> trials;
    std::size_t winner = 0;
};

/// Called before each trial, with how many of them are done.
using TuningProgress = std::function<void(int done, int total, const std::string& label)>;

/// Tries every schedule for each step, and for each run of fused steps, and makes the device prefer the
/// fastest whose output is right. Throws UserError, DeviceError and Cancelled; winners found by then are
/// kept.
std::vector<TunedNode> tune(Device& device, const Tensor& input, const Chain& nested,
                            const TuningProgress& progress, const std::stop_token& stop = {});

/// The inputs and chains that `tune` takes where the user names none.
struct TuningTask {
    Tensor input;
    Chain chain;
};
std::vector<TuningTask> usualTuningTasks();

}  // namespace tl
