// Per-element steps and rearrangements that share a kernel.
#include <gtest/gtest.h>

#include "core/pipeline/plan.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

TEST(FusionConformance, StepsOnBytesKeepTheirBitsAsOneTable) {
    std::mt19937 random = seeded();
    const Pipeline pipeline = pipelineOf({"lut curve=gamma gamma=0.7", "normalize mean=0.1,0.2,0.3"});
    // A CPU's work-item takes 18432 elements, and a last one that has fewer takes them singly.
    const Dims size{1, 3, 2, isSimulated() ? 20 : 3300};
    for (const auto& [type, layout] : {std::pair(DType::U8, "hwc"), {DType::S8, "hwc"}, {DType::U8, "chw"}}) {
        const Tensor input = randomBits({type, Layout::parse(layout), size}, random);
        EXPECT_EQ(disagreement(runOn(openClEngine(), input, pipeline, {Fusion::On}),
                               runOn(referenceEngine(), input, pipeline, {Fusion::Off})),
                  "")
            << input.desc().text();
    }
}

TEST(FusionConformance, StepsAroundAPaddedRearrangementKeepTheirBits) {
    std::mt19937 random = seeded();
    const Pipeline pipeline = pipelineOf({"lut curve=gamma gamma=0.7", "normalize preset=imagenet",
                                          "space_to_batch pads=1 fill=0.3", "normalize mean=1,2,3 to=f32"});
    for (const char* layout : {"nhwc", "nchw"}) {
        const Tensor input = randomValues({DType::U8, Layout::parse(layout), {2, 3, 19, 21}}, random);
        EXPECT_EQ(stagesOf(chainOf(pipeline, input.desc()), Fusion::On).size(), 1);
        for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
            EXPECT_EQ(disagreement(runOn(*engine, input, pipeline, {Fusion::On}),
                                   runOn(referenceEngine(), input, pipeline)),
                      "")
                << layout;
        }
    }
}

TEST(FusionConformance, StepsAroundAPlainSpaceToBatchKeepTheirBits) {
    std::mt19937 random = seeded();
    const Pipeline pipeline =
        pipelineOf({"lut curve=gamma gamma=0.7", "space_to_batch block=3,2", "normalize preset=imagenet"});
    for (const char* layout : {"nhwc", "nchw"}) {
        const Tensor input = randomValues({DType::U8, Layout::parse(layout), {2, 3, 6, 528}}, random);
        for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
            EXPECT_EQ(disagreement(runOn(*engine, input, pipeline, {Fusion::On, {5, 1}}),
                                   runOn(referenceEngine(), input, pipeline)),
                      "")
                << layout;
        }
    }
}

}  // namespace
}  // namespace tl::test
