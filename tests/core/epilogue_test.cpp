// Formulas that run in a convolution's kernel.
#include <cmath>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/devices/common/job.h"
#include "core/devices/scheduling/schedule_check.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

/// A layer with as many outputs as inputs, then a residual sum and a slope for each channel.
Pipeline residualBlock(const std::string& settings, std::int64_t channels, std::int64_t groups,
                       std::mt19937& random) {
    Pipeline block = pipelineOf({fmt::format("conv2d name=layer groups={} {}", groups, settings),
                                 "formula name=sum from=layer,input expression='a + b / k1' k1=3",
                                 "formula from=sum,slopes expression='a < 0 ? a * b : a'"});
    const Shape shape{channels, channels / groups, 3, 3};
    block.steps[0].set("weights",
                       Asset::of({shape, randomValues(descOf(DType::F16, "nchw", shape), random).values()}));
    block.steps.insert(
        block.steps.begin(),
        loadOf(randomValues(descOf(DType::F32, "nhwc", {1, 1, 1, channels}), random), "slopes"));
    block.steps[1].setFrom({"input"});
    return block;
}

TEST(FusionConformance, FormulasAfterALayerKeepTheirBits) {
    struct Block {
        DType type;
        std::int64_t channels;
        std::int64_t groups;
        const char* settings;
    };
    std::mt19937 random = seeded();
    for (const auto& [type, channels, groups, settings] :
         {Block{DType::F32, 24, 1, ""}, Block{DType::F16, 38, 2, "activation=relu"},
          Block{DType::F16, 43, 43, ""}, Block{DType::F16, 16, 16, ""},
          Block{DType::F32, 5, 1, "activation=sigmoid"}}) {
        SCOPED_TRACE(channels);
        const Tensor input =
            randomValues({type, Layout::parse("nhwc"), {2, channels, 3, isSimulated() ? 2 : 7}}, random);
        Pipeline block = residualBlock(settings, channels, groups, random);
        block.steps[2].set("to", typeValue(type));
        block.steps[3].set("to", typeValue(type));
        const Chain chain = chainOf(block, input.desc());
        const std::vector<Stage> stages = stagesOf(chain, Fusion::PerElement, true);
        ASSERT_EQ(stages.size(), 1);
        for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
            const Tensor apart = engine->run(input, chain, {.fusion = Fusion::Off}).output;
            EXPECT_EQ(disagreement(engine->run(input, chain).output, apart), "");
            EXPECT_EQ(disagreement(engine->run(input, chain, {.tileLimit = {1, 2}}).output, apart), "")
                << "in tiles";
            EXPECT_TRUE(passesCheck(engine->device(), Job::whole(stages[0]), {}));
        }
    }
}

/// A layer of the input's size, and formulas after it.
Chain layerWith(const std::vector<std::string>& formulas, const TensorDesc& input) {
    Pipeline pipeline = pipelineOf({"conv2d name=layer"});
    const Shape shape{input.size.c, input.size.c, 1, 1};
    std::mt19937 random = seeded();
    pipeline.steps[0].set(
        "weights", Asset::of({shape, randomValues(descOf(DType::F16, "nchw", shape), random).values()}));
    for (const std::string& formula : formulas) {
        pipeline.steps.push_back(parseStep(fmt::format("formula to={} {}", nameOf(input.dtype), formula)));
    }
    return chainOf(pipeline, input);
}

TEST(FusionConformance, FormulasMayRereadEarlierResultsOfTheirKernel) {
    std::mt19937 random = seeded();
    for (const DType type : {DType::F32, DType::F16}) {
        const Tensor input = randomValues({type, Layout::parse("nhwc"), {1, 12, 3, 2}}, random);
        // These differ in nothing but their wiring, so the second must not get the first one's plan.
        for (const char* from : {"gate,layer,input", "gate,shifted,input", "gate,input,shifted"}) {
            SCOPED_TRACE(from);
            const Chain chain = layerWith(
                {"name=shifted from=layer,input expression=a+b", "name=gate expression=1/(1+exp(-a))",
                 fmt::format("from={} expression=a*b-c", from)},
                input.desc());
            const std::vector<Stage> stages = stagesOf(chain, Fusion::On);
            ASSERT_EQ(stages.size(), 1);
            EXPECT_THAT(stages[0].inputs, testing::ElementsAre(0, 0, 0));
            Engine& engine = openClEngine();
            const Tensor apart = engine.run(input, chain, {.fusion = Fusion::Off}).output;
            EXPECT_EQ(disagreement(engine.run(input, chain).output, apart), "");
            EXPECT_EQ(disagreement(engine.run(input, chain, {.tileLimit = {1, 2}}).output, apart), "");
            EXPECT_TRUE(passesCheck(engine.device(), Job::whole(stages[0]), {}));
        }
    }
}

