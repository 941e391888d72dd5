// How a LinearFilter of bytes runs on integer tensor cores. filter_tensor.cl explains the terms.
#include <cmath>

#include "core/ops/common/regions.h"
#include "core/ops/filters/filter_pass.h"
#include "core/ops/filters/fixed_point_weights.h"
#include "core/ops/neural/warpgroups.h"

namespace tl {
namespace {

// An item is a work-item's bytes of a row, and its rows. The stages are the rows that it reads ahead.
constexpr std::string_view kTensorFilter = "tensor";
constexpr int kStripBytes = 256;
constexpr int kSegmentBytes = 16;
constexpr int kPieceBytes = 32;
/// Memory is slow to take a part of one of these.
constexpr int kSectorBytes = 32;

/// The bytes of a row that a segment's results need.
struct SegmentWindow {
    std::int64_t step;
    std::int64_t halo;
    std::int64_t reach = roundUp(halo, 4);
    std::int64_t pieces = divideUp(reach + kSegmentBytes + halo, kPieceBytes);

    SegmentWindow(const FilterKernel& kernel, std::int64_t pixelStep)
        : step(pixelStep), halo(kernel.width / 2 * step) {}

    /// The part of a row that strips can do, with a word to spare for rows that start within one.
    std::array<std::int32_t, 2> innerOf(std::int64_t rowLength) const {
        const std::int64_t overhang = pieces * kPieceBytes - reach - kSegmentBytes + 4;
        return {static_cast<std::int32_t>(roundUp(reach, kSectorBytes)),
                static_cast<std::int32_t>((rowLength - overhang) / 4 * 4)};
    }
};

/// For each row and piece, a matrix in blocks of eight columns by 16 bytes, as plain_matrix_at describes it.
std::vector<std::int8_t> toeplitzMatrices(const FixedPointWeights& fixed, int width,
                                          const SegmentWindow& window) {
    constexpr std::int64_t kDigits = std::tuple_size_v<FixedPointWeights::Digits>;
    constexpr std::int64_t kMatrixBytes = kDigits * kSegmentBytes * kPieceBytes;
    std::vector<std::int8_t> bytes(std::ssize(fixed.weights) / width * window.pieces * kMatrixBytes);
    for (std::int64_t tap = 0; tap < std::ssize(fixed.weights); ++tap) {
        for (std::int64_t result = 0; result < kSegmentBytes; ++result) {
            const std::int64_t place = window.reach + result - window.halo + tap % width * window.step;
            const std::int64_t matrix = tap / width * window.pieces + place / kPieceBytes;
            for (std::int64_t digit = 0; digit < kDigits; ++digit) {
                // A work-item has two neighbouring columns of every eight.
                const std::int64_t column =
                    digit * kSegmentBytes + result / 2 % 2 * 8 + result / 4 * 2 + result % 2;
                const std::int64_t block = column / 8 * 2 + place / 16 % 2;
                bytes[matrix * kMatrixBytes + (block * 8 + column % 8) * 16 + place % 16] =
                    fixed.weights[tap][digit];
            }
        }
    }
    return bytes;
}

}  // namespace

std::optional<Schedule> tensorFilterSchedule(const LinearFilter& filter, const DeviceTraits& device) {
    constexpr int kLargestSide = 9;
    const FilterSettings& settings = filter.settings();
    const TensorDesc& input = filter.input();
    if (!device.hasWgmma || input.dtype != DType::U8 || filter.output().dtype != DType::U8 ||
        !hasPlanesOfRows(input) || input.strides().w > 4 ||
        std::max(settings.kernel.height, settings.kernel.width) > kLargestSide || settings.hasSlidingSize ||
        settings.centerWeight != 0) {
        return std::nullopt;
    }
    const auto fixed = FixedPointWeights::of(settings.kernel);
    const auto [first, end] = SegmentWindow(settings.kernel, input.strides().w).innerOf(input.strides().h);
    const bool fillsWithByte = settings.border != Border::Constant ||
                               settings.fill == std::clamp(std::round(settings.fill), 0.0, 255.0);
    if (!fixed || !std::isnormal(static_cast<float>(fixed->unit / settings.divisor)) ||
        end - first < kStripBytes || !fillsWithByte) {
        return std::nullopt;
    }
    // The rows in flight take what registers the window leaves.
    const int ahead = settings.kernel.height > 5 ? 1 : 2;
    // Longer strips reread fewer rows and weights, but a small image needs short ones to fill the device.
    const std::int64_t rows = input.elementCount() / 8 / (std::int64_t{1024} * device.computeUnits);
    return Schedule{
        kTensorFilter, {128, 1}, {8, static_cast<int>(std::clamp<std::int64_t>(rows, 8, 48))}, ahead};
}

bool isTensorFilter(const Schedule& schedule) {
    return schedule.variant == kTensorFilter;
}

std::vector<Launch> tensorFilterLaunches(FilterPass pass, const FilterKernel& kernel, Schedule schedule) {
    // The kernel's loop takes this many rows at once.
    schedule.item[1] = static_cast<int>(roundUp(schedule.item[1], kernel.height + schedule.inFlight));
    const FixedPointWeights fixed = FixedPointWeights::of(kernel).value();
    pass.filter.scale = static_cast<float>(pass.filter.scale * fixed.unit);
    const FilterPlanes planes = pass.planes(schedule.item[1]);
    const SegmentWindow window(kernel, planes.step);
    const std::array<std::int32_t, 2> inner = window.innerOf(planes.rowLength);
    ProgramSource source = pass.vectorSource(4);
    includeWarpgroups(source.include("neural/tensor_cores.cl"), 64);
    source.define("GROUP", schedule.group[0])
        .define("HEIGHT", kernel.height)
        .define("WIDTH", kernel.width)
        .define("REACH", window.reach)
        .define("PIECES", window.pieces)
        .define("AHEAD", schedule.inFlight)
        .include("filters/filter_tensor.cl");
    Launch walk{
        source.text(),
        "filter_tensor",
        {KernelArgument::input(), KernelArgument::output(),
         pass.rowTable(kernel.height + 2 * schedule.inFlight),
         KernelArgument::constants(toeplitzMatrices(fixed, kernel.width, window)),
         KernelArgument::value(pass.filter), KernelArgument::value(planes), KernelArgument::value(inner)},
        pass.stripItems(schedule),
        schedule.group};

    std::vector<std::int32_t> halves;
    for (const FixedPointWeights::Digits& digits : fixed.weights) {
        halves.insert(halves.end(), {256 * digits[3] + digits[2], 256 * digits[1] + digits[0]});
    }
    Launch margins = pass.marginsOf(walk, "filter_tensor_margins", inner);
    margins.arguments[3] = KernelArgument::constants(halves);
    return {std::move(walk), std::move(margins)};
}

}  // namespace tl
