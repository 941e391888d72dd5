#include <gtest/gtest.h>

#include "core/base/parallel.h"
#include "core/io/input/input.h"
#include "core/ops/tile.h"
#include "core/tensor/element.h"
#include "tests/core/devices_under_test.h"
#include "tests/support/tensors.h"

namespace tl::test {
namespace {

/// A little over 2^31 elements, in no pattern that a wrapped index would repeat.
Tensor hugePicture() {
    const TensorDesc desc = descOf(DType::U8, "hwc", {26'800, 26'810, 3});
    Bytes bytes(desc.byteCount());
    const std::int64_t row = desc.strides().h;
    parallelFor(desc.size.h, [&](std::int64_t y) {
        for (std::int64_t i = y * row; i < (y + 1) * row; ++i) {
            bytes.data()[i] =
                static_cast<std::byte>(static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15 >> 56U);
        }
    });
    return {desc, std::move(bytes)};
}

TEST(HugeTensor, EachKindOfKernelReachesEveryElement) {
    const Tensor input = hugePicture();
    ASSERT_GT(input.desc().elementCount(), std::int64_t{1} << 31);
    const TileReader reader(input);
    std::mt19937_64 random(1);
    for (const char* step : {"lut curve=invert", "orient rotate=180", "transpose", "space_to_batch", "color",
                             "pool", "resize preset=opencv_linear size=9000,9000", "median",
                             "filter preset=emboss", "gaussian_blur sigma=0.7"}) {
        const Chain chain = chainOf(pipelineOf({step}), input.desc());
        const Tensor output = openClEngine().run(input, chain).output;
        const Computation& computation = *chain.steps[0].computation;
        const auto count = static_cast<std::uint64_t>(output.desc().elementCount());
        for (std::uint64_t probe = 0; probe < 4000; ++probe) {
            // Half of them among the last, which are the ones past 2^31.
            const auto index =
                static_cast<std::int64_t>(count - 1 - random() % (probe % 2 == 0 ? count : 1'000'000));
            const double expected =
                roundTo(DType::U8, computation.reference(reader, output.desc().positionOf(index)));
            ASSERT_NEAR(output.at(index), expected, computation.relativeError() ? 1 : 0)
                << step << " at " << index;
        }
    }
}

TEST(HugeTensor, IsCountedWhole) {
    const Tensor input = hugePicture();
    Device& device = openClEngine().device();
    const Result result = openClEngine().evaluate(KeyedTensor(input), chainOf({}, input.desc())).front();
    EXPECT_EQ(device.summarize(*result.tensor, input.desc().whole()).total().count,
              input.desc().elementCount());
    const Region corner{{0, 0, 26'799, 26'809}, {1, 3, 1, 1}};
    EXPECT_EQ(device.read(*result.tensor, corner).tensor.values(), input.cropped(corner).values());
}

}  // namespace

}  // namespace tl::test
