#pragma once

#include "core/ops/device_plan.h"
#include "core/pipeline/plan.h"

namespace tl {

class DeviceTensor;

/// One stage on one tile.
struct Job {
    Stage stage;
    std::vector<Tile> inputs;
    Tile output;
    /// Overrides the device's choice.
    std::optional<Schedule> schedule;
    /// Runs it this many times back to back and reports the mean, which is how a short kernel is timed.
    int launches = 1;
    /// Fills the output with a pattern first, so that an element which a kernel skips cannot pass a check.
    bool poisonsOutput = false;
    /// For per-element steps, and for others whose output is integers.
    bool countsFaults = false;
    /// Without it the kernels' time may be given as 0, and short kernels follow each other more closely.
    bool isTimed = true;
    /// The concatenation's tensor, where the output has a slot or filled slots.
    std::shared_ptr<const DeviceTensor> destination;

    static Job of(const Stage& stage, const Region& region) {
        return {stage, stage.computation->inputTiles(region), {stage.computation->output(), region}};
    }
    static Job whole(const Stage& stage) { return of(stage, stage.computation->output().whole()); }
};

}  // namespace tl
