#include "core/engine/faults.h"

#include "core/devices/reference/reference_device.h"
#include "core/ops/fusion/fault_count.h"
#include "core/ops/fusion/fusion.h"
#include "core/ops/users_kernel.h"
#include "core/tensor/element.h"

namespace tl {

Interval storedRange(const Computation& computation, const Interval& input) {
    const Interval limits = limitsOf(computation.output().dtype);
    const Interval results = computation.outputRange(input);
    const auto stored = [&](double value) {
        return roundTo(computation.output().dtype, std::clamp(value, limits.low, limits.high));
    };
    return {stored(results.low), stored(results.high)};
}

FaultCounts overflowsOf(Device& device, const Job& job, const DeviceInputs& inputs,
                        const DeviceTensor& output, std::int64_t nonFinite) {
    const Computation& computation = *job.stage.computation;
    Extent given;
    for (const SharedDeviceTensor& input : inputs) {
        const DType type = input->desc().dtype;
        const Extent own =
            nonFinite > 0 && isFloat(type) ? device.extentOf(*input) : Extent{limitsOf(type).magnitude()};
        given = {std::max(given.magnitude, own.magnitude), given.nonFinite + own.nonFinite};
    }
    FaultCounts counts;
    if (given.nonFinite == 0) {
        counts[RangeFault::Overflowed] = nonFinite;
    } else if (!is<UsersKernel>(computation) &&
               mayHaveFaults(computation, {-given.magnitude, given.magnitude})) {
        // Only the reference can tell what overflowed here from what was not finite before.
        counts = countFaults(computation, device.valuesOf(inputs), device.valuesOf(output), job.output.region)
                     .front();
    }
    return counts;
}

FaultCounts faultsOnHost(const ChainStep& step, const std::vector<Tensor>& inputs, const Tensor& output) {
    const Computation& computation = *step.computation;
    if (!mayHaveFaults(computation)) {
        return {};
    }
    if (countsInKernel(computation)) {
        return countFaults(computation, inputs, output, output.desc().whole()).front();
    }
    ReferenceDevice host{DeviceInfo()};
    DeviceInputs onHost;
    std::ranges::transform(inputs, std::back_inserter(onHost),
                           [&](const Tensor& input) { return host.upload(input).tensor; });
    return overflowsOf(host, Job::whole(Stage::of(step)), onHost, HostTensor(output),
                       extentOf(output).nonFinite);
}

std::vector<Note> faultNotes(const ChainStep& step, const FaultCounts& counts) {
    std::vector<Note> notes;
    for (std::string& text : counts.sentences(step.computation->output().dtype)) {
        notes.push_back(step.note(NoteKind::Range, std::move(text)));
    }
    return notes;
}

}  // namespace tl
