#pragma once

#include <random>

#include "core/compare/tolerance.h"
#include "core/engine/engine.h"

namespace tl::test {

/// The OpenCL device that TL_TEST_DEVICE names, or the default one. Throws where there is none.
DeviceInfo openClInfo();
/// TL_TEST_SEED varies it.
std::mt19937 seeded();
/// The user's own code has no reference.
std::vector<const Operation*> builtInOperations();

/// TL_TEST_ALL=1 asks for every combination, where the usual run takes turns among them.
bool isExhaustive();
/// Oclgrind is thousands of times slower than hardware.
bool isSimulated();

/// These share their built programs among all tests, and poison each output before a kernel runs.
Engine& openClEngine();
/// The same device, choosing the schedules of a CPU if it is not one, and those of a GPU if it is.
Engine& otherSchedulesEngine();
Engine& referenceEngine();

Pipeline pipelineOf(const std::vector<std::string>& steps);
/// A load that already has its values, and reads no file.
Step loadOf(const Tensor& values, const std::string& name);
Chain chainOf(const Pipeline& pipeline, const TensorDesc& input);
Tensor runOn(Engine& engine, const Tensor& input, const Pipeline& pipeline, const RunOptions& options = {});

/// Empty where the two agree; otherwise what differs.
std::string disagreement(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});

/// Expects the chain's first step to give `expected` under each of its schedules.
void checkSchedules(Engine& engine, const Tensor& input, const Chain& chain, const Tensor& expected,
                    bool withVariations = false);
/// Expects the same bits in tiles as whole.
void checkTiles(Engine& engine, const Tensor& input, const Chain& chain);

}  // namespace tl::test
