#include <algorithm>

#include <gtest/gtest.h>

#include "core/base/arithmetic.h"
#include "core/base/errors.h"
#include "core/io/files.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/files/command_line.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

const TensorDesc kRgb = descOf(DType::U8, "hwc", {6, 8, 3});

void expectRefusal(const std::string& json, const std::string& cause) {
    try {
        parsePipeline(json, ".");
        ADD_FAILURE() << json.substr(0, 200) << " was taken";
    } catch (const UserError& error) {
        EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
}

TEST(PipelineFile, RefusalsNameTheCause) {
    const auto withSteps = [](const std::string& steps) {
        return R"({"version": 1, "steps": [)" + steps + "]}";
    };
    expectRefusal(withSteps(R"({"op": "normalise"})"),
                  "step 1: unknown operation 'normalise'; did you mean 'normalize'?");
    expectRefusal(withSteps(R"({"op": "lut"}, {"op": "lut", "gama": 1})"),
                  "step 2 (lut): unknown key 'gama'; did you mean 'gamma'?");
    expectRefusal(withSteps(R"({"op": "lut", "gamma": "0,8"})"), "gamma takes one number, not '0,8'");
    expectRefusal(withSteps(R"({"op": "normalize", "preset": "imagenett"})"), "did you mean 'imagenet'?");
    expectRefusal(withSteps("3"), "must be a JSON object");
    expectRefusal(R"({"version": 3, "future": 1})", "version 3");
    expectRefusal(R"({"version": 1, "step": []})", "did you mean 'steps'?");
    expectRefusal(R"({"version": 1, "steps": [], "view": {"enabled": false}})", "unknown key 'enabled'");
    expectRefusal("{\n\"version\": 1,,", "line 2");
    expectRefusal(std::string(100000, '['), "nested deeper");
    std::string many = R"({"op": "lut"})";
    for (std::size_t i = 0; i < Pipeline::kMaxSteps; ++i) {
        many += R"(, {"op": "lut"})";
    }
    expectRefusal(withSteps(many), "the limit is 256");
}

TEST(PipelineFile, HoldsValuesButNotDefaultsThatDependOnTheInput) {
    EXPECT_EQ(formatPipeline(pipelineOf({"normalize std=2 preset=symmetric enabled=false"}), "."), R"({
  "version": 2,
  "steps": [
    {"op": "normalize", "mean": 0.5, "std": 2, "to": "f16", "bias": 0, "arithmetic": "f32", "enabled": false}
  ]
}
)");
}

TEST(PipelineFile, MovesWithItsFiles) {
    const ScratchDir dir;
    writeFile(dir / "old/Öl 画像/ä.csv", "1,2\n3,4\n");
    Pipeline pipeline = pipelineOf({"filter kernel=\"" + (dir / "old/Öl 画像/ä.csv").string() + "\""});
    pipeline.input = {Layout::parse("chw"), RawOptions::parse("dtype=f16 shape=3,4,4 offset=8"), true};
    pipeline.view = parseView("channel=2 limits=-1,1 colormap=turbo");
    savePipeline(pipeline, dir / "old/chains/p.json");
    EXPECT_TRUE(loadPipeline(dir / "old/chains/p.json").pipeline == pipeline);

    std::filesystem::rename(dir / "old", dir / "new");
    const Pipeline moved = loadPipeline(dir / "new/chains/p.json").pipeline;
    EXPECT_EQ(filesNamedBy(moved).at(0).path, std::filesystem::canonical(dir / "new/Öl 画像/ä.csv"));
    EXPECT_EQ(chainOf(moved, kRgb).steps[0].error, "");
}

TEST(StepText, TakesJsonWordsAndLists) {
    const Step step = parseStep("  conv2d strides=2, 3  pads=valid bias=[ 1, 2 ] limits=-.5,1e1");
    EXPECT_EQ(formatStep(step), "conv2d bias=1,2 strides=2,3 limits=-0.5,10 pads=valid");
    for (const char* bad :
         {"", "lut gamma", "lut gamma=", "lut gamma=0,8", "lut gamma=1 gamma=2", "lut points=[[0,0]"}) {
        EXPECT_THROW(parseStep(bad), UserError) << bad;
    }
}

TEST(Arithmetic, FollowsTheUsualPrecedence) {
    for (const auto& [text, value] : {std::pair{"1/255", 1.0 / 255},
                                      {" 2 + 3*4 ", 14.0},
                                      {"(2+3) * -4", -20.0},
                                      {"-2^2", -4.0},
                                      {"2^3^2", 512.0},
                                      {"2^-1", 0.5},
                                      {"8/4/2", 1.0},
                                      {"1e-3-1", -0.999}}) {
        EXPECT_EQ(evaluateArithmetic(text), value) << text;
    }
    for (const std::string text : {"", "1/", "(1", "1)", "1 2", "two"}) {
        EXPECT_EQ(evaluateArithmetic(text), std::nullopt) << text;
    }
    EXPECT_EQ(evaluateArithmetic(std::string(100'000, '(')), std::nullopt);
}

TEST(StepText, TheCommandQuotesWhatAShellWouldRead) {
    EXPECT_EQ(commandLineFor({"-it's $HOME.png"}, pipelineOf({"lut curve=invert"}), "cpu", "out.npy", false),
              R"(tensorloupe run './-it'\''s $HOME.png' --step 'lut curve=invert' --device cpu -o out.npy)");
}

TEST(Chain, AFailedStepBlocksOnlyThoseAfterIt) {
    const Chain chain =
        chainOf(pipelineOf({"normalize", "batch_to_space enabled=false", "batch_to_space", "lut"}), kRgb);
    std::vector<StepState> states;
    states.reserve(chain.steps.size());
    for (const ChainStep& step : chain.steps) {
        states.push_back(step.state);
    }
    EXPECT_EQ(states,
              (std::vector{StepState::Ready, StepState::Disabled, StepState::Failed, StepState::Blocked}));
    EXPECT_EQ(chain.outputAfter(2), kRgb.withType(DType::F16));
}

TEST(Chain, WarnsOfValuesThatDoNothingOrDoNotFit) {
    std::vector<std::string> lines;
    std::ranges::transform(chainOf(pipelineOf({"lut gamma=2", "lut table=0,300"}), kRgb).notes(),
                           std::back_inserter(lines), &Note::line);
    EXPECT_EQ(lines,
              (std::vector<std::string>{
                  "step 1 (lut): gamma has no effect unless curve is gamma or levels",
                  "step 2 (lut): the table runs from 0 to 300, which u8 cannot hold; set a wider `to`"}));
}

TEST(Plan, FusesRunsOfPerElementSteps) {
    const Chain chain =
        chainOf(pipelineOf({"lut", "filter enabled=false", "normalize", "filter", "lut"}), kRgb);
    const std::vector<Stage> stages = stagesOf(chain, Fusion::On);
    ASSERT_EQ(stages.size(), 3);
    EXPECT_EQ(stages[0].label(), "step 1 (lut), step 3 (normalize)");
    EXPECT_EQ(stagesOf(chain, Fusion::Off).size(), 4);
}

TEST(StepText, NamesAndTextsThatNoFileCouldHoldAreRefused) {
    for (const char* text : {"lut name=caf\xE9", "lut from=caf\xE9", "formula expression=\xE9"}) {
        EXPECT_THROW(parseStep(text), UserError) << text;
    }
    EXPECT_EQ(parseStep("lut name=café").name(), "café");
}

}  // namespace
}  // namespace tl::test
