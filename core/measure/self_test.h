#pragma once

#include <functional>

#include "core/engine/engine.h"

namespace tl {

struct OperationTest {
    const Operation* operation = nullptr;
    /// How many pairs of a case and a schedule ran.
    int runs = 0;
    /// Each names the step, the input, the schedule and what was wrong.
    std::vector<std::string> failures;
    /// Schedules that the device cannot build, fit or launch. Steps pass over them, so they are no failure.
    std::vector<std::string> unavailable;

    bool passed() const { return failures.empty(); }
};

using SelfTestProgress = std::function<void(int done, int total, std::string_view operation)>;

/// Runs every built-in operation under each of its schedules against the reference. The device is told to
/// reject those that give wrong values. Throws Cancelled.
std::vector<OperationTest> selfTest(Device& device, const SelfTestProgress& progress,
                                    const std::stop_token& stop = {});

/// Plain text for a bug report.
std::string selfTestReport(const DeviceInfo& device, const std::vector<OperationTest>& results);

}  // namespace tl
