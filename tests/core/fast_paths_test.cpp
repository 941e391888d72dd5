// Conformance on chosen shapes and values, which the random cases would rarely reach.
#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/pipeline/step_text.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

struct Workload {
    DType dtype;
    const char* layout;
    /// Batch, channels, height, width.
    Dims size;
    const char* step;
    /// Of a layer's random weights as oihw, of a filter's, or of a colour cube.
    Shape weights;
};

/// Random weights, a few of them negative, that keep a picture's brightness.
std::vector<double> sharesOfOne(std::int64_t count, std::mt19937& random) {
    std::vector<double> shares(count);
    std::ranges::generate(shares, [&] {
        return std::uniform_real_distribution(-0.5, 2.5)(random) / static_cast<double>(count);
    });
    return shares;
}

/// Shapes that reach the fast paths, which random small ones rarely do, under all that the tuner may choose.
class VariationConformance : public testing::TestWithParam<Workload> {};

TEST_P(VariationConformance, EveryCandidateAgreesWithReference) {
    const Workload& work = GetParam();
    std::mt19937 random = seeded();
    TensorDesc desc{work.dtype, Layout::parse(work.layout), work.size};
    // A window of the whole picture needs that picture.
    if (isSimulated() && !std::string_view(work.step).ends_with("window=19,17")) {
        desc.size = {std::min<std::int64_t>(desc.size.n, 2), desc.size.c, 3,
                     std::min<std::int64_t>(desc.size.w, work.weights.empty() ? 50 : 4)};
    }
    Step step = parseStep(work.step);
    if (isSimulated() && step.operation().name == "matmul") {
        desc.size = {1, 1, 33, 33};
    }
    if (step.operation().name == "filter" && !work.weights.empty()) {
        step.set("kernel", Asset::of({work.weights, sharesOfOne(productOf(work.weights), random)}));
    } else if (step.operation().name == "lut3d") {
        std::vector<double> entries(productOf(work.weights));
        std::ranges::generate(entries, [&] { return std::uniform_real_distribution()(random); });
        step.set("file", Asset::of({work.weights, entries}));
        desc.alpha = desc.size.c == 4 ? Alpha::Straight : desc.alpha;
    } else if (!work.weights.empty()) {
        step.set("weights",
                 Asset::of({work.weights,
                            randomValues(descOf(DType::F16, "nchw", work.weights), random).values()}));
        step.set("bias", randomValues(descOf(DType::F16, "hw", {1, work.weights[0]}), random).values());
    }
    const Tensor input = randomValues(desc, random);
    const Chain chain = chainOf({.steps = {step}}, desc);
    const Tensor expected = referenceEngine().run(input, chain).output;
    checkSchedules(openClEngine(), input, chain, expected, !isSimulated());
    checkSchedules(otherSchedulesEngine(), input, chain, expected);
    if (!isSimulated() || work.weights.empty()) {
        checkTiles(openClEngine(), input, chain);
    }
}

