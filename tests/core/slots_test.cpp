// Layers that write straight into a concatenation.
#include "core/engine/slots.h"

#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/engine/job_sequence.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

using testing::ElementsAre;

/// A step with random weights of that shape.
Step layerOf(const std::string& text, const Shape& weights) {
    std::mt19937 random = seeded();
    Step step = parseStep(text);
    step.set("weights",
             Asset::of({weights, randomValues(descOf(DType::F16, "nchw", weights), random).values()}));
    return step;
}

/// Two layers on 16 channels, called `left` and `right`, and the steps after them.
Chain branchesWith(const std::vector<std::string>& after, std::int64_t rightOutputs = 8,
                   const char* layout = "nhwc") {
    Pipeline pipeline = pipelineOf(after);
    pipeline.steps.insert(pipeline.steps.begin(),
                          {layerOf("conv2d name=left", {16, 16, 1, 1}),
                           layerOf("conv2d name=right from=input", {rightOutputs, 16, 1, 1})});
    return chainOf(pipeline, {DType::F32, Layout::parse(layout), {1, 16, 5, 6}});
}

/// For each stage, the first channel of its slot, or -1.
std::vector<std::int64_t> slotsOf(const Chain& chain, const std::set<int>& kept = {},
                                  std::int64_t memory = 1 << 20) {
    std::vector<std::int64_t> firsts;
    for (const Job& job : wholeJobsOf(stagesOf(chain, Fusion::On), kept, {memory, memory})) {
        firsts.push_back(job.output.slot ? job.output.slot->firstChannel : -1);
    }
    return firsts;
}

TEST(Slots, GoToLayersThatNothingElseReads) {
    EXPECT_THAT(slotsOf(branchesWith({"concat from=right,input,left"})), ElementsAre(24, 0, -1));
    EXPECT_THAT(slotsOf(branchesWith({"formula name=gated expression=a*a", "concat from=left,gated"})),
                ElementsAre(0, 16, -1));
    EXPECT_THAT(slotsOf(branchesWith({"concat from=left,right"}), {1}), ElementsAre(-1, 16, -1));
    EXPECT_THAT(slotsOf(branchesWith({"concat from=left,right,left"})), ElementsAre(-1, 16, -1));
}

TEST(Slots, AreOnlyWhereTheKernelsCanWrite) {
    EXPECT_THAT(slotsOf(branchesWith({"concat from=left,right"}, 4)), ElementsAre(-1, 16, -1));
    EXPECT_THAT(slotsOf(branchesWith({"concat from=left,right"}, 8, "nchw")), ElementsAre(-1, -1, -1));
    EXPECT_THAT(slotsOf(branchesWith({"concat from=left,right axis=h"}, 16)), ElementsAre(-1, -1, -1));
    EXPECT_THAT(slotsOf(branchesWith(
                    {"formula name=sum from=right,input expression=a+b", "concat from=left,sum"}, 16)),
                ElementsAre(0, -1, -1));
}

TEST(Slots, NeedMemoryToSpare) {
    constexpr std::int64_t kJoinedBytes = std::int64_t{24} * 5 * 6 * 4;
    const Chain chain = branchesWith({"concat from=left,right"});
    const std::int64_t need = memoryNeededBy(wholeJobsOf(stagesOf(chain, Fusion::On), {}, {}), {}).total;
    EXPECT_THAT(slotsOf(chain, {}, need + kJoinedBytes - 1), ElementsAre(-1, -1, -1));
    EXPECT_THAT(slotsOf(chain, {}, need + kJoinedBytes), ElementsAre(0, 16, -1));
}

TEST(Slots, LeaveNothingToCopy) {
    std::mt19937 random = seeded();
    const Chain chain = branchesWith({"concat from=right,left"});
    const Tensor input = randomValues(chain.input, random);
    const RunResult joined = openClEngine().run(input, chain);
    EXPECT_EQ(joined.times.stages.back().schedule, kSharesMemory);
    const RunResult copied = openClEngine().run(input, chain, {.take = {{1}, {2}, {3}}});
    EXPECT_NE(copied.times.stages.back().schedule, kSharesMemory);
    EXPECT_EQ(disagreement(joined.output, copied.output), "");
}

