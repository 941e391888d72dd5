
#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/devices/common/job.h"
#include "core/devices/device_list.h"
#include "core/devices/opencl/opencl_device.h"
#include "core/devices/reference/reference_device.h"
#include "core/io/files.h"
#include "core/io/input/input.h"
#include "core/measure/benchmark.h"
#include "core/pipeline/asset_store.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

namespace fs = std::filesystem;

Tensor photograph() {
    std::mt19937 random(1);
    return randomValues(descOf(DType::U16, "hwc", {37, 53, 3}), random);
}

Pipeline fiveOperations() {
    return pipelineOf({"lut curve=gamma gamma=0.8", "depth_convert to=u8 rescale=true",
                       "normalize preset=symmetric", "space_to_batch", "conv2d"});
}

Engine newReferenceEngine() {
    return Engine(std::make_unique<ReferenceDevice>(DeviceInfo{}));
}

std::vector<bool> cachedFlags(Engine& engine, const KeyedTensor& source, const Pipeline& pipeline) {
    std::vector<bool> flags;
    for (const Result& result : engine.evaluate(source, chainOf(pipeline, source.tensor.desc()))) {
        flags.push_back(result.isCached);
    }
    return flags;
}

TEST(Engine, AWholeChainGivesTheSameBitsHoweverItRuns) {
    const KeyedTensor source(photograph());
    const Chain chain = chainOf(fiveOperations(), source.tensor.desc());
    Engine& engine = openClEngine();
    const Tensor stepByStep =
        engine.device().read(*engine.evaluate(source, chain).back().tensor, chain.output().whole()).tensor;
    EXPECT_EQ(disagreement(engine.run(source.tensor, chain).output, stepByStep), "");
    EXPECT_EQ(disagreement(engine.run(source.tensor, chain, {.tileLimit = {3, 4}}).output, stepByStep), "");
}

TEST(Engine, AnEditRerunsOnlyThatStepAndThoseAfterIt) {
    Engine engine = newReferenceEngine();
    const KeyedTensor source(photograph());
    Pipeline pipeline = fiveOperations();
    EXPECT_EQ(cachedFlags(engine, source, pipeline), std::vector(6, false));
    pipeline.steps[2].set("mean", 0.25);
    EXPECT_EQ(cachedFlags(engine, source, pipeline), (std::vector{true, true, true, false, false, false}));
    EXPECT_EQ(cachedFlags(engine, source, fiveOperations()), std::vector(6, true));

    const KeyedTensor relabelled(source.tensor.reinterpreted(descOf(DType::U16, "whc", {37, 53, 3})));
    EXPECT_EQ(cachedFlags(engine, relabelled, pipeline), std::vector(6, false));
}

TEST(Engine, AChangedFileIsANewResult) {
    const ScratchDir dir;
    Engine engine = newReferenceEngine();
    AssetStore assets;
    const KeyedTensor source(tensorOf(DType::U8, "hw", {1, 1}, {3}));
    const Pipeline pipeline = pipelineOf({"filter kernel=" + (dir / "k.csv").string()});
    for (const int weight : {2, 10}) {
        writeFile(dir / "k.csv", std::to_string(weight));
        const Result result =
            engine.evaluate(source, Chain::prepare(pipeline, source.tensor.desc(), assets)).back();
        EXPECT_EQ(engine.device().read(*result.tensor, result.tensor->desc().whole()).tensor.at(0),
                  3 * weight);
    }
}

TEST(Engine, TheCacheKeepsToItsBudget) {
    const KeyedTensor source(photograph());
    const std::int64_t budget = 4 * source.tensor.desc().byteCount();
    Engine engine(std::make_unique<ReferenceDevice>(DeviceInfo{}), budget);
    for (int gamma = 1; gamma < 10; ++gamma) {
        EXPECT_EQ(
            cachedFlags(engine, source, pipelineOf({"lut curve=gamma gamma=" + std::to_string(gamma)}))[0],
            gamma > 1);
        EXPECT_LE(engine.cachedBytes(), budget);
    }
}

TEST(Engine, AStopLeavesNoUnfinishedResult) {
    Engine engine = newReferenceEngine();
    const KeyedTensor source(photograph());
    const std::stop_source stop;
    const auto stopAfterTwoSteps = [&](const std::vector<Result>& results) {
        results.size() == 3 && stop.request_stop();
    };
    EXPECT_THROW(engine.evaluate(source, chainOf(fiveOperations(), source.tensor.desc()), stop.get_token(),
                                 stopAfterTwoSteps),
                 Cancelled);
    EXPECT_EQ(cachedFlags(engine, source, fiveOperations()),
              (std::vector{true, true, true, false, false, false}));
}

class FailsAtNormalize final : public ReferenceDevice {
public:
    using ReferenceDevice::ReferenceDevice;

