// Walks the list of operations, so a new one gets all of these checks without new test code.
#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/io/input/input.h"
#include "core/ops/device_plan.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/core/random_steps.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

constexpr std::array kUsualWidths{40, 91};

/// The layouts at the small awkward sizes in turn, and a usual one at a larger size. Unless the test is
/// exhaustive, the cases of an operation share the layouts among them.
std::vector<TensorDesc> inputsFor(const Case& each, std::size_t caseIndex) {
    constexpr std::array<std::array<int, 2>, 5> kSmallSizes{{{1, 1}, {7, 1}, {1, 7}, {13, 11}, {5, 48}}};
    std::vector<TensorDesc> inputs;
    std::size_t turn = caseIndex;
    const std::size_t periodOnDevices = isExhaustive() ? 1 : 6;
    const std::size_t period = isSimulated() ? 7 : periodOnDevices;
    for (const Layout& layout : allLayouts()) {
        const auto [height, width] = kSmallSizes[++turn % kSmallSizes.size()];
        if (const auto desc = each.input(layout, height, width); desc && turn % period == 0) {
            inputs.push_back(*desc);
        }
    }
    const Layout usual = Layout::parse(std::array{"nhwc", "nchw", "yxfb"}[caseIndex % 3]);
    inputs.push_back(each.input(usual, 9, kUsualWidths[0]).value());
    inputs.push_back(each.input(usual, 345, kUsualWidths[1]).value());
    return inputs;
}

/// Where a larger input is only slow, it is cut down. The reference does not separate a wide blur.
TensorDesc affordable(TensorDesc desc, const Step& step) {
    const double budget = isSimulated() ? 1.5e4 : 1e7;
    const auto isTooSlow = [&] {
        const auto computation = chainOf({.steps = {step}}, desc).steps[0].computation;
        // The histograms of 16-bit planes take longer than their few pixels.
        return computation &&
               computation->flops() + static_cast<double>(desc.elementCount() +
                                                          computation->scratchBytes(
                                                              desc.whole(), computation->output().whole())) >=
                   budget;
    };
    while (desc.size.h > 9 && isTooSlow()) {
        desc.size.h /= 2;
    }
    while (desc.size.n > 1 && isTooSlow()) {
        desc.size.n /= 2;
    }
    return desc;
}

void checkCache(Engine& engine, const Tensor& input, const Chain& chain) {
    const KeyedTensor source(input);
    engine.evaluate(source, chain);
    const Result again = engine.evaluate(source, chain).back();
    ASSERT_TRUE(again.isCached) << again.deviceError;
    const Tensor cached = engine.device().read(*again.tensor, chain.output().whole()).tensor;
    EXPECT_EQ(disagreement(cached, engine.run(input, chain).output), "") << "from the cache";
}

/// Between two per-element steps that every type can go through.
void checkFusion(const Tensor& input, const Step& step) {
    Pipeline pipeline =
        pipelineOf({fmt::format("depth_convert to={}", nameOf(input.desc().dtype)), "normalize mean=0.3"});
    pipeline.steps.insert(pipeline.steps.begin() + 1, step);
    if (stagesOf(chainOf(pipeline, input.desc()), Fusion::On).size() < pipeline.steps.size()) {
        EXPECT_EQ(disagreement(runOn(openClEngine(), input, pipeline, {Fusion::On}),
                               runOn(openClEngine(), input, pipeline, {Fusion::Off})),
                  "")
            << "fused";
    }
}

/// A GPU's schedules are slow to build for a CPU. The simulator runs them for every case.
bool triesOtherKindFor(std::size_t caseIndex) {
    return isSimulated() || isExhaustive() || caseIndex % 4 == 0;
}

class Conformance : public testing::TestWithParam<const Operation*> {
protected:
    /// Whether the step took this input.
    bool check(const Step& step, const TensorDesc& desc, std::size_t caseIndex) {
        const Chain chain = chainOf({.steps = {step}}, desc);
        if (chain.steps[0].state != StepState::Ready) {
            return false;
        }
        // Some work does not shrink with the picture, such as making CLAHE's 16-bit tables.
        if (isSimulated() && chain.steps[0].computation->flops() > 1e6) {
            return true;
        }
        // A wide median of wide values sorts a whole tile for each plane, so it has one case of its own.
        if (isSimulated() && step.operation().name == "median" && sizeOf(desc.dtype) > 1 &&
            chain.steps[0].arguments->choice<int>(step.operation().parameter("size")) > 1) {
            return true;
        }
        SCOPED_TRACE(desc.text() + (desc.hasAlpha() ? " with alpha" : ""));
        // An exact step must also get NaN, infinities and subnormals right.
        const bool takesAnyBits = !chain.steps[0].computation->relativeError() && random() % 2 == 0;
        const Tensor input = takesAnyBits ? randomBits(desc, random) : randomValues(desc, random);
        const Tensor expected = referenceEngine().run(input, chain).output;
        checkSchedules(openClEngine(), input, chain, expected);
        const bool triesOtherKind = triesOtherKindFor(caseIndex) &&
                                    (isSimulated() || std::ranges::count(kUsualWidths, desc.size.w) > 0);
        if (triesOtherKind) {
            checkSchedules(otherSchedulesEngine(), input, chain, expected);
        }
        checkTiles(referenceEngine(), input, chain);
        if (!isSimulated() || desc.size.h == 9) {
            checkTiles(random() % 2 == 0 || !triesOtherKind ? openClEngine() : otherSchedulesEngine(), input,
                       chain);
        }
        if (!isSimulated()) {
            checkCache(openClEngine(), input, chain);
        }
        return true;
    }

