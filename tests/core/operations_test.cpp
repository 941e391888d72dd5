// Holds the operations to answers from outside: values worked out from the formulas, OpenCV, public vectors.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "core/base/errors.h"
#include "core/io/load.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/tensor/element.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

using enum DType;

Tensor row(DType type, const std::vector<double>& values) {
    return tensorOf(type, "hw", {1, std::ssize(values)}, values);
}

Tensor withAlpha(const Tensor& tensor) {
    TensorDesc desc = tensor.desc();
    desc.alpha = Alpha::Straight;
    return tensor.reinterpreted(desc);
}

void expectResult(const Tensor& input, const std::string& step, const Tensor& expected,
                  const Tolerance& tolerance = {}) {
    for (Engine* engine : {&referenceEngine(), &openClEngine()}) {
        EXPECT_EQ(disagreement(runOn(*engine, input, pipelineOf({step})), expected, tolerance), "")
            << step << " on " << engine->device().info().name;
    }
}

void expectRefusal(const TensorDesc& input, const std::string& step, const std::string& cause) {
    std::string message;
    try {
        chainOf(pipelineOf({step}), input).output();
    } catch (const UserError& error) {
        message = error.what();
    }
    EXPECT_NE(message.find(cause), std::string::npos) << step << " gave: " << message;
}

TEST(Lut, OpenEndedCurvesCarryOnForFloatResults) {
    const Tensor input = row(F32, {-4, 0.25, 1.5, HUGE_VAL, NAN});
    expectResult(input, "lut", input);
    expectResult(input, "lut curve=invert", row(F32, {5, 0.75, -0.5, -HUGE_VAL, NAN}));
    expectResult(input, "lut curve=gamma gamma=2", row(F32, {-16, 0.0625, 2.25, HUGE_VAL, NAN}), {0, 1e-6});
    expectResult(input, "lut curve=brightness_contrast brightness=1 contrast=2",
                 row(F32, {-7.5, 1, 3.5, HUGE_VAL, NAN}));
    expectResult(input, "lut curve=invert to=u8", row(U8, {255, 191, 0, 0, 0}));
    expectResult(input, "lut curve=invert outside=keep", row(F32, {-4, 0.75, 1.5, HUGE_VAL, NAN}));
    expectResult(input, "lut curve=posterize bands=5", row(F32, {0, 0.25, 1, 1, NAN}));
    expectResult(input, "lut curve=points", row(F32, {0, 0.25, 1, 1, NAN}));
    expectResult(row(U16, {50, 200}), "lut curve=invert domain=0,100 to=f32", row(F32, {0.5, -1}));
    expectResult(row(U16, {0, 200}), "lut curve=invert domain=0,100", row(U16, {65535, 0}));
    expectRefusal(input.desc(), "lut curve=threshold outside=extend", "needs the curve");
}

TEST(Lut, APowerIsWithinItsBoundForEveryFloat) {
    std::mt19937 random = seeded();
    const Tensor input = randomBits(descOf(F32, "hw", {100, 1000}), random);
    for (const char* gamma : {"0.001", "0.4545", "2.2", "7", "1000"}) {
        const Chain chain =
            chainOf(pipelineOf({std::string("lut curve=gamma gamma=") + gamma}), input.desc());
        EXPECT_EQ(
            disagreement(openClEngine().run(input, chain).output, referenceEngine().run(input, chain).output,
                         stepTolerance(chain.steps[0].computation, {input})),
            "")
            << gamma;
    }
}

TEST(Lut, LevelsAreInputValuesWhateverTheRange) {
    const Tensor input = row(F32, {-5, 100, std::nextafter(300.0F, 0.0F), 300, 900, 1e30});
    expectResult(input, "lut curve=threshold level=300", row(F32, {0, 0, 0, 1, 1, 1}));
    expectResult(input, "lut curve=levels black=100 white=900", row(F32, {0, 0, 0.25, 0.25, 1, 1}),
                 {0, 1e-6});
    expectResult(row(F32, {0.299995, 0.3, 0.300005}), "lut curve=threshold level=0.3", row(F32, {0, 1, 1}));
    expectResult(row(U16, {4095, 5000}), "lut curve=threshold domain=0,4095 level=4500",
                 row(U16, {0, 65535}));
}

