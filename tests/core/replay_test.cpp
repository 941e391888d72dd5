// What is kept from one run to the next must save work and never change a result.
#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/devices/device_list.h"
#include "core/devices/opencl/opencl_device.h"
#include "core/devices/reference/reference_device.h"
#include "core/engine/interactive/build_ahead.h"
#include "core/engine/job_sequence.h"
#include "core/io/input/input.h"
#include "core/ops/neural/convolution.h"
#include "core/pipeline/asset_store.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

/// Writes down when jobs start and when they are waited for.
class LoggingDevice final : public ReferenceDevice {
public:
    using ReferenceDevice::ReferenceDevice;

    StartedJob start(const Job& job, const DeviceInputs& inputs, const std::stop_token& stop) override {
        const std::string number = std::to_string(job.stage.steps[0]->number);
        StartedJob started = ReferenceDevice::start(job, inputs, stop);
        log += "start" + number + " ";
        if (number == stopAfter) {
            stopSource.request_stop();
        }
        return {started.output, [this, number, finish = started.finish] {
                    log += "wait" + number + " ";
                    return finish();
                }};
    }

    std::string log;
    std::string stopAfter;
    std::stop_source stopSource;
};

void runThreeSteps(LoggingDevice& device) {
    const Tensor input = tensorOf(DType::U8, "hw", {1, 2}, {3, 4});
    const Chain chain = chainOf(pipelineOf({"lut curve=invert", "median", "orient"}), input.desc());
    std::vector<Job> jobs;
    std::ranges::transform(stagesOf(chain, Fusion::Off), std::back_inserter(jobs), Job::whole);
    const auto fetch = [&](int /*node*/, const Tile& /*tile*/) { return device.upload(input).tensor; };
    runInSequence(device, jobs, fetch, {}, true, device.stopSource.get_token());
}

TEST(Replay, QueuesEveryStepBeforeItWaits) {
    LoggingDevice device{DeviceInfo()};
    runThreeSteps(device);
    EXPECT_EQ(device.log, "start1 start2 start3 wait1 wait2 wait3 ");
}

TEST(Replay, StopsBetweenLaunches) {
    LoggingDevice device{DeviceInfo()};
    device.stopAfter = "2";
    EXPECT_THROW(runThreeSteps(device), Cancelled);
    EXPECT_EQ(device.log, "start1 start2 ");
}

/// Passes everything on to another computation, and counts the plans and the packings of weights.
class CountingComputation final : public Computation {
public:
    CountingComputation(std::shared_ptr<const Computation> inner, int& plans, int& packings)
        : Computation(inner->input(), inner->output()),
          inner_(std::move(inner)),
          plans_(&plans),
          packings_(&packings) {}

    double reference(const TileReader& in, const Dims& at) const override {
        return inner_->reference(in, at);
    }
    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return inner_->schedules(device);
    }
    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        ++*plans_;
        DevicePlan plan = inner_->plan(schedule, in, out);
        for (KernelArgument& argument : plan.launches.back().arguments) {
            if (argument.pack) {
                argument.pack = [pack = argument.pack, packings = packings_] {
                    ++*packings;
                    return pack();
                };
            }
        }
        return plan;
    }

private:
    std::shared_ptr<const Computation> inner_;
    int* plans_;
    int* packings_;
};

TEST(Replay, PlansOnceForEachSizeAndPacksWeightsOnce) {
    Engine engine(opencl::open(openClInfo(), {}));
    std::mt19937 random = seeded();
    int plans = 0;
    int packings = 0;
    for (const std::int64_t height : {6, 6, 7, 6, 7}) {
        const Tensor input = randomValues(descOf(DType::U8, "hwc", {height, 9, 3}), random);
        Chain chain = chainOf(pipelineOf({"conv2d"}), input.desc());
        const Tensor expected = openClEngine().run(input, chain).output;
        std::shared_ptr<const Computation>& computation = chain.steps[0].computation;
        computation = std::make_shared<CountingComputation>(computation, plans, packings);
        EXPECT_EQ(disagreement(engine.run(input, chain).output, expected), "");
    }
    EXPECT_EQ(plans, 2);
    EXPECT_EQ(packings, 1);
}

TEST(Replay, TellsWeightsApartByTheirValuesOrderAndFlip) {
    const Tensor input = tensorOf(DType::F32, "hwc", {1, 2, 1}, {1, 10});
    const auto firstOutput = [&](const std::string& settings) {
        return runOn(openClEngine(), input, pipelineOf({"conv2d pads=0 " + settings})).at(0);
    };
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(firstOutput("weights=[[[[2,3]]]]"), 32);
        EXPECT_EQ(firstOutput("weights=[[[[2,4]]]]"), 42);
        EXPECT_EQ(firstOutput("weights=[[[[2,3]]]] flip=true"), 23);
        EXPECT_EQ(firstOutput("weights=[[[[2,3]]]] weights_layout=hwio"), 2);
    }
}

