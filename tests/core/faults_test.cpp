// The counts of clipped and overflowed values, in notes and from every kernel.
#include "core/engine/faults.h"

#include <cmath>

#include <gmock/gmock.h>

#include "core/compare/record.h"
#include "core/engine/interactive/inspector.h"
#include "core/ops/tile.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/notes.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

using enum DType;
using testing::ElementsAreArray;

/// A run, a run in tiles, a record and the window must all say the same.
void expectNotes(const Tensor& input, const std::vector<std::string>& steps,
                 const std::vector<std::string>& starts) {
    SCOPED_TRACE(steps.back());
    std::vector<testing::Matcher<std::string>> expected;
    std::ranges::transform(starts, std::back_inserter(expected),
                           [](const std::string& start) { return testing::StartsWith(start); });
    const Chain chain = chainOf(pipelineOf(steps), input.desc());
    for (Engine* engine : {&referenceEngine(), &openClEngine()}) {
        EXPECT_THAT(linesOf(engine
                                ->run(input, chain,
                                      {.fusion = engine == &openClEngine() ? Fusion::On : Fusion::Off,
                                       .countsFaults = true})
                                .notes),
                    ElementsAreArray(expected));
        EXPECT_THAT(
            linesOf(engine->run(input, chain, {.tileLimit = {.rows = 1}, .countsFaults = true}).notes),
            ElementsAreArray(expected));
        EXPECT_THAT(linesOf(recordRun(*engine, KeyedTensor(input), pipelineOf(steps)).notes()),
                    ElementsAreArray(expected));

        const std::vector<Result> results = engine->evaluate(KeyedTensor(input), chain);
        std::vector<Note> shown;
        for (const ChainStep& step : chain.steps) {
            std::ranges::move(Inspector(engine->device())
                                  .notes(*engine, step, {results[step.number - 1]}, results[step.number]),
                              std::back_inserter(shown));
        }
        EXPECT_THAT(linesOf(shown), ElementsAreArray(expected));
    }
}

Tensor column(DType type, const std::vector<double>& values) {
    return tensorOf(type, "hw", {std::ssize(values), 1}, values);
}

TEST(Faults, OnlyValuesThatWereClippedCount) {
    expectNotes(column(F32, {-0.5, 0, 255, 255.4}), {"depth_convert to=u8"}, {});
    expectNotes(
        column(F32, {-0.6, 7, 255.5, HUGE_VAL, NAN}), {"depth_convert to=u8"},
        {"step 1 (depth_convert): 3 values did not fit in u8", "step 1 (depth_convert): 1 value was NaN"});
    expectNotes(column(S32, {-1, 65535, 65536}), {"depth_convert to=u16"},
                {"step 1 (depth_convert): 2 values did not fit in u16"});
    expectNotes(column(S32, {-1, 65535, 65536}), {"depth_convert to=u16 policy=wrap"}, {});
    expectNotes(column(U8, {255, 255, 255}), {"filter preset=sharpen"}, {});
    expectNotes(column(U8, {0, 0, 200, 0, 0}), {"filter preset=sharpen", "gaussian_blur"},
                {"step 1 (filter): 3 values did not fit in u8"});
    expectNotes(column(U8, {0, 100, 255}), {"lut curve=brightness_contrast brightness=0.5"},
                {"step 1 (lut): 1 value did not fit in u8"});
    expectNotes(column(F32, {0.5, 2, 3}), {"lut curve=posterize"},
                {"step 1 (lut): 2 values were outside the domain"});
}

TEST(Faults, OnlyFiniteValuesOverflow) {
    expectNotes(column(F32, {65519, 65520, HUGE_VAL, NAN, -1e9}), {"depth_convert to=f16"},
                {"step 1 (depth_convert): 2 values overflowed f16"});
    expectNotes(column(F32, {1, NAN, HUGE_VAL, 2}), {"filter preset=sharpen"}, {});
    expectNotes(column(F32, {0, 3e38, 0, 0}), {"filter kernel=2"},
                {"step 1 (filter): 1 value overflowed f32"});
    expectNotes(column(F32, {NAN, 3e38, 0, -HUGE_VAL}), {"filter kernel=2"},
                {"step 1 (filter): 1 value overflowed f32"});
    expectNotes(column(F16, {1, 60000}), {"conv2d weights=[[[[2]]]]", "filter kernel=2"},
                {"step 1 (conv2d): 1 value overflowed f16"});
}