TEST(Alpha, HiddenColoursStayHidden) {
    // Opaque red beside transparent green.
    const Tensor input = withAlpha(tensorOf(U8, "hwc", {1, 2, 4}, {200, 0, 0, 254, 0, 200, 0, 0}));
    const auto pixel = [](const std::vector<double>& values) {
        return withAlpha(tensorOf(U8, "hwc", {1, 1, 4}, values));
    };
    expectResult(input, "resize size=1", pixel({200, 0, 0, 127}));
    expectResult(input, "resize size=1 weigh_alpha=false", pixel({100, 100, 0, 127}));
    expectResult(input, "resize size=1 preset=opencv_linear", pixel({100, 100, 0, 127}));
    expectResult(input, "gaussian_blur sigma=10000 radius=1",
                 withAlpha(tensorOf(U8, "hwc", {1, 2, 4}, {200, 0, 0, 85, 200, 0, 0, 169})));
    expectResult(input, "gaussian_blur sigma=0", input);

    TensorDesc premultiplied = input.desc();
    premultiplied.alpha = Alpha::Premultiplied;
    EXPECT_EQ(
        runOn(openClEngine(), input.reinterpreted(premultiplied), pipelineOf({"resize size=1"})).values(),
        (std::vector<double>{100, 100, 0, 127}));
}

TEST(NoData, StaysFiniteWhereTheTrueResultIs) {
    const double lowest = limitsOf(F32).low;
    const auto flat = [](std::int64_t side, double value) {
        return tensorOf(F32, "hw", {side, side}, std::vector(side * side, value));
    };
    for (const char* step : {"gaussian_blur", "unsharp_mask", "filter preset=box", "filter preset=sharpen"}) {
        expectResult(flat(12, lowest), step, flat(12, lowest), {0, 1e-6});
    }
    expectResult(flat(12, lowest), "resize method=cubic size=7", flat(7, lowest), {0, 1e-6});
    expectResult(flat(12, lowest), "pool kind=average window=3 strides=3", flat(4, lowest), {0, 1e-6});
    expectResult(flat(12, lowest), "edges", flat(12, 0));
}

TEST(Pool, CeilKeepsTheLastWindowThatStartsInside) {
    const Tensor input = row(F32, {1, 2, 3, 4, 6});
    expectResult(input, "pool window=1,2 ceil=true", row(F32, {2, 4, 6}));
    // What lies past the padding never counts.
    expectResult(input, "pool kind=average window=1,4 strides=1,2 pads=0,1,0,1 count_padding=true ceil=true",
                 row(F32, {1.5, 3.75, 10.0 / 3}), {0, 1e-6});
    expectResult(input, "pool window=1,2 pads=0,1,0,1 ceil=true", row(F32, {1, 3, 6}));
    expectResult(input, "pool window=1,6 ceil=true", row(F32, {6}));
}

TEST(Lut, Curves) {
    const Tensor input = row(U8, {0, 51, 64, 128, 255});
    expectResult(input, "lut", input);
    expectResult(input, "lut curve=invert", row(U8, {255, 204, 191, 127, 0}));
    expectResult(input, "lut curve=gamma gamma=2", row(U8, {0, 10, 16, 64, 255}));
    expectResult(input, "lut curve=brightness_contrast brightness=0.1 contrast=2",
                 row(U8, {0, 0, 26, 154, 255}));
    expectResult(input, "lut curve=levels black=51 white=102", row(U8, {0, 0, 65, 255, 255}));
    expectResult(input, "lut curve=threshold level=64", row(U8, {0, 0, 255, 255, 255}));
    expectResult(input, "lut curve=posterize bands=4", row(U8, {0, 0, 85, 170, 255}));
    // The slopes at the three points are 2.2, 0.64 and 0; a cubic's middle is the mean plus width·(s0 -
    // s1)/8.
    expectResult(row(F32, {0.25, 0.5, 0.75}), "lut curve=points points=[[0,0],[0.5,0.8],[1,1]]",
                 row(F32, {0.4975, 0.8, 0.94}), {1e-6});
    expectResult(row(U8, {0, 255}), "lut curve=colormap",
                 tensorOf(U8, "hwc", {1, 2, 3}, {68, 1, 84, 253, 231, 37}));
}

