#include <cmath>

#include <gtest/gtest.h>

#include "core/engine/interactive/inspector.h"
#include "core/io/input/input.h"
#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

Result uploaded(Engine& engine, const Tensor& tensor) {
    return engine.evaluate(KeyedTensor(tensor), {tensor.desc()}).front();
}

Tensor shown(Engine& engine, const Tensor& tensor, const std::string& view = "") {
    return Inspector(engine.device()).asShown(uploaded(engine, tensor), parseView(view));
}

/// Between them: every size of element, one to six channels, alpha, and values that are not finite.
std::vector<Tensor> variedTensors() {
    std::mt19937 random(1);
    TensorDesc withAlpha = descOf(DType::U16, "hwc", {9, 21, 4});
    withAlpha.alpha = Alpha::Straight;
    return {randomValues(descOf(DType::U8, "nhwc", {3, 13, 17, 3}), random),
            randomValues(withAlpha, random),
            randomValues(descOf(DType::S32, "chw", {2, 7, 30}), random),
            randomBits(descOf(DType::F16, "hwcn", {8, 9, 6, 2}), random),
            randomBits(descOf(DType::F32, "hw", {20, 33}), random),
            randomValues(descOf(DType::F16, "hwc", {9, 75, 3}), random)};
}

TEST(SummaryForecast, GivesWhatTheDeviceWouldMeasure) {
    std::mt19937 random = seeded();
    // Many levels are missing, so the curve's turns do not give the extremes.
    const KeyedTensor input(randomValues(descOf(DType::U8, "hwc", {5, 7, 3}), random));
    const Chain chain = chainOf(pipelineOf({"lut curve=points points=[[0,0.5],[0.3,1],[0.6,0],[1,0.7]]",
                                            "normalize preset=imagenet", "gaussian_blur"}),
                                input.tensor.desc());
    Engine& engine = openClEngine();
    const std::vector<Result> results = engine.evaluate(input, chain);
    SummaryForecast forecast;
    const auto forecastOf = [&](int node) {
        return forecast.of(engine.device(), chain, node, [&](int place) { return &results.at(place); });
    };
    EXPECT_FALSE(forecastOf(2)) << "one look does not repay a histogram";
    const Summary expected = forecastOf(2).value();
    const Summary measured = Inspector(engine.device()).summary(results[2]);
    for (std::size_t c = 0; c < 3; ++c) {
        EXPECT_EQ(expected.channels.at(c).count, 35);
        EXPECT_EQ(expected.channels[c].min, measured.channels[c].min);
        EXPECT_EQ(expected.channels[c].max, measured.channels[c].max);
        EXPECT_NEAR(expected.channels[c].mean, measured.channels[c].mean, 1e-5);
    }
    EXPECT_FALSE(forecastOf(3));
    EXPECT_FALSE(forecastOf(0));
}

TEST(ViewConformance, RenderingAgreesWithTheReference) {
    for (const Tensor& tensor : variedTensors()) {
        const Result onHost = uploaded(referenceEngine(), tensor);
        for (const Viewport& viewport : {Viewport{31, 17, -2.5, -1, 0.3}, Viewport{31, 17, 3.3, 2, 2.7}}) {
            const View view = Inspector(referenceEngine().device())
                                  .view(onHost, {.range = RangeMode::PerChannel}, viewport);
            for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
                const Tensor picture = engine->device().render(*uploaded(*engine, tensor).tensor, view);
                EXPECT_EQ(disagreement(picture, render(tensor, view), {1}), "") << tensor.desc().text();
            }
        }
    }
}

TEST(ViewConformance, LongRowsAreDrawnAtAnyZoom) {
    std::mt19937 random(1);
    for (const TensorDesc& desc :
         {descOf(DType::F16, "hwc", {3, 2503, 3}), descOf(DType::U8, "chw", {3, 3, 2503})}) {
        const Tensor tensor = randomValues(desc, random);
        for (const Viewport& viewport : {Viewport{260, 1, 0, -3, 0.1}, Viewport{3, 1, 0, -600, 0.0008}}) {
            const View view =
                Inspector(referenceEngine().device()).view(uploaded(referenceEngine(), tensor), {}, viewport);
            const Tensor picture =
                openClEngine().device().render(*uploaded(openClEngine(), tensor).tensor, view);
            EXPECT_EQ(disagreement(picture, render(tensor, view), {1}), "") << desc.text();
        }
    }
}

