// A tolerance must catch every spoiled result, and blame no honest one.
#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/pipeline/step_text.h"
#include "core/tensor/element.h"
#include "tests/core/devices_under_test.h"
#include "tests/core/random_steps.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

template <class Change>
Tensor changed(const Tensor& tensor, Change change) {
    std::vector<double> values = tensor.values();
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        values[i] = change(values[i], tensor.desc().positionOf(i));
    }
    return Tensor::fromValues(tensor.desc(), values);
}

Tensor scaled(const Tensor& tensor, double factor) {
    return changed(tensor, [=](double value, const Dims& /*at*/) { return value * factor; });
}

bool isCaught(const Tensor& spoiled, const Tensor& right, const Tolerance& tolerance) {
    return difference(spoiled, right, tolerance).verdict() == Verdict::Different;
}

/// Whether a value is far enough from 0 for its type to show it spoiled: past a few levels or subnormal
/// steps.
bool isSpoilable(double value, DType type) {
    const double step = type == DType::F16 ? 0x1p-24 : 0x1p-149;
    return std::isfinite(value) && std::abs(value) > 16 * (isFloat(type) ? step : 1);
}

void expectSpoilsCaught(const Tensor& right, const Tolerance& tolerance, bool isFinerThanHalf,
                        std::mt19937& random) {
    const TensorDesc& desc = right.desc();
    std::vector<Dims> places;
    bool showsHalf = false;
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        if (const double value = right.at(i); isSpoilable(value, desc.dtype)) {
            places.push_back(desc.positionOf(i));
            showsHalf = showsHalf || std::abs(roundToHalf(value) / value - 1) > 0x1p-12;
        }
    }
    if (places.empty()) {
        return;
    }
    const Dims place = places[random() % places.size()];
    const auto expectCaught = [&](const char* spoil, auto change) {
        EXPECT_TRUE(isCaught(changed(right, change), right, tolerance))
            << spoil
            << fmt::format(" at c={} y={} x={}, which is {}", place.c, place.h, place.w, right.at(place));
    };
    expectCaught("one element",
                 [&](double value, const Dims& at) { return at == place ? 0.75 * value : value; });
    expectCaught("one row", [&](double value, const Dims& at) { return at.h == place.h ? 0 : value; });
    expectCaught("a sign", [&](double value, const Dims& at) { return at == place ? -value : value; });
    if (desc.dtype == DType::F32 && showsHalf && isFinerThanHalf) {
        expectCaught("a rounding to half",
                     [](double value, const Dims& /*at*/) { return roundToHalf(value); });
    }
}

/// The low bits of a large product in f32 are all rounding error, so no answer is wrong there.
bool keepsOnlyLowBits(const Step& step) {
    return step.values().contains("rescale") && step.values().contains("policy");
}

/// Between its two flat ends, a sigmoid of large terms is that of their f32 rounding errors, which are far
/// coarser than half.
bool squashesLargeTerms(const Step& step, double scale) {
    const std::string text = formatStep(step);
    return scale > 100 &&
           (text.find("=sigmoid") != std::string::npos || text.find("=tanh") != std::string::npos);
}

Tensor valuesAt(double scale, bool hasOutlier, const TensorDesc& desc, std::mt19937& random) {
    const double outlier = desc.dtype == DType::F16 ? 6e4 : 1e12 * scale;
    return changed(randomValues(desc, random), [&](double value, const Dims& at) {
        if (desc.hasAlpha() && at.c == desc.size.c - 1) {
            return 0.5 + value / 4;
        }
        return hasOutlier && at == Dims{.h = 3, .w = 5} ? outlier : value * scale;
    });
}

class VerdictConformance : public testing::TestWithParam<const Operation*> {};