TEST(Lut, TablesKeepValuesOutsideUnlessAsked) {
    const Tensor input = row(S16, {-3, -2, 0, 1, 2});
    expectResult(input, "lut table=10,20,30,40", row(S16, {-3, 10, 30, 40, 2}));
    expectResult(input, "lut table=10,20,30,40 outside=clamp", row(S16, {10, 10, 30, 40, 40}));
    expectResult(input, "lut table=10,20,30,40 outside=fill fill=7 offset=0", row(S16, {7, 7, 10, 20, 30}));
    expectResult(row(U16, {0, 4095, 5000}), "lut domain=0,4095 outside=keep", row(U16, {0, 65535, 5000}));
    expectResult(row(F32, {-1, 0.25, 1, 9, NAN}), "lut table=0,10,30", row(F32, {-1, 5, 30, 9, NAN}));
}

TEST(Lut, ColumnsAlphaAndFractions) {
    expectResult(row(U8, {1, 0}), "lut table=[[1,2],[3,4.5]]",
                 tensorOf(F32, "hwc", {1, 2, 2}, {3, 4.5, 1, 2}));
    const Tensor grayAlpha = withAlpha(tensorOf(U8, "hwc", {1, 1, 2}, {55, 128}));
    expectResult(grayAlpha, "lut curve=invert", withAlpha(tensorOf(U8, "hwc", {1, 1, 2}, {200, 128})));
    expectResult(grayAlpha, "lut to=u16", withAlpha(tensorOf(U16, "hwc", {1, 1, 2}, {55 * 257, 128 * 257})));
}

TEST(DepthConvert, WorkedValues) {
    expectResult(row(U16, {0, 255, 256, 32768, 65535}), "depth_convert to=u8 rescale=true",
                 row(U8, {0, 1, 1, 128, 255}));
    expectResult(row(U8, {0, 1, 255}), "depth_convert to=u32 rescale=true",
                 row(U32, {0, 16843009, 4294967295}));
    expectResult(row(U8, {1, 127, 128}), "depth_convert to=s16 shift=8", row(S16, {256, 32512, 32767}));
    expectResult(row(U8, {1, 127, 128}), "depth_convert to=s16 shift=8 policy=wrap",
                 row(S16, {256, 32512, -32768}));
    expectResult(row(S16, {-5, 5, 1000}), "depth_convert to=s8 shift=1", row(S8, {-3, 2, 127}));
    const Tensor floats = row(F32, {-1.25, 1.25, 1.75, 200, NAN, INFINITY});
    expectResult(floats, "depth_convert to=s8 fraction_bits=1", row(S8, {-2, 2, 4, 127, 0, 127}));
    expectResult(floats, "depth_convert to=s8 fraction_bits=1 rounding=nearest_away policy=wrap",
                 row(S8, {-3, 3, 4, -112, 0, 0}));
    expectResult(row(U16, {65519, 65520}), "depth_convert to=f16", row(F16, {65504, INFINITY}));
}

TEST(DepthConvert, RescalingBytesGivesTheQuotient) {
    std::vector<double> bytes;
    std::vector<double> quotients;
    for (int value = 0; value < 256; ++value) {
        bytes.push_back(value);
        quotients.push_back(static_cast<float>(value) / 255.0F);
    }
    expectResult(row(U8, bytes), "depth_convert rescale=true", row(F32, quotients));
}

TEST(Normalize, WorkedValues) {
    expectResult(row(U8, {0, 1, 128, 255}), "normalize preset=unit",
                 row(F16, {halfToFloat(0), halfToFloat(0x1C04), halfToFloat(0x3804), halfToFloat(0x3C00)}));
    expectResult(
        withAlpha(tensorOf(U8, "hwc", {1, 1, 4}, {255, 0, 255, 51})), "normalize preset=imagenet to=f32",
        withAlpha(tensorOf(F32, "hwc", {1, 1, 4}, {0.515 / 0.229, -0.456 / 0.224, 0.594 / 0.225, 0.2})),
        {3e-7});
    // 2047 · 3 = 6141 lies between the halves 6140 and 6144; rounding it first loses the 1 that tips 6142.5
    // up.
    const std::string start = "normalize scale=3 bias=1.5 arithmetic=";
    expectResult(row(U16, {2047}), start + "f16", row(F16, {6140}));
    expectResult(row(U16, {2047}), start + "f16_fused", row(F16, {6144}));
}