TEST(Epilogue, EndsBeforeAResultThatIsNeededElsewhere) {
    const Chain chain = layerWith(
        {"name=shifted expression=a+1", "name=gate expression=tanh(a)", "from=gate,shifted expression=a*b"},
        descOf(DType::F32, "hwc", {6, 6, 3}));
    const auto lengthsFor = [&](const std::vector<int>& wanted) {
        std::vector<std::size_t> lengths;
        for (const Stage& stage : stagesOf(chain, Fusion::On, false, wanted)) {
            lengths.push_back(stage.steps.size());
        }
        return lengths;
    };
    EXPECT_THAT(lengthsFor({4}), testing::ElementsAre(4));
    EXPECT_THAT(lengthsFor({2, 4}), testing::ElementsAre(2, 2));
    EXPECT_THAT(lengthsFor({3, 4}), testing::ElementsAre(2, 1, 1));
}

TEST(FusionConformance, EveryTensorCoreScheduleRunsTheFormulas) {
    if (!openClInfo().name.starts_with("NVIDIA")) {
        GTEST_SKIP() << "it needs tensor cores";
    }
    std::mt19937 random = seeded();
    Device& device = openClEngine().device();
    for (const std::int64_t channels : {4, 24, 44, 136}) {
        const TensorDesc input{DType::F16, Layout::parse("nhwc"), {2, channels, 11, 19}};
        Pipeline block = residualBlock("", channels, 1, random);
        block.steps[2].set("to", typeValue(DType::F16));
        block.steps[3].set("to", typeValue(DType::F16));
        const Chain chain = chainOf(block, input);
        Job job = Job::whole(stagesOf(chain, Fusion::On).at(0));
        std::map<std::string_view, int> tried;
        for (const Schedule& schedule : device.candidates(*job.stage.computation)) {
            if (++tried[schedule.variant] > 2) {
                continue;
            }
            job.schedule = schedule;
            job.countsFaults = tried[schedule.variant] == 2;
            EXPECT_TRUE(passesCheck(device, job, {})) << channels << " channels under " << schedule.name();
        }
    }
}

TEST(Epilogue, TakesOnlyFormulasOfTheElementInItsPlace) {
    const TensorDesc input = descOf(DType::F32, "hwc", {6, 6, 3});
    const auto stagesWith = [&](const std::string& formula) {
        return stagesOf(chainOf(pipelineOf({"conv2d name=layer", "formula " + formula}), input), Fusion::On)
            .size();
    };
    EXPECT_EQ(stagesWith("expression='max(a, 0)'"), 1);
    for (const char* formula :
         {"expression=a+x", "expression=a+a[0]", "to=u8", "from=layer,input expression=a+b[1]"}) {
        EXPECT_EQ(stagesWith(formula), 2) << formula;
    }
}

std::vector<std::string> notesOf(const std::vector<double>& values, const std::string& expression) {
    const Tensor input = tensorOf(DType::F16, "hwc", {1, std::ssize(values), 1}, values);
    Pipeline pipeline = pipelineOf({"conv2d", "formula to=f16 expression=" + expression});
    pipeline.steps[0].set("weights", Asset::of({{1, 1, 1, 1}, {-100}}));
    std::vector<std::string> texts;
    for (const Note& note :
         openClEngine().run(input, chainOf(pipeline, input.desc()), {.countsFaults = true}).notes) {
        texts.push_back(fmt::format("{}: {}", note.step, note.text));
    }
    return texts;
}

TEST(Epilogue, HidesNoOverflowAndInventsNone) {
    using testing::ElementsAre;
    using testing::MatchesRegex;
    EXPECT_THAT(notesOf({1, 1000, 2000}, "max(a,0)"), ElementsAre(MatchesRegex("1: .*2 values.*")));
    EXPECT_THAT(notesOf({1, HUGE_VAL, NAN}, "max(a,0)"), ElementsAre());
    EXPECT_THAT(notesOf({1, 10, 20, 30}, "a*a"), ElementsAre(MatchesRegex("2: .*3 values.*")));
}

}  // namespace
}  // namespace tl::test
