#include "core/ops/geometry/resize_strips.h"

#include <algorithm>

namespace tl {
namespace {

/// The rows of a strip, and the bytes that are transposed at once.
constexpr int kStripSide = 16;
/// With that many columns, a strip fills the first-level cache.
constexpr int kMostStripColumns = 2048;

/// For each run of output pixels, the first byte of a row that it reads, and the end.
std::vector<std::int32_t> spansOfRuns(const TensorDesc& input, const AxisTaps& across, int run) {
    const auto step = static_cast<std::int32_t>(input.strides().w);
    const auto lastStart = static_cast<std::int32_t>(input.strides().h) - kStripSide;
    std::vector<std::int32_t> spans;
    for (std::span taps(across.taps); !taps.empty();) {
        const std::span own = taps.first(std::min(taps.size(), static_cast<std::size_t>(run) * across.count));
        const auto [first, last] = std::ranges::minmax(own, {}, &Tap::index);
        spans.insert(spans.end(), {std::min(first.index * step, lastStart), (last.index + 1) * step});
        taps = taps.subspan(own.size());
    }
    return spans;
}

/// The longest run whose columns fit, or 0.
int longestRun(const TensorDesc& input, const AxisTaps& across) {
    for (int run = 256; run >= kStripSide; run /= 2) {
        const std::vector<std::int32_t> spans = spansOfRuns(input, across, run);
        std::int32_t longest = 0;
        for (std::size_t i = 0; i < spans.size(); i += 2) {
            longest = std::max(longest, spans[i + 1] - spans[i]);
        }
        if (longest <= kMostStripColumns) {
            return run;
        }
    }
    return 0;
}

}  // namespace

bool suitsStrips(const TensorDesc& input, const AxisTaps& across) {
    const Dims strides = input.strides();
    return strides.w <= 4 && strides.h == strides.w * input.size.w && strides.h >= kStripSide &&
           strides.h < kLargestNarrowIndex && input.elementCount() / strides.h < kLargestNarrowIndex &&
           longestRun(input, across) > 0;
}

Launch stripLaunch(const TensorDesc& input, const AxisTaps& across, KernelArgument table) {
    const int run = longestRun(input, across);
    const std::int64_t length = input.strides().h;
    const std::int64_t rows = input.elementCount() / length;
    const std::int64_t width = std::ssize(across.taps) / across.count;
    ProgramSource source(std::max(input.elementCount(), rows * width * input.strides().w));
    source.define("ARITHMETIC", "PILLOW")
        .define("STEP", input.strides().w)
        .define("SPAN", kMostStripColumns)
        .include("geometry/resize_common.cl")
        .include("geometry/resize_strips.cl");
    return {source.text(),
            "resize_strips",
            {KernelArgument::input(), KernelArgument::output(), std::move(table),
             KernelArgument::constants(spansOfRuns(input, across, run)), KernelArgument::count(across.count),
             KernelArgument::count(length), KernelArgument::count(width), KernelArgument::count(rows),
             KernelArgument::count(run)},
            {divideUp(width, run), divideUp(rows, kStripSide), 1}};
}

}  // namespace tl