TEST(SpaceToBatch, PadRules) {
    const Tensor input = row(U8, {1, 2, 3});
    expectResult(input, "space_to_batch block=1,2 fill=9", tensorOf(U8, "nhw", {2, 1, 2}, {1, 3, 2, 9}));
    expectResult(input, "space_to_batch block=1,2 pads=0,1,0,0",
                 tensorOf(U8, "nhw", {2, 1, 2}, {0, 2, 1, 3}));
    expectResult(input, "space_to_batch block=1,2 pads=0,1,0,0 pad_rule=output",
                 tensorOf(U8, "nhw", {2, 1, 3}, {0, 1, 3, 0, 2, 0}));
}

TEST(Conv2d, HalfSumsRoundAfterEachTap) {
    const Tensor input = tensorOf(F16, "yxfb", {1, 3, 1, 2}, {2048, 1, 1, 1, 1, 2048});
    const std::string step = "conv2d weights=[[[[1]],[[1]],[[1]]]] weights_layout=yxio pads=valid";
    expectResult(input, step, tensorOf(F16, "yxfb", {1, 1, 1, 2}, {2050, 2050}));
    expectResult(input, step + " accumulate=f16", tensorOf(F16, "yxfb", {1, 1, 1, 2}, {2048, 2050}));
}

TEST(Conv2d, GroupsDilationAndActivations) {
    expectResult(tensorOf(U8, "chw", {2, 1, 3}, {1, 2, 3, 4, 5, 6}),
                 "conv2d weights=[[[[1,10]]],[[[1,-1]]]] groups=2 dilations=2 pads=0 bias=100,0",
                 tensorOf(F32, "chw", {2, 1, 1}, {131, -2}));
    const auto expectActivation = [](const std::string& activation, double below, double above) {
        expectResult(row(F32, {-1, 2}), "conv2d weights=[[[[1]]]] activation=" + activation,
                     tensorOf(F32, "hwc", {1, 2, 1}, {below, above}), {1e-6});
    };
    expectActivation("relu", 0, 2);
    expectActivation("leaky_relu", -0.01, 2);
    expectActivation("elu", -0.6321206, 2);
    expectActivation("sigmoid", 0.2689414, 0.8807971);
    expectActivation("tanh", -0.7615942, 0.9640276);
    expectActivation("clamp limits=-0.5,1", -0.5, 1);
}

TEST(Filter, FlipDivisorOffsetAndAlpha) {
    const Tensor impulse = row(U8, {0, 10, 0});
    expectResult(impulse, "filter kernel=1,2,3 border=constant", row(U8, {30, 20, 10}));
    expectResult(impulse, "filter kernel=1,2,3 border=constant flip=true divisor=2 offset=1",
                 row(U8, {6, 11, 16}));
    expectResult(withAlpha(tensorOf(U8, "hwc", {1, 1, 2}, {10, 77})), "filter kernel=2",
                 withAlpha(tensorOf(U8, "hwc", {1, 1, 2}, {20, 77})));
}

cv::Mat matrixOf(const Tensor& tensor) {
    return cv::Mat(tensor.values(), true)
        .reshape(static_cast<int>(tensor.desc().size.c), static_cast<int>(tensor.desc().size.h));
}

Tensor tensorLike(const Tensor& model, const cv::Mat& matrix) {
    return Tensor::fromValues(model.desc(), std::vector<double>(matrix.clone().reshape(1, 1)));
}

TEST(Filter, AgreesWithOpenCvAtEveryBorder) {
    std::mt19937 random(1);
    // The kernel is taller than the image, and of even width.
    const Tensor input = randomValues(descOf(F32, "hwc", {3, 20, 3}), random);
    const Tensor kernel = randomValues(descOf(F32, "hw", {9, 4}), random);
    std::vector<std::string> rows;
    rows.reserve(9);
    for (std::int64_t y = 0; y < 9; ++y) {
        rows.push_back(
            fmt::format("[{}]", fmt::join(kernel.cropped({{0, 0, y, 0}, {1, 1, 1, 4}}).values(), ",")));
    }
    for (const auto& [name, border] :
         std::map<std::string, int>{{"reflect101", cv::BORDER_REFLECT_101},
                                    {"reflect", cv::BORDER_REFLECT},
                                    {"replicate", cv::BORDER_REPLICATE},
                                    {"wrap", cv::BORDER_WRAP},
                                    {"constant fill=1.5", cv::BORDER_CONSTANT}}) {
        cv::Mat padded;
        cv::Mat filtered;
        cv::copyMakeBorder(matrixOf(input), padded, 4, 4, 2, 1, border, cv::Scalar::all(1.5));
        cv::filter2D(padded, filtered, -1, matrixOf(kernel));
        expectResult(input, fmt::format("filter kernel=[{}] border={}", fmt::join(rows, ","), name),
                     tensorLike(input, filtered(cv::Rect(2, 4, 20, 3))), {1e-5});
    }
}

