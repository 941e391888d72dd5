#pragma once

#include "core/ops/device_plan.h"
#include "core/pipeline/plan.h"

namespace tl {

/// One stage on one tile.
struct Job {
    Stage stage;
    Tile input;
    Tile output;
    /// Overrides the device's choice.
    std::optional<Schedule> schedule;
    /// Runs it this many times back to back and reports the mean, which is how a short kernel is timed.
    int launches = 1;
    /// Fills the output with a pattern first, so that an element which a kernel skips cannot pass a check.
    bool poisonsOutput = false;
    /// For per-element steps, and for others whose output is integers.
    bool countsFaults = false;

    static Job whole(const Stage& stage) {
        return {stage, Tile::of(stage.computation->input()), Tile::of(stage.computation->output())};
    }
};

}  // namespace tl
