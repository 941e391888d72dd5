// Formulas that run in the kernel of the step before them, such as a layer's residual sum and activation.
#pragma once

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/fusion/fusion.h"

namespace tl {

class BroadcastStep;

/// The host's half of epilogue.cl. By default it has no steps, and compiles to nothing.
struct Epilogue {
    struct Step {
        std::shared_ptr<const BroadcastStep> formula;
        Rereads rereads;
    };

    std::vector<Step> steps;
    bool countsFaults = false;

    /// The source must have defined IN and OUT. `isAligned` is the kernel's OPERANDS_ALIGNED.
    void includeIn(ProgramSource& source, bool isAligned) const;
    /// Gives the launch its last arguments, and the options that the formulas need.
    void addTo(Launch& launch) const;
};

/// A step of one input and with float results, some of whose kernels can run an epilogue.
class EpilogueHost : public Computation {
public:
    using Computation::Computation;

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const final {
        return planWith(schedule, in, out, {});
    }
    virtual bool runsEpilogue(const Schedule& schedule) const = 0;
    virtual DevicePlan planWith(const Schedule& schedule, const Tile& in, const Tile& out,
                                const Epilogue& epilogue) const = 0;
};

/// Such a kernel cannot tell why a result of its first step is not finite, and counts each as an overflow.
bool hasEpilogue(const Computation& computation);

/// As `fuse`, where `first` is an EpilogueHost or already has an epilogue.
std::shared_ptr<const Computation> fuseEpilogue(const std::shared_ptr<const Computation>& first,
                                                const std::shared_ptr<const Computation>& second,
                                                const Rereads& rereads);

}  // namespace tl