void expectSameStatistics(const Statistics& actual, const Statistics& expected) {
    const auto exactPart = [](const Statistics& values) {
        return std::tuple(values.count, values.min, values.max, values.atLimits, values.nans,
                          values.infinities);
    };
    EXPECT_EQ(exactPart(actual), exactPart(expected));
    EXPECT_NEAR(actual.mean, expected.mean, 1e-5 * (expected.max - expected.min));
    EXPECT_NEAR(actual.deviation(), expected.deviation(), 1e-4 * expected.deviation());
}

TEST(ViewConformance, RegionsAndTheirStatisticsAgreeWithTheReference) {
    for (const Tensor& tensor : variedTensors()) {
        SCOPED_TRACE(tensor.desc().text());
        const Dims& size = tensor.desc().size;
        const Dims corner{size.n / 2, size.c % 2 == 0 ? size.c / 2 : 0, 2, 1};
        const Region region{corner, size - corner - Dims{0, 0, 1, 1}};
        const Summary expected = summarize(tensor, region);
        const Interval range{expected.total().min, expected.total().max};
        for (Engine* engine : {&openClEngine(), &otherSchedulesEngine()}) {
            Device& device = engine->device();
            const SharedDeviceTensor values = device.upload(tensor).tensor;
            EXPECT_EQ(disagreement(device.read(*values, region).tensor, tensor.cropped(region)), "");
            EXPECT_EQ(device.histogram(*values, region, range).channels,
                      histogram(tensor, region, range).channels);
            const Summary actual = device.summarize(*values, region);
            for (std::int64_t c = 0; c < region.size.c; ++c) {
                expectSameStatistics(actual.channels.at(c), expected.channels[c]);
            }
        }
    }
}

TEST(View, BytesAreShownAsTheyAre) {
    std::mt19937 random(1);
    const Tensor picture = randomValues(descOf(DType::U8, "hwc", {30, 50, 3}), random);
    EXPECT_EQ(disagreement(shown(openClEngine(), picture), picture), "");
}

TEST(View, TheAutomaticRangeLeavesOutAndMarksWhatIsNotFinite) {
    const Tensor tensor = tensorOf(DType::F32, "hw", {1, 4}, {0, 1, NAN, INFINITY});
    for (Engine* engine : {&referenceEngine(), &openClEngine()}) {
        EXPECT_EQ(shown(*engine, tensor).values(),
                  (std::vector<double>{0, 0, 0, 255, 255, 255, 255, 0, 255, 255, 140, 0}));
        Inspector inspector(engine->device());
        const Result result = uploaded(*engine, tensor);
        EXPECT_EQ(inspector.nextNonFinite(result, std::nullopt).value().w, 2);
        EXPECT_EQ(inspector.nextNonFinite(result, Dims{0, 0, 0, 3}).value().w, 2);
    }
}

TEST(View, PercentilesIgnoreAFarOutlier) {
    std::vector<double> values{1e9};
    for (int i = 1; i < 1000; ++i) {
        values.push_back(i);
    }
    const Result result = uploaded(referenceEngine(), tensorOf(DType::F32, "hw", {10, 100}, values));
    const Interval range =
        Inspector(referenceEngine().device()).displayRanges(result, parseView("range=percentile"))[0];
    EXPECT_NEAR(range.low, 10, 8);
    EXPECT_NEAR(range.high, 990, 8);
}

TEST(Mosaic, EachElementIsFoundWhereItIsDrawn) {
    const TensorDesc desc = descOf(DType::U8, "nchw", {5, 7, 3, 4});
    const Mosaic mosaic(desc, {});
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        const Dims at = desc.positionOf(i);
        const Mosaic::Cell cell = mosaic.cellOf(at).value();
        ASSERT_EQ(
            mosaic.elementAt(static_cast<double>(cell.left + at.w), static_cast<double>(cell.top + at.h)),
            at);
    }
    EXPECT_FALSE(mosaic.elementAt(4.5, 0));
}

}  // namespace
}  // namespace tl::test
