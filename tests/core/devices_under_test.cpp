#include "tests/core/devices_under_test.h"

#include <cstdlib>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/devices/common/job.h"
#include "core/devices/device_list.h"
#include "core/devices/opencl/opencl_device.h"
#include "core/io/input/input.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"

namespace tl::test {
namespace {

/// Never destroyed: a driver may be gone by the time that static destructors run.
Engine& newOpenClEngine(bool swapsSchedules) {
    const DeviceInfo info = openClInfo();
    const bool asCpu = (info.type == DeviceType::Cpu) != swapsSchedules;
    return *new Engine(opencl::open(
        info, {.poisonsOutputs = true, .schedulesAsCpu = asCpu, .checksUnprovenDrivers = false}));
}

}  // namespace

DeviceInfo openClInfo() {
    const char* wanted = std::getenv("TL_TEST_DEVICE");
    DeviceInfo info = DeviceList::discover().choose(wanted ? wanted : "");
    if (!info.isOpenCl()) {
        throw std::runtime_error("these tests need an OpenCL device; install pocl-opencl-icd");
    }
    return info;
}

std::mt19937 seeded() {
    const char* seed = std::getenv("TL_TEST_SEED");
    return std::mt19937(seed ? std::stoul(seed) : 1);
}

std::vector<const Operation*> builtInOperations() {
    std::vector<const Operation*> all = allOperations();
    std::erase_if(all, [](const Operation* operation) { return !operation->hasReference(); });
    return all;
}

bool isExhaustive() {
    return std::getenv("TL_TEST_ALL") != nullptr;
}

bool isSimulated() {
    return openClInfo().platform == "Oclgrind";
}

Engine& openClEngine() {
    static Engine& engine = newOpenClEngine(false);
    return engine;
}

Engine& otherSchedulesEngine() {
    static Engine& engine = newOpenClEngine(true);
    return engine;
}

Engine& referenceEngine() {
    static Engine engine(openDevice(DeviceList::discover().choose("reference")));
    return engine;
}

Pipeline pipelineOf(const std::vector<std::string>& steps) {
    Pipeline pipeline;
    for (const std::string& step : steps) {
        pipeline.steps.push_back(parseStep(step));
    }
    return pipeline;
}

Step loadOf(const Tensor& values, const std::string& name) {
    Step step = parseStep("load name=" + name);
    step.set("file", Asset{.path = name,
                           .tensor = std::make_shared<const TensorAsset>(TensorAsset{values}),
                           .digest = KeyedTensor(values).key});
    return step;
}

Chain chainOf(const Pipeline& pipeline, const TensorDesc& input) {
    AssetStore assets;
    return Chain::prepare(pipeline, input, assets);
}

Tensor runOn(Engine& engine, const Tensor& input, const Pipeline& pipeline, const RunOptions& options) {
    return engine.run(input, chainOf(pipeline, input.desc()), options).output;
}

std::string disagreement(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    if (actual.desc() != expected.desc()) {
        return fmt::format("{} in place of {}", actual.desc().text(), expected.desc().text());
    }
    // OpenCL lets a device without subnormals flush them. Only an exact step must keep them there.
    static const bool flushes = openClInfo().flushesSubnormals;
    Tolerance allowed = tolerance;
    allowed.absolute += flushes && !tolerance.isExact() && actual.desc().dtype == DType::F32 ? 0x1p-126 : 0;
    const Difference found = difference(actual, expected, allowed);
    if (found.beyondTolerance == 0) {
        return "";
    }
    const Dims& at = found.firstBeyond;
    return fmt::format("{} of {} are past {}; the first, at n={} c={} y={} x={}, is {} in place of {}",
                       found.beyondTolerance, actual.desc().text(), tolerance.summary().text(), at.n, at.c,
                       at.h, at.w, actual.at(at), expected.at(at));
}

void checkSchedules(Engine& engine, const Tensor& input, const Chain& chain, const Tensor& expected,
                    bool withVariations) {
    Device& device = engine.device();
    Job job = Job::whole(Stage::of(chain.steps[0]));
    const Tolerance tolerance = stepTolerance(job.stage.computation, std::vector(job.inputs.size(), input));
    const SharedDeviceTensor uploaded = device.upload(input).tensor;
    for (const Schedule& schedule : withVariations ? device.candidates(*job.stage.computation)
                                                   : device.schedules(*job.stage.computation)) {
        job.schedule = schedule;
        try {
            const SharedDeviceTensor output =
                device.run(job, DeviceInputs(job.inputs.size(), uploaded), {}).output;
            EXPECT_EQ(disagreement(device.valuesOf(*output), expected, tolerance), "")
                << "under " << schedule.name();
        } catch (const DeviceError& error) {
            // A step passes over long loops on llvmpipe, and the tuner over a variation that does not fit.
            // Mesa 22 also asks for twice the local memory that a kernel declares.
            const bool mayNotFit = withVariations || device.info().platform == "rusticl";
            EXPECT_THAT(error.what(), testing::ContainsRegex(mayNotFit ? "ends its loops|of local memory"
                                                                       : "ends its loops"));
        }
    }
}

void checkTiles(Engine& engine, const Tensor& input, const Chain& chain) {
    const Dims size = chain.output().size;
    const RunOptions thirds{.tileLimit = {divideUp(size.n, 2), divideUp(size.h, 3), divideUp(size.w, 2)}};
    EXPECT_EQ(disagreement(engine.run(input, chain, thirds).output, engine.run(input, chain).output), "")
        << "in tiles";
}

}  // namespace tl::test