    std::mt19937 random = seeded();
};

TEST_P(Conformance, DeviceAgreesWithReference) {
    const std::vector<Case> cases = coveringCases(*GetParam(), random);
    for (std::size_t i = 0; i < cases.size() && !HasFailure(); ++i) {
        SCOPED_TRACE(formatStep(cases[i].step).substr(0, 600));
        const auto taken = std::ranges::count_if(inputsFor(cases[i], i), [&](const TensorDesc& desc) {
            return !HasFailure() && check(cases[i].step, affordable(desc, cases[i].step), i);
        });
        const TensorDesc square = cases[i].input(Layout::parse("nhwc"), 24, 24).value();
        EXPECT_TRUE(taken > 0 || check(cases[i].step, square, i));
        if (i % 4 == 0) {
            checkFusion(randomValues(square, random), cases[i].step);
        }
    }
}

TEST_P(Conformance, DeviceAgreesAtTheEndsOfTheFloats) {
    if (isSimulated()) {
        GTEST_SKIP() << "the simulator checks addresses, which these values do not change";
    }
    std::size_t caseIndex = 0;
    for (const Case& each : floatCases(*GetParam(), random)) {
        const bool triesOtherKind = triesOtherKindFor(caseIndex);
        if (caseIndex++ % 3 != 0 && !isExhaustive()) {
            continue;
        }
        SCOPED_TRACE(formatStep(each.step).substr(0, 600));
        const TensorDesc desc =
            affordable(each.input(Layout::parse("nhwc"), 24, kUsualWidths[0]).value(), each.step);
        const Chain chain = chainOf({.steps = {each.step}}, desc);
        if (chain.steps[0].state != StepState::Ready) {
            continue;
        }
        for (const Extreme extreme : kAllExtremes) {
            SCOPED_TRACE(fmt::format("{}, extreme {}", desc.text(), static_cast<int>(extreme)));
            const Tensor input = extremeValues(desc, extreme, random);
            const Tensor expected = referenceEngine().run(input, chain).output;
            checkSchedules(openClEngine(), input, chain, expected);
            if (triesOtherKind) {
                checkSchedules(otherSchedulesEngine(), input, chain, expected);
            }
        }
    }
}

TEST_P(Conformance, TextFormsRoundTrip) {
    for (Case& each : coveringCases(*GetParam(), random)) {
        each.step.setEnabled(random() % 2 == 0);
        const Pipeline pipeline{.steps = {each.step}};
        EXPECT_TRUE(parsePipeline(formatPipeline(pipeline, "."), ".") == pipeline)
            << formatPipeline(pipeline, ".");
        EXPECT_TRUE(parseStep(formatStep(each.step)) == each.step) << formatStep(each.step);
    }
}

TEST_P(Conformance, NewStepsAndPresetsTakeAPhotograph) {
    const TensorDesc photograph = descOf(DType::U8, "hwc", {31, 45, GetParam()->name == "demosaic" ? 1 : 3});
    Pipeline pipeline{.steps = {Step::suiting(*GetParam(), photograph)}};
    EXPECT_EQ(chainOf(pipeline, photograph).steps[0].error, "");
    for (const auto* starts : {&GetParam()->presets, &GetParam()->recipes}) {
        for (const Preset& start : *starts) {
            pipeline.steps = {Step::suiting(*GetParam(), photograph, &start)};
            pipeline.steps[0].setFrom(std::vector<std::string>(GetParam()->mostInputs, "input"));
            EXPECT_EQ(chainOf(pipeline, photograph).steps[0].error, "") << start.name;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Conformance, testing::ValuesIn(builtInOperations()),
                         [](const auto& each) { return std::string(each.param->name); });

}  // namespace
}  // namespace tl::test
