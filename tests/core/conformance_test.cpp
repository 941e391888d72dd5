// Walks the list of operations, so a new one gets all of these checks without new test code.
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/devices/job.h"
#include "core/engine/input.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/core/random_steps.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

std::mt19937 seeded() {
    const char* seed = std::getenv("TL_TEST_SEED");
    return std::mt19937(seed ? std::stoul(seed) : 1);
}

/// Every layout at the small awkward sizes in turn, and the usual ones at a larger size. A simulator gets a
/// share of them.
std::vector<TensorDesc> inputsFor(const Case& each, std::size_t caseIndex) {
    constexpr std::array<std::array<int, 2>, 5> kSmallSizes{{{1, 1}, {7, 1}, {1, 7}, {13, 11}, {5, 48}}};
    std::vector<TensorDesc> inputs;
    std::size_t turn = caseIndex;
    for (const Layout& layout : allLayouts()) {
        const auto [height, width] = kSmallSizes[++turn % kSmallSizes.size()];
        if (const auto desc = each.input(layout, height, width); desc && (!isSimulated() || turn % 7 == 0)) {
            inputs.push_back(*desc);
        }
    }
    const Layout usual = Layout::parse(std::array{"nhwc", "nchw", "yxfb"}[caseIndex % 3]);
    inputs.push_back(each.input(usual, 9, 40).value());
    inputs.push_back(each.input(usual, 345, 91).value());
    return inputs;
}

/// Where a larger input is only slow, it is cut down.
TensorDesc affordable(TensorDesc desc, const Step& step) {
    const double budget = isSimulated() ? 1e5 : 1e8;
    for (; desc.size.h > 9; desc.size.h /= 2) {
        const auto computation = chainOf({.steps = {step}}, desc).steps[0].computation;
        if (!computation || computation->flops() + static_cast<double>(desc.elementCount()) < budget) {
            break;
        }
    }
    return desc;
}

double magnitudeOf(const Tensor& tensor) {
    return summarize(tensor, tensor.desc().whole()).total().magnitude();
}

void checkSchedules(Engine& engine, const Tensor& input, const Chain& chain, const Tensor& expected) {
    Device& device = engine.device();
    Job job = Job::whole(Stage::of(chain.steps[0]));
    const Tolerance tolerance = job.stage.computation->tolerance(magnitudeOf(input));
    const Resident uploaded = device.upload(input).tensor;
    for (const Schedule& schedule : device.schedules(*job.stage.computation)) {
        job.schedule = schedule;
        const Resident output = device.run(job, *uploaded, {}).output;
        EXPECT_EQ(disagreement(device.read(*output, output->desc().whole()).tensor, expected, tolerance), "")
            << "under " << schedule.name();
    }
}

void checkTiles(Engine& engine, const Tensor& input, const Chain& chain) {
    const Dims size = chain.output().size;
    const RunOptions thirds{.tileImages = divideUp(size.n, 2), .tileRows = divideUp(size.h, 3)};
    EXPECT_EQ(disagreement(engine.run(input, chain, thirds).output, engine.run(input, chain).output), "")
        << "in tiles";
}

void checkCache(Engine& engine, const Tensor& input, const Chain& chain) {
    const Source source(input);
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

class Conformance : public testing::TestWithParam<const Operation*> {
protected:
    /// Whether the step took this input.
    bool check(const Step& step, const TensorDesc& desc) {
        const Chain chain = chainOf({.steps = {step}}, desc);
        if (chain.steps[0].state != StepState::Ready) {
            return false;
        }
        SCOPED_TRACE(desc.text() + (desc.hasAlpha ? " with alpha" : ""));
        // An exact step must also get NaN, infinities and subnormals right.
        const bool takesAnyBits = chain.steps[0].computation->tolerance(1).isExact() && random() % 2 == 0;
        const Tensor input = takesAnyBits ? randomBits(desc, random) : randomValues(desc, random);
        const Tensor expected = referenceEngine().run(input, chain).output;
        checkSchedules(openClEngine(), input, chain, expected);
        checkSchedules(otherSchedulesEngine(), input, chain, expected);
        checkTiles(referenceEngine(), input, chain);
        if (!isSimulated() || desc.size.h == 9) {
            checkTiles(random() % 2 == 0 ? openClEngine() : otherSchedulesEngine(), input, chain);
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
            return !HasFailure() && check(cases[i].step, affordable(desc, cases[i].step));
        });
        const TensorDesc square = cases[i].input(Layout::parse("nhwc"), 24, 24).value();
        EXPECT_TRUE(taken > 0 || check(cases[i].step, square));
        if (i % 4 == 0) {
            checkFusion(randomValues(square, random), cases[i].step);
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
    const TensorDesc photograph = descOf(DType::U8, "hwc", {31, 45, 3});
    Pipeline pipeline{.steps = {Step::suiting(*GetParam(), photograph)}};
    EXPECT_EQ(chainOf(pipeline, photograph).steps[0].error, "");
    for (const auto* starts : {&GetParam()->presets, &GetParam()->recipes}) {
        for (const Preset& start : *starts) {
            pipeline.steps = {Step::suiting(*GetParam(), photograph, &start)};
            EXPECT_EQ(chainOf(pipeline, photograph).steps[0].error, "") << start.name;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, Conformance, testing::ValuesIn(allOperations()),
                         [](const auto& each) { return std::string(each.param->name); });

/// Random bits, and the values on either side of every limit and of some ties.
Tensor edgeValues(DType type, std::mt19937& random) {
    std::vector<double> values = randomBits(descOf(type, "hw", {1, 400}), random).values();
    for (const double magnitude : {0.0, 0.5, 2.5, 127.5, 255.5, 2049.0, 32767.5, 65519.0, 65535.5, 0x1p24,
                                   0x1p31, 0x1p32, 0x1.002p30, 0x1p63, HUGE_VAL}) {
        for (const double nudge : {-1.0, -0.25, 0.0, 0.25, 1.0}) {
            values.insert(values.end(), {magnitude + nudge, -magnitude - nudge});
        }
    }
    return tensorOf(type, "hw", {1, std::ssize(values)}, values);
}

TEST(ConversionConformance, EveryPairOfTypes) {
    std::mt19937 random = seeded();
    for (const DType from : kAllDTypes) {
        const Tensor input = edgeValues(from, random);
        for (const DType to : kAllDTypes) {
            const std::string start =
                fmt::format("depth_convert to={} policy={} rounding={}", nameOf(to),
                            random() % 2 == 0 ? "wrap" : "saturate",
                            std::array{"nearest_even", "nearest_away", "toward_zero", "down"}[random() % 4]);
            for (const int bits : {0, 1, 7, 16, 31}) {
                const char* key = isFloat(from) || isFloat(to) ? "fraction_bits" : "shift";
                const std::string step =
                    fmt::format("{} {}={}", start, key, isFloat(from) && isFloat(to) ? 0 : bits);
                EXPECT_EQ(disagreement(runOn(openClEngine(), input, pipelineOf({step})),
                                       runOn(referenceEngine(), input, pipelineOf({step}))),
                          "")
                    << nameOf(from) << ": " << step;
            }
        }
    }
}

}  // namespace
}  // namespace tl::test
