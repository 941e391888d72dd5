#pragma once

#include "core/devices/common/device.h"
#include "core/devices/common/job.h"

// Finds the values that steps clip or overflow. Kernels count those that go through a per-element step or
// into integers. Any other step can only overflow, which shows in its output.
namespace tl {

/// Holds the finite values of the output, as they are stored, where `input` holds those of the input.
Interval storedRange(const Computation& computation, const Interval& input);

/// For a job that does not count in its kernel, and whose output has `nonFinite` infinities and NaN.
FaultCounts overflowsOf(Device& device, const Job& job, const DeviceInputs& inputs,
                        const DeviceTensor& output, std::int64_t nonFinite);

/// For a step that has run, with its whole inputs and output.
FaultCounts faultsOnHost(const ChainStep& step, const std::vector<Tensor>& inputs, const Tensor& output);

std::vector<Note> faultNotes(const ChainStep& step, const FaultCounts& counts);

}  // namespace tl