TEST(Slots, HideNoOverflowAndInventNone) {
    Pipeline pipeline =
        pipelineOf({"conv2d name=left", "conv2d name=right from=input", "concat from=left,right"});
    pipeline.steps[0].set("weights", Asset::of({{16, 1, 1, 1}, std::vector(16, 0.5)}));
    pipeline.steps[1].set("weights", Asset::of({{8, 1, 1, 1}, std::vector(8, 100.0)}));
    const Tensor input = tensorOf(DType::F16, "hwc", {1, 2, 1}, {1, 1000});
    const RunResult result =
        openClEngine().run(input, chainOf(pipeline, input.desc()), {.countsFaults = true});
    ASSERT_EQ(result.notes.size(), 1);
    EXPECT_EQ(result.notes[0].step, 2);
    EXPECT_THAT(result.notes[0].text, testing::HasSubstr("8 values"));
    EXPECT_EQ(result.output.at({0, 15, 0, 1}), 500);
    EXPECT_EQ(result.output.at({0, 16, 0, 0}), 100);
}

/// Runs the first of two stages under two sizes of each of its kernels, into its slot and apart.
void checkSlotUnderEachKernel(Device& device, const Tensor& input, const Chain& chain) {
    std::vector<Job> jobs = wholeJobsOf(stagesOf(chain, Fusion::On), {}, memoryLimitsOf(device.info()));
    ASSERT_EQ(jobs.size(), 2);
    ASSERT_TRUE(jobs[0].output.slot);
    const auto fetch = [&](int node, const Tile& /*tile*/) {
        return device.upload(node == 0 ? input : *chain.steps[node - 1].loadedTensor()).tensor;
    };
    const auto resultOf = [&](const std::vector<Job>& each) {
        return device.valuesOf(*runInSequence(device, each, fetch, {}, false, {}).back().output);
    };
    std::map<std::string_view, int> tried;
    for (const Schedule& schedule : device.candidates(*jobs[0].stage.computation)) {
        if (++tried[schedule.variant] <= (isSimulated() ? 1 : 2)) {
            jobs[0].schedule = schedule;
            std::vector<Job> apart = jobs;
            apart[0].output.slot.reset();
            EXPECT_EQ(disagreement(resultOf(jobs), resultOf(apart)), "") << "under " << schedule.name();
        }
    }
}

TEST(SlotConformance, EveryKernelWritesItsOwnChannelsAndNoOthers) {
    struct Layer {
        DType type;
        std::int64_t inputs;
        std::int64_t outputs;
        /// The channels on either side of it.
        std::int64_t neighbours;
        const char* step;
        Shape weights;
        bool hasFormula = false;
    };
    std::vector<Layer> layers{{DType::F16, 16, 24, 8, "conv2d", {24, 16, 3, 3}, true},
                              {DType::F32, 4, 5, 7, "conv2d", {5, 4, 1, 1}},
                              {DType::F16, 12, 12, 4, "conv2d groups=12", {12, 1, 3, 3}},
                              {DType::F32, 2, 6, 6, "conv_transpose2d", {2, 6, 1, 1}, true}};
    if (openClInfo().name.starts_with("NVIDIA")) {
        layers.insert(layers.end(), {{DType::F16, 3, 64, 8, "conv2d", {64, 3, 3, 3}},
                                     {DType::F16, 64, 136, 24, "conv2d", {136, 64, 1, 1}, true},
                                     {DType::F16, 58, 58, 2, "conv2d", {58, 58, 3, 3}}});
    }
    std::mt19937 random = seeded();
    for (const Layer& layer : layers) {
        SCOPED_TRACE(layer.outputs);
        const auto valuesWith = [&](std::int64_t channels) {
            return randomValues({layer.type, Layout::parse("nhwc"), {2, channels, 3, isSimulated() ? 2 : 19}},
                                random);
        };
        Pipeline pipeline{.steps = {loadOf(valuesWith(layer.neighbours), "beside"),
                                    layerOf(fmt::format("{} from=input", layer.step), layer.weights)}};
        if (layer.hasFormula) {
            pipeline.steps.push_back(
                parseStep(fmt::format("formula expression=a*a to={}", nameOf(layer.type))));
        }
        pipeline.steps.back().setName("layer");
        pipeline.steps.push_back(parseStep("concat from=beside,layer,beside"));
        const Tensor input = valuesWith(layer.inputs);
        for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
            checkSlotUnderEachKernel(engine->device(), input, chainOf(pipeline, input.desc()));
        }
    }
}

}  // namespace
}  // namespace tl::test