INSTANTIATE_TEST_SUITE_P(
    Each, VariationConformance,
    testing::Values(
        Workload{DType::F16, "nhwc", {2, 3, 70, 45}, "conv2d strides=2 activation=relu", {64, 3, 7, 7}},
        Workload{DType::F16, "nchw", {1, 4, 37, 70}, "conv2d dilations=2", {10, 4, 3, 3}},
        Workload{DType::F16, "nhwc", {3, 64, 17, 19}, "conv2d", {128, 64, 3, 3}},
        Workload{DType::F16, "nhwc", {2, 24, 37, 45}, "conv2d activation=relu", {24, 24, 3, 3}},
        Workload{DType::F16, "nhwc", {3, 168, 7, 6}, "conv2d activation=leaky_relu", {72, 168, 3, 3}},
        Workload{DType::F16, "nhwc", {2, 96, 13, 11}, "conv2d strides=2 dilations=1,2", {136, 96, 3, 3}},
        Workload{DType::F16, "nhwc", {1, 8, 290, 261}, "conv2d pads=0,1,1,0", {8, 8, 2, 3}},
        Workload{DType::F16, "nhwc", {2, 8, 150, 131}, "conv2d", {136, 8, 1, 1}},
        Workload{DType::F16, "hwnc", {3, 16, 6, 9}, "conv2d pads=5,1,2,6", {40, 16, 4, 5}},
        Workload{DType::F16, "nchw", {2, 21, 9, 75}, "conv2d activation=relu", {128, 21, 3, 3}},
        Workload{DType::F16, "nhwc", {1, 500, 9, 7}, "conv2d strides=2", {72, 500, 1, 2}},
        Workload{DType::F16, "nhwc", {2, 44, 9, 21}, "conv2d", {44, 44, 3, 3}},
        Workload{DType::F16, "nchw", {2, 1, 210, 203}, "conv2d", {44, 1, 3, 3}},
        Workload{DType::F16, "nhwc", {3, 4, 21, 30}, "conv2d pads=0,5,3,1", {33, 4, 2, 7}},
        Workload{DType::F16, "nhwc", {1, 3, 41, 37}, "conv2d strides=2", {48, 3, 3, 3}},
        Workload{DType::F16, "nhwc", {1, 16, 11, 21}, "conv2d", {100, 16, 3, 3}},
        Workload{DType::F16, "hwnc", {3, 8, 19, 35}, "conv2d pads=3,0,1,4", {10, 8, 2, 5}},
        Workload{DType::F16, "nhwc", {2, 100, 15, 14}, "conv2d strides=1,2", {24, 100, 3, 2}},
        Workload{DType::F16, "nchw", {2, 21, 15, 14}, "conv2d", {100, 21, 1, 1}},
        Workload{DType::F16, "yxfb", {11, 24, 9, 10}, "conv2d pads=2,1,0,3", {33, 24, 3, 3}},
        Workload{DType::F16, "yxfb", {8, 3, 12, 10}, "conv2d", {16, 3, 3, 3}},
        Workload{DType::F16, "yxfb", {19, 3, 15, 22}, "conv2d strides=2", {40, 3, 5, 5}},
        Workload{DType::F16, "nchw", {2, 32, 6, 12}, "conv2d", {16, 32, 1, 1}},
        Workload{DType::F16, "yxfb", {8, 75, 7, 5}, "conv2d", {70, 75, 1, 1}},
        Workload{DType::F16, "nchw", {3, 16, 14, 14}, "conv2d", {50, 16, 3, 3}},
        Workload{DType::F16, "yxfb", {16, 5, 9, 10}, "conv2d accumulate=f16", {12, 5, 3, 3}},
        Workload{DType::F32, "nhwc", {2, 32, 20, 21}, "conv2d groups=2", {72, 16, 3, 3}},
        Workload{DType::F16, "nhwc", {2, 20, 20, 21}, "conv2d groups=20", {20, 1, 3, 3}},
        Workload{
            DType::F16, "nhwc", {2, 24, 11, 21}, "conv2d groups=24 strides=2 activation=relu", {24, 1, 5, 5}},
        Workload{DType::F32, "hwnc", {3, 8, 9, 13}, "conv2d groups=8 pads=0,3,2,1", {8, 1, 2, 3}},
        Workload{DType::F16, "nhwc", {1, 4, 9, 13}, "conv2d scale=[0.3,-7,1e-3]", {3, 4, 3, 3}},
        Workload{DType::F16, "nchw", {1, 2, 136, 136}, "matmul"},
        Workload{DType::F16, "nchw", {1, 1, 264, 264}, "matmul transpose_a=true transpose_b=true"},
        Workload{DType::F16, "nchw", {2, 1, 77, 200}, "matmul transpose_b=true"},
        Workload{DType::F32, "nchw", {1, 1, 45, 141}, "matmul transpose_a=true"},
        Workload{DType::U8, "nhwc", {2, 3, 21, 140}, "filter", {5, 5}},
        Workload{DType::U8, "nhwc", {1, 4, 30, 95}, "filter border=constant fill=9", {7, 9}},
        Workload{DType::U8, "nhwc", {2, 3, 37, 160}, "filter", {9, 9}},
        Workload{DType::U8, "nhwc", {1, 3, 41, 131}, "filter border=constant fill=9", {6, 8}},
        Workload{DType::U8, "nhwc", {2, 3, 37, 160}, "filter offset=3", {3, 3}},
        Workload{DType::U8, "nhwc", {1, 1, 9, 1100}, "filter border=constant fill=200", {3, 3}},
        Workload{DType::U8, "nchw", {1, 2, 19, 601}, "filter border=wrap offset=3", {4, 2}},
        Workload{DType::U8, "nhwc", {1, 3, 53, 67}, "lut3d", {33, 33, 33, 3}},
        Workload{DType::U8, "nhwc", {1, 3, 31, 41}, "lut3d", {65, 65, 65, 3}},
        Workload{DType::U8, "nhwc", {1, 3, 40, 50}, "lut3d", {2, 2, 2, 3}},
        Workload{DType::U8, "nhwc", {1, 4, 23, 37}, "lut3d", {6, 6, 6, 3}},
        Workload{DType::F16, "nhwc", {2, 16, 9, 14}, "pool window=3 strides=2 pads=1"},
        Workload{DType::F32, "nhwc", {2, 8, 19, 17}, "pool kind=average window=19,17"},
        Workload{DType::U8, "hwnc", {2, 8, 9, 14}, "pool kind=average window=3 strides=1 pads=1"},
        Workload{DType::U8, "nhwc", {2, 3, 70, 701}, "gaussian_blur sigma=5 border=constant fill=9"},
        Workload{DType::U16, "nchw", {1, 2, 70, 1203}, "gaussian_blur sigma=1.5"},
        Workload{DType::U8, "nhwc", {1, 3, 150, 333}, "filter preset=emboss"},
        Workload{DType::U8, "nhwc", {2, 3, 301, 333}, "space_to_batch pads=1,2,3,4 fill=7"},
        Workload{DType::U8, "nhwc", {2, 3, 31, 1033}, "space_to_batch pads=0,0,2,20 fill=7"},
        Workload{DType::U8, "nhwc", {2, 3, 131, 205}, "orient rotate=90"},
        Workload{DType::U8, "nhwc", {1, 4, 128, 70}, "orient rotate=270 flip=horizontal"},
        Workload{DType::U8, "nchw", {2, 3, 72, 133}, "orient rotate=270"},
        Workload{DType::F32, "nhwc", {2, 21, 5, 131}, "transpose layout=nchw"},
        Workload{DType::F16, "nchw", {2, 67, 3, 12}, "permute axes=2,0,3,1"},
        Workload{DType::U8, "nchw", {3, 2, 77, 130}, "transpose layout=ncwh"},
        Workload{DType::U8, "nhwc", {1, 3, 45, 70}, "gaussian_blur sigma=43 border=constant fill=9"},
        Workload{DType::F32, "nchw", {2, 1, 30, 21}, "unsharp_mask sigma=43"},
        Workload{DType::U16, "nhwc", {1, 2, 40, 90}, "pool kind=average window=12,13 pads=5"},
        Workload{DType::U8, "nhwc", {2, 3, 61, 83}, "warp corners=[[3,2],[80,-4],[70,66],[9,50]] size=50,77"},
        Workload{DType::U8, "nhwc", {1, 3, 12, 3001}, "morphology kind=black_hat shape=disk radius=5"},
        Workload{DType::F32, "nhwc", {1, 1, 70, 131}, "median size=11"},
        Workload{DType::S8, "nhwc", {1, 2, 40, 270}, "median size=13"},
        Workload{DType::U8, "nhwc", {1, 1, 61, 183}, "warp angle=10"},
        Workload{DType::U8, "nhwc", {1, 3, 301, 333}, "normalize preset=imagenet"}));

// Its loops are longer than Mesa unrolls.
TEST(DenseFilterConformance, NineByNineAgreesWithReference) {
    std::mt19937 random = seeded();
    const Tensor input = randomValues(descOf(DType::U16, "hw", {3, 30}), random);
    Step step = parseStep("filter");
    step.set("kernel", Asset::of({{9, 9}, sharesOfOne(81, random)}));
    const Chain chain = chainOf({.steps = {step}}, input.desc());
    checkSchedules(openClEngine(), input, chain, referenceEngine().run(input, chain).output);
}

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
