#include "core/measure/self_test_cases.h"

#include <algorithm>
#include <random>

#include "core/pipeline/step_text.h"

namespace tl {
namespace {

/// One that reaches a kernel or a path which an operation's defaults do not.
struct FurtherCase {
    const char* step;
    DType type = DType::U8;
    const char* layout = "nhwc";
    std::int64_t channels = 3;
    /// Of random weights, as oihw.
    Shape weights;
};

const std::vector<FurtherCase>& furtherCases() {
    using enum DType;
    static const std::vector<FurtherCase> cases{
        {"lut curve=gamma gamma=0.7", F32},
        {"lut curve=colormap", F16, "nhwc", 1},
        {"lut curve=gamma gamma=2", U16},
        {"depth_convert to=u8 rescale=true", U16},
        {"depth_convert to=s16", F32},
        {"normalize preset=imagenet arithmetic=f16_fused"},
        {"conv2d activation=relu", F16, "nhwc", 64, {128, 64, 3, 3}},
        {"conv2d", F16, "nhwc", 24, {24, 24, 3, 3}},
        {"conv2d strides=2", F16, "nchw", 3, {32, 3, 7, 7}},
        {"conv2d", F16, "nhwc", 128, {64, 128, 1, 1}},
        {"conv2d", F16, "hwcn", 8, {16, 8, 3, 3}},
        {"conv2d groups=20", F32, "nhwc", 20, {20, 1, 3, 3}},
        {"conv2d groups=24 strides=2", F16, "nhwc", 24, {24, 1, 5, 5}},
        {"conv2d", F32, "hwcn", 8, {16, 8, 3, 3}},
        {"filter preset=box border=wrap", U16},
        {"filter preset=emboss"},
        {"gaussian_blur sigma=4"},
        {"resize size=50,23 method=cubic"},
        {"resize size=9,11 preset=pillow_bilinear"},
        {"resize size=7,9 method=area"},
        {"color conversion=rgb_to_hsv"},
        {"color conversion=nv12_to_rgb", U8, "nhwc", 1},
        {"lut3d "
         "file=[[[[0,0,0],[0.9,0.1,0]],[[0,0.8,0.2],[1,1,0]]],[[[0.1,0,1],[1,0.3,1]],[[0,1,0.7],[1,1,1]]]]"},
        {"depth_to_space", U8, "nhwc", 12},
        {"pool kind=average window=3 pads=1"},
        {"pool window=3 strides=2 pads=1", F16, "nhwc", 16},
        {"pool kind=average window=18,14", F16, "nhwc", 40},
        {"pool window=13 pads=6"},
        {"orient rotate=90"},
        {"median size=5"},
        {"median size=7"},
        {"median size=9", U16, "nchw", 1},
        {"gaussian_blur sigma=45", U8, "nhwc", 1},
        {"morphology kind=top_hat shape=disk radius=3"},
        {"warp angle=20 method=cubic"},
        {"warp matrix=[[1,0.1,2],[0.02,0.9,1],[0.001,0.002,1]] method=nearest border=reflect"},
        {"demosaic", U8, "nhwc", 1},
        {"demosaic method=malvar", U16, "nhwc", 1},
        {"color_adjust saturation=1.5"},
        {"color conversion=rgb_to_lab"},
        {"equalize tiles=2,3"},
        {"auto_threshold method=local_mean"},
        {"formula from=input,input expression=(a-b[0])/(b+k1)+x"},
        {"formula expression=a[2];sin(a[1]);a[0]**k1", F32},
        {"concat from=input,input"},
        {"slice axis=w start=3"},
        {"permute axes=n,c,h,w"},
        {"gather axis=w indices=5,0,-1,5"},
        {"matmul transpose_b=true", F16, "nchw"},
        {"matmul transpose_b=true", F16, "nhcw", 40},
        {"matmul transpose_a=true", F16, "nhwc", 40},
        {"softmax axis=h", F16},
        {"conv_transpose2d strides=3,2 groups=2", F16, "nhwc", 8, {8, 12, 4, 3}},
        {"reduce kind=sum axes=h,w"},
        {"reduce kind=std axes=h", F32},
        {"reduce kind=argmax axes=c", F16}};
    return cases;
}

/// Both sides are even and a multiple of three, for the steps that need that, and rows are no whole vectors.
TensorDesc pictureOf(DType type, const char* layout, std::int64_t channels) {
    return {type, Layout::parse(layout), {4, channels, 18, channels > 4 ? 14 : 150}};
}

}  // namespace

std::vector<SelfTestCase> selfTestCasesOf(const Operation& operation) {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): a report must be repeatable.
    std::mt19937 random(1);
    std::vector<SelfTestCase> cases;
    for (const TensorDesc& input : {pictureOf(DType::U8, "nhwc", 3), pictureOf(DType::F32, "nchw", 3)}) {
        cases.push_back({Step::suiting(operation, input), input});
    }
    for (const FurtherCase& each : furtherCases()) {
        Step step = parseStep(each.step);
        if (&step.operation() != &operation) {
            continue;
        }
        if (!each.weights.empty()) {
            NumberArray weights{each.weights, std::vector<double>(productOf(each.weights))};
            std::ranges::generate(weights.values, [&] { return std::normal_distribution(0.0, 0.1)(random); });
            step.set("weights", Asset::of(std::move(weights)));
        }
        cases.push_back({std::move(step), pictureOf(each.type, each.layout, each.channels)});
    }
    return cases;
}

}  // namespace tl