TEST(GaussianBlur, AgreesWithOpenCv) {
    std::mt19937 random(1);
    const Tensor input = randomValues(descOf(F32, "hwc", {17, 20, 3}), random);
    cv::Mat blurred;
    cv::GaussianBlur(matrixOf(input), blurred, {11, 11}, 1.6);
    expectResult(input, "gaussian_blur sigma=1.6", tensorLike(input, blurred), {1e-6});
    expectResult(input, "gaussian_blur sigma=0", input);
}

TEST(Operations, RefusalsNameTheCause) {
    const TensorDesc rgb = descOf(U8, "hwc", {5, 7, 3});
    expectRefusal(rgb.withType(S32), "lut", "depth_convert");
    expectRefusal(rgb, "lut table=[[1,2],[3,4]]", "2 columns but the input has 3 channels");
    expectRefusal(rgb, "lut curve=levels black=9 white=9", "above black");
    expectRefusal(rgb, "lut table=absent.csv", "absent.csv");
    expectRefusal(rgb, "depth_convert shift=1", "between integer types");
    expectRefusal(rgb, "depth_convert to=u16 shift=1 rescale=true", "exclude one another");
    expectRefusal(rgb, "normalize mean=1,2", "mean has 2 values but the input has 3 channels");
    expectRefusal(rgb, "normalize std=0", "std");
    expectRefusal(rgb, "normalize mean=nan", "finite");
    expectRefusal(rgb, "space_to_batch block=0", "block must be from 1");
    expectRefusal(rgb, "space_to_batch pad_to_fit=false", "does not divide");
    expectRefusal(rgb, "space_to_batch block=8192 pads=32768 pad_rule=output", "the limit is");
    expectRefusal(rgb, "batch_to_space", "multiple of 4");
    expectRefusal(rgb, "batch_to_space block=1 crops=3", "leave nothing");
    expectRefusal(rgb, "conv2d strides=0", "strides");
    expectRefusal(rgb, "conv2d weights=[[[[1]]]]", "take 1 input channels, but the input has 3");
    expectRefusal(rgb, "conv2d dilations=9 pads=valid", "add pads");
    expectRefusal(rgb, "conv2d accumulate=f16", "needs f16 input");
    expectRefusal(rgb, "filter divisor=0", "divisor");
    expectRefusal(rgb, "filter kernel=[[1,2],[3]]", "differ in length");
    expectRefusal(rgb, "gaussian_blur sigma=700", "the limit is 2048");
    for (const char* step :
         {"crop size=1,8", "resize size=1,8 method=nearest", "resize size=1,8", "orient"}) {
        expectRefusal(descOf(U8, "hw", {1, std::int64_t{3} << 30}), step,
                      "more than 1073741824 rows, columns");
    }
}

TEST(PublicVectors, PassOnOpenClAndOnTheReference) {
    if (!std::filesystem::exists(dataDir() / "vectors")) {
        GTEST_SKIP() << "there are no public vectors in " << dataDir();
    }
    int passed = 0;
    for (const auto& entry : std::filesystem::directory_iterator(dataDir() / "vectors")) {
        if (!entry.is_directory()) {
            continue;
        }
        const Pipeline pipeline = loadPipeline(entry.path() / "pipeline.json").pipeline;
        const Tensor input = loadTensor({entry.path() / "input.npy"}, pipeline.input).tensor;
        for (Engine* engine : {&referenceEngine(), &openClEngine()}) {
            const Tensor actual = runOn(*engine, input, pipeline);
            const Tensor expected =
                loadTensor({entry.path() / "expected.npy"}, {actual.desc().layout}).tensor;
            EXPECT_EQ(disagreement(actual, expected,
                                   isFloat(expected.desc().dtype) ? Tolerance{1e-5, 1e-5} : Tolerance{}),
                      "")
                << entry.path();
        }
        ++passed;
    }
    EXPECT_GE(passed, 69);
}

}  // namespace
}  // namespace tl::test