TEST(Replay, AChainSharesTheStepsThatDidNotChange) {
    AssetStore assets;
    const TensorDesc small = descOf(DType::F32, "hwc", {4, 4, 1});
    Pipeline pipeline = pipelineOf({"gaussian_blur", "conv2d weights=[[[[2,3]]]]"});
    const Chain first = Chain::prepare(pipeline, small, assets);
    pipeline.steps[0].set("sigma", 3.0);
    const Chain edited = Chain::prepare(pipeline, small, assets, &first);
    EXPECT_NE(edited.steps[0].computation, first.steps[0].computation);
    EXPECT_EQ(edited.steps[1].computation, first.steps[1].computation);

    const Chain larger = Chain::prepare(pipeline, descOf(DType::F32, "hwc", {5, 4, 1}), assets, &first);
    const auto weightsOf = [](const Chain& chain) {
        return &dynamic_cast<const Convolution&>(*chain.steps[1].computation).settings().weights.values();
    };
    EXPECT_EQ(larger.output().size.h, 5);
    EXPECT_EQ(weightsOf(larger), weightsOf(first));
}

TEST(SavedPrograms, WaitUntilTheyAreAskedForOnACpu) {
    if (openClInfo().type != DeviceType::Cpu) {
        GTEST_SKIP() << "other devices save their programs at once";
    }
    const ScratchDir folder;
    const auto fileCount = [&] {
        return std::distance(std::filesystem::directory_iterator(folder.path()), {});
    };
    const Tensor input = tensorOf(DType::U8, "hw", {1, 2}, {3, 250});
    const Chain chain = chainOf(pipelineOf({"lut curve=invert"}), input.desc());
    Engine engine(
        opencl::open(openClInfo(), {.programFolder = folder.path(), .checksUnprovenDrivers = false}));
    const auto before = fileCount();
    engine.device().postponeSaving();
    engine.run(input, chain);
    EXPECT_EQ(fileCount(), before);
    EXPECT_TRUE(engine.device().saveNextProgram());
    EXPECT_FALSE(engine.device().saveNextProgram());
    EXPECT_EQ(fileCount(), before + 1);

    Engine later(opencl::open(openClInfo(), {folder.path()}));
    EXPECT_EQ(later.run(input, chain).output.values(), (std::vector<double>{252, 5}));
}

TEST(BuildingAhead, LeavesNothingToBuildForTheWholePicture) {
    std::mt19937 random = seeded();
    const KeyedTensor picture(randomValues(descOf(DType::U8, "hwc", {300, 333, 3}), random));
    const TensorDesc& desc = picture.tensor.desc();
    Engine engine(openDevice(openClInfo()));
    buildAhead(engine, desc, {Step::suiting(findOperation(commonOperations()[1]), desc)},
               commonOperations().first(1));
    const auto buildsFor = [&](std::string_view name) {
        const Pipeline pipeline{.steps = {Step::suiting(findOperation(name), desc)}};
        return engine.evaluate(picture, chainOf(pipeline, desc)).back().compileMs > 0;
    };
    EXPECT_FALSE(buildsFor(commonOperations()[0]));
    EXPECT_FALSE(buildsFor(commonOperations()[1]));
    EXPECT_TRUE(buildsFor(commonOperations()[2]));
}

TEST(QueueConformance, AnUploadSparesTheInputOfAJobThatHasNotRunYet) {
    if (isSimulated()) {
        GTEST_SKIP() << "the pictures are too large for the simulator";
    }
    DeviceInfo info = openClInfo();
    info.sharesHostMemory = false;
    const std::unique_ptr<Device> device = opencl::open(info, {});
    std::mt19937 random = seeded();
    const TensorDesc desc = descOf(DType::U8, "hw", {1000, 1000});
    const Tensor first = randomValues(desc, random);
    const Tensor second = randomValues(desc, random);
    const Chain chain = chainOf(pipelineOf({"gaussian_blur sigma=9"}), desc);
    Job job = Job::whole(Stage::of(chain.steps[0]));
    const Tensor expected = device->valuesOf(*device->run(job, {device->upload(first).tensor}, {}).output);

    // The job lasts long, and its input's buffer is back in the pool as soon as it is queued.
    job.launches = 20;
    const StartedJob started = device->start(job, {device->upload(first).tensor}, {});
    device->upload(second);
    started.finish();
    EXPECT_EQ(disagreement(device->valuesOf(*started.output), expected), "");
}

}  // namespace
}  // namespace tl::test