TEST_P(VerdictConformance, EverySpoilIsCaughtAndNoHonestResultBlamed) {
    if (isSimulated()) {
        GTEST_SKIP() << "the simulator checks addresses, which these values do not change";
    }
    std::mt19937 random = seeded();
    for (const Case& each : floatCases(*GetParam(), random)) {
        const TensorDesc desc = each.input(Layout::parse("nhwc"), 24, 24).value();
        const Chain chain = chainOf({.steps = {each.step}}, desc);
        const bool isHalf = desc.dtype == DType::F16;
        for (const double scale :
             isHalf ? std::vector{1e-5, 1.0, 100.0} : std::vector{1e-20, 1e-6, 1.0, 1e6, 1e20}) {
            for (const bool hasOutlier : {false, true}) {
                SCOPED_TRACE(fmt::format("{} on {} at {}{}", formatStep(each.step).substr(0, 600),
                                         desc.text(), scale, hasOutlier ? " with an outlier" : ""));
                const Tensor input = valuesAt(scale, hasOutlier, desc, random);
                const std::vector inputs(chain.steps[0].inputs.size(), input);
                const Tensor right = referenceEngine().run(input, chain).output;
                const Tensor honest = openClEngine().run(input, chain).output;
                EXPECT_EQ(disagreement(honest, right, stepTolerance(chain.steps[0].computation, inputs)), "");
                // Between two devices the bounds are twice as wide, and must still catch everything.
                if (!keepsOnlyLowBits(each.step) || (scale <= 1 && !hasOutlier)) {
                    expectSpoilsCaught(honest, stepTolerance(chain.steps[0].computation, inputs, 2),
                                       !squashesLargeTerms(each.step, scale), random);
                }
            }
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Each, VerdictConformance, testing::ValuesIn(builtInOperations()),
                         [](const auto& each) { return std::string(each.param->name); });

/// Keeps the leading 11 bits of each value, as TF32 and half do.
Tensor withTenBitFractions(const Tensor& tensor) {
    return changed(tensor, [](double value, const Dims& /*at*/) {
        int exponent = 0;
        const double fraction = std::frexp(value, &exponent);
        return std::ldexp(roundToHalf(fraction), exponent);
    });
}

Chain layerOf(const Tensor& weights, const TensorDesc& input) {
    Step step = parseStep("conv2d");
    step.set("weights", Asset::of({weights.desc().shape(), weights.values()}));
    return chainOf({.steps = {step}}, input);
}

TEST(DeepLayerConformance, HalfAndTf32AreCaught) {
    if (isSimulated()) {
        GTEST_SKIP() << "the layer is too large for the simulator";
    }
    std::mt19937 random = seeded();
    for (const std::int64_t channels : {256, 1024}) {
        for (const double offset : {0.0, 2.0}) {
            SCOPED_TRACE(fmt::format("{} channels, offset by {}", channels, offset));
            const Tensor input =
                changed(randomValues(descOf(DType::F32, "nhwc", {1, 9, 9, channels}), random),
                        [=](double value, const Dims& /*at*/) { return value + offset; });
            const Tensor weights =
                scaled(randomValues(descOf(DType::F32, "nchw", {16, channels, 3, 3}), random), 0.05);
            const Chain chain = layerOf(weights, input.desc());
            const Tensor right = referenceEngine().run(input, chain).output;
            EXPECT_EQ(disagreement(openClEngine().run(input, chain).output, right,
                                   stepTolerance(chain.steps[0].computation, {input})),
                      "");

            const Tolerance tolerance = stepTolerance(chain.steps[0].computation, {input}, 2);
            const Tensor inTf32 =
                referenceEngine()
                    .run(withTenBitFractions(input), layerOf(withTenBitFractions(weights), input.desc()))
                    .output;
            EXPECT_TRUE(isCaught(withTenBitFractions(right), right, tolerance));
            EXPECT_TRUE(isCaught(inTf32, right, tolerance));
        }
    }
}

TEST(FlatPictureConformance, AlikeRoundingErrorsAreNotBlamed) {
    if (isSimulated()) {
        GTEST_SKIP() << "the windows are too large for the simulator";
    }
    const TensorDesc desc = descOf(DType::F32, "hw", {130, 130});
    Step disc = parseStep("filter");
    NumberArray weights{{41, 41}, std::vector(std::size_t{41} * 41, 0.001)};
    weights.values.front() = 0;
    disc.set("kernel", Asset::of(weights));
    for (const Step& step :
         {disc, parseStep("pool kind=average window=130"), parseStep("pool kind=average window=11"),
          parseStep("resize method=area size=1"), parseStep("gaussian_blur sigma=9")}) {
        const Chain chain = chainOf({.steps = {step}}, desc);
        for (const double level : {0.1, 0.7, 1.0 / 3}) {
            const Tensor input = Tensor::fromValues(desc, std::vector(desc.elementCount(), level));
            EXPECT_EQ(disagreement(openClEngine().run(input, chain).output,
                                   referenceEngine().run(input, chain).output,
                                   stepTolerance(chain.steps[0].computation, {input})),
                      "")
                << step.operation().name << " of " << level;
        }
    }
}

TEST(FileTolerance, ScalingBothSidesChangesNoVerdict) {
    std::mt19937 random = seeded();
    const Tensor values = randomValues(descOf(DType::F32, "hwc", {40, 50, 3}), random);
    const Tensor noise = randomValues(values.desc(), random);
    const auto withNoise = [&](double size) {
        return changed(values, [&](double value, const Dims& at) { return value + size * noise.at(at); });
    };
    for (const double scale : {0x1p-100, 0x1p-20, 1.0, 0x1p100}) {
        const Tensor file = scaled(values, scale);
        const auto verdictOn = [&](const Tensor& result) {
            return difference(scaled(result, scale), file, fileTolerance(result, file)).verdict();
        };
        EXPECT_EQ(verdictOn(withNoise(1e-6)), Verdict::WithinTolerance) << scale;
        EXPECT_EQ(verdictOn(withNoise(1e-4)), Verdict::Different) << scale;
        EXPECT_EQ(verdictOn(scaled(values, -1)), Verdict::Different) << scale;
        EXPECT_EQ(verdictOn(scaled(values, 0)), Verdict::Different) << scale;
    }
}

TEST(FileTolerance, LargeValuesHideNoSmallPart) {
    std::mt19937 random = seeded();
    const Tensor values = randomValues(descOf(DType::F32, "hwc", {40, 50, 3}), random);
    const std::vector<std::function<bool(const Dims&)>> parts{
        [](const Dims& at) { return at.h == 7; }, [](const Dims& at) { return at.w == 7; },
        [](const Dims& at) { return at.c == 1; }, [](const Dims& at) { return at != Dims{}; }};
    for (const auto& isInPart : parts) {
        const Tensor file = changed(
            values, [&](double value, const Dims& at) { return isInPart(at) ? 1e-9 * value : value; });
        const Tensor result =
            changed(file, [&](double value, const Dims& at) { return isInPart(at) ? -value : value; });
        const Difference found = difference(result, file, fileTolerance(result, file));
        EXPECT_EQ(found.beyondTolerance, found.mismatches);
    }
}

}  // namespace
}  // namespace tl::test