    Execution run(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override {
        if (job.stage.steps[0]->operation->name == "normalize") {
            throw DeviceError("CL_OUT_OF_RESOURCES");
        }
        return ReferenceDevice::run(job, inputs, stop);
    }
};

TEST(Engine, ADeviceFaultStaysWithItsStep) {
    Engine engine(std::make_unique<FailsAtNormalize>(DeviceInfo{}));
    const KeyedTensor source(photograph());
    const Chain chain = chainOf(fiveOperations(), source.tensor.desc());
    const std::vector<Result> results = engine.evaluate(source, chain);
    EXPECT_TRUE(results[2].tensor);
    EXPECT_EQ(results[3].deviceError, "CL_OUT_OF_RESOURCES");
    EXPECT_FALSE(results[4].tensor);
    EXPECT_THROW(engine.run(source.tensor, chain), DeviceError);
}

TEST(Programs, AreKeptOnDiskAndRebuiltWhenDamaged) {
    const ScratchDir dir;
    const auto invert = [&] {
        Engine engine(opencl::open(openClInfo(), {dir.path()}));
        return runOn(engine, tensorOf(DType::U8, "hw", {1, 1}, {5}), pipelineOf({"lut curve=invert"})).at(0);
    };
    ASSERT_EQ(invert(), 250);
    const fs::path file = fs::directory_iterator(dir.path())->path();
    const auto longAgo = fs::last_write_time(file) - std::chrono::hours(1);
    fs::last_write_time(file, longAgo);
    EXPECT_EQ(invert(), 250);
    EXPECT_EQ(fs::last_write_time(file), longAgo) << "it was built again";

    fs::resize_file(file, 200);
    EXPECT_EQ(invert(), 250);
    EXPECT_GT(fs::file_size(file), 200);
}

TEST(Programs, DoNotDependOnASliderOrOnTheImageSize) {
    const auto programsOf = [](Engine& engine, const Step& step, const TensorDesc& input) {
        const auto computation = chainOf({.steps = {step}}, input).steps[0].computation;
        std::vector<std::string> sources;
        for (const Launch& launch : computation
                                        ->plan(engine.device().schedules(*computation)[0], Tile::of(input),
                                               Tile::of(computation->output()))
                                        .launches) {
            sources.push_back(launch.source);
        }
        return sources;
    };
    const std::vector<std::array<std::string, 2>> ends{
        {"lut curve=gamma gamma=0.2", "lut curve=gamma gamma=5"},
        {"depth_convert to=u16", "depth_convert to=u16 shift=9"},
        {"normalize mean=0.1", "normalize mean=0.7"},
        // On a GPU, blocks two wide have a program of their own, and another for ragged sizes.
        {"space_to_batch block=1,2", "space_to_batch block=3,2"},
        {"space_to_batch block=3", "space_to_batch block=4,7"},
        {"conv2d", "conv2d strides=3 dilations=2"},
        {"filter", "filter divisor=3"},
        {"gaussian_blur sigma=0", "gaussian_blur sigma=9"}};
    for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
        for (const auto& [one, other] : ends) {
            EXPECT_TRUE(
                programsOf(*engine, pipelineOf({one}).steps[0], descOf(DType::U8, "hwc", {40, 64, 3})) ==
                programsOf(*engine, pipelineOf({other}).steps[0], descOf(DType::U8, "hwc", {999, 800, 3})))
                << other;
        }
    }
}

TEST(DeviceList, ChoosesByIndexTypeOrName) {
    DeviceList list{{{0, "Oclgrind Simulator", DeviceType::Accelerator},
                     {1, "Zen 7 GPU-less", DeviceType::Cpu},
                     {2, "Zen Graphics", DeviceType::Gpu},
                     {3, "reference", DeviceType::Reference}}};
    for (const auto& [text, index] :
         std::map<std::string, int>{{"", 2}, {"0", 0}, {"cpu", 1}, {"GRAPH", 2}, {"reference", 3}}) {
        EXPECT_EQ(list.choose(text).index, index) << text;
    }
    EXPECT_THROW(list.choose("zen"), UserError);
    EXPECT_THROW(list.choose("7"), UserError);
    list.devices.erase(list.devices.begin() + 2);
    EXPECT_THROW(list.choose("gpu"), UserError);
    EXPECT_EQ(list.preferred().index, 1);
    list.devices.erase(list.devices.begin() + 1);
    EXPECT_EQ(list.preferred().index, 0);
}

TEST(Benchmark, TakesTheMedianAndKeepsNamesAsText) {
    const Timing timing = Timing::of({9, 1, 2, 4});
    EXPECT_EQ(std::tuple(timing.median, timing.min, timing.max), std::tuple(3, 1, 9));
    EXPECT_NE(benchmarkCsv({{.device = {.name = "=1+\"2\""}}}).find("\n\"'=1+\"\"2\"\"\",,upload"),
              std::string::npos);
}

}  // namespace
}  // namespace tl::test