TEST(Faults, EachFusedStepHasItsOwnCount) {
    expectNotes(column(U16, {0, 15, 16, 65535}),
                {"depth_convert to=f32", "normalize", "orient rotate=180", "quantize"},
                {"step 2 (normalize): 1 value overflowed f16",
                 "step 2 (normalize): the input reaches 16 or more in 2 values",
                 "step 4 (quantize): 1 value did not fit in u8"});
}

struct Workload {
    DType dtype;
    std::int64_t channels;
    const char* step;
    Alpha alpha = Alpha::Unstated;
};

/// The results that are so close to a limit that a device may round them to its other side.
std::int64_t countBorderline(const Computation& step, const Tensor& input) {
    const TileReader in(input);
    const Interval limits = limitsOf(step.output().dtype);
    std::int64_t count = 0;
    for (std::int64_t i = 0; step.relativeError() && i < step.output().elementCount(); ++i) {
        const double value = step.reference(in, step.output().positionOf(i));
        count +=
            std::min(std::abs(value - limits.low + 0.5), std::abs(value - limits.high - 0.5)) < 0.01 ? 1 : 0;
    }
    return count;
}

class FaultConformance : public testing::TestWithParam<Workload> {};

TEST_P(FaultConformance, EveryKernelCountsAsTheReferenceDoes) {
    const Workload& work = GetParam();
    std::mt19937 random = seeded();
    for (const char* layout : {"nhwc", "nchw"}) {
        const Dims size = isSimulated() ? Dims{1, work.channels, 3, 26} : Dims{2, work.channels, 21, 78};
        const TensorDesc desc{work.dtype, Layout::parse(layout), size, work.alpha};
        const Tensor input = randomBits(desc, random);
        const Chain chain = chainOf(pipelineOf({work.step}), desc);
        const Tensor output = referenceEngine().run(input, chain).output;
        FaultCounts expected = faultsOnHost(chain.steps[0], {input}, output);
        ASSERT_GT(expected[RangeFault::Saturated], 0);
        const std::int64_t slack = countBorderline(*chain.steps[0].computation, input);

        Job job = Job::whole(Stage::of(chain.steps[0]));
        job.countsFaults = true;
        for (Device* device : {&openClEngine().device(), &otherSchedulesEngine().device()}) {
            for (const Schedule& schedule : device->schedules(*job.stage.computation)) {
                SCOPED_TRACE(std::string(layout) + " under " + schedule.name());
                job.schedule = schedule;
                Execution done = device->run(job, {device->upload(input).tensor}, {});
                EXPECT_LE(
                    std::abs(done.faults.at(0)[RangeFault::Saturated] - expected[RangeFault::Saturated]),
                    slack);
                EXPECT_EQ(done.faults.at(0)[RangeFault::NanAsZero], expected[RangeFault::NanAsZero]);
                EXPECT_EQ(disagreement(device->valuesOf(*done.output), output,
                                       stepTolerance(job.stage.computation, {input})),
                          "");
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(
    Each, FaultConformance,
    testing::Values(Workload{F16, 3, "quantize scale=0.5,1,2"}, Workload{U32, 1, "depth_convert to=s32"},
                    Workload{U8, 4, "filter preset=sharpen", Alpha::Straight},
                    Workload{U8, 3, "unsharp_mask amount=2"}, Workload{F16, 1, "edges to=u8"},
                    Workload{U8, 3, "resize method=cubic size=30,101"},
                    Workload{U8, 3, "resize preset=pillow_lanczos size=30,101"},
                    Workload{U8, 4, "resize preset=pillow_bicubic size=30,101", Alpha::Straight},
                    Workload{U8, 3, "color conversion=ycbcr_to_rgb"},
                    Workload{U8, 1, "color conversion=nv12_to_rgb"}));

}  // namespace
}  // namespace tl::test
