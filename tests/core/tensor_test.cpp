#include <cmath>

#include <gtest/gtest.h>

#include "core/base/errors.h"
#include "core/compare/difference.h"
#include "core/tensor/element.h"
#include "core/tensor/summary.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

TEST(Half, EveryValueSurvivesAndEveryTieGoesToEven) {
    for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
        const double value = halfToFloat(bits);
        const double tie = (value + halfToFloat(bits + 1)) / 2;
        ASSERT_EQ(toHalf(value), bits);
        ASSERT_EQ(toHalf(-value), bits | 0x8000);
        ASSERT_EQ(toHalf(tie), bits + bits % 2);
        ASSERT_EQ(toHalf(std::nextafter(tie, 0)), bits);
        ASSERT_EQ(toHalf(std::nextafter(tie, INFINITY)), bits + 1);
    }
    EXPECT_EQ(halfToFloat(1), 0x1p-24);
    EXPECT_EQ(halfToFloat(0x7BFF), 65504);
    EXPECT_EQ(roundToHalf(65520), INFINITY);
    EXPECT_TRUE(std::isnan(roundToHalf(NAN)));
}

TEST(Element, IntegersRoundToEvenAndSaturate) {
    EXPECT_EQ(tensorOf(DType::S8, "hw", {1, 6}, {0.5, 1.5, -2.5, 300, -INFINITY, NAN}).values(),
              (std::vector<double>{0, 2, -2, 127, -128, 0}));
}

TEST(Element, TextIsTheShortestThatReadsBack) {
    EXPECT_EQ(formatElement(DType::F16, roundToHalf(0.1)), "0.1");
    EXPECT_EQ(formatElement(DType::F16, 65504), "65504");
    EXPECT_EQ(formatElement(DType::F32, 0.1F), "0.1");
    EXPECT_EQ(formatElement(DType::U32, 4294967295), "4294967295");
}

TEST(Layout, NamesAliasesAndAddedAxes) {
    EXPECT_EQ(Layout::parse("yxfb").name(), "hwcn");
    EXPECT_EQ(Layout::parse("wh").with(Axis::N).with(Axis::C).name(), "nwhc");
    for (const char* bad : {"hwx", "hhw", "ncnhw", "nchwn"}) {
        EXPECT_THROW(Layout::parse(bad), UserError) << bad;
    }
}

TEST(Tensor, ChangesLayoutAndCrops) {
    const Tensor tensor = tensorOf(DType::U16, "hwc", {2, 2, 2}, {1, 5, 2, 6, 3, 7, 4, 8});
    EXPECT_EQ(tensor.withLayout(Layout::parse("nchw")).values(),
              (std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8}));
    EXPECT_EQ(tensor.cropped({{0, 1, 0, 1}, {1, 1, 2, 1}}).values(), (std::vector<double>{6, 8}));
}

TEST(Tensor, HugeShapesAreRefusedWithoutOverflow) {
    EXPECT_THROW(descOf(DType::F32, "hw", {std::int64_t{1} << 62, 4}), UserError);
    EXPECT_THROW(descOf(DType::U8, "hw", {0, 4}), UserError);
}

TEST(Summary, CountsWhatIsNotFiniteApart) {
    const Tensor tensor = tensorOf(DType::F32, "hw", {2, 2}, {1, std::nan(""), 3, -HUGE_VAL});
    const Statistics values = summarize(tensor, tensor.desc().whole()).total();
    EXPECT_EQ(std::tuple(values.min, values.max, values.mean, values.deviation()), std::tuple(1, 3, 2, 1));
    EXPECT_EQ(std::tuple(values.count, values.nans, values.infinities), std::tuple(2, 1, 1));
}

TEST(Difference, NanEqualsOnlyNan) {
    const Tensor expected = tensorOf(DType::F32, "hw", {1, 4}, {NAN, 1, 2, 3});
    const Difference found =
        difference(tensorOf(DType::F32, "hw", {1, 4}, {NAN, 1.25, NAN, 3}), expected, {0.5});
    EXPECT_EQ(std::tuple(found.mismatches, found.beyondTolerance, found.worst.w), std::tuple(2, 1, 2));
    EXPECT_THROW(difference(tensorOf(DType::F32, "hw", {1, 1}, {0}), expected), UserError);
}

}  // namespace
}  // namespace tl::test
