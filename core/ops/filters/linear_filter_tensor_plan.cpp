// How a LinearFilter of bytes runs on integer tensor cores. filter_tensor.cl explains the terms.
#include <cmath>

#include "core/ops/common/regions.h"
#include "core/ops/filters/filter_pass.h"
#include "core/ops/filters/fixed_point_weights.h"
#include "core/ops/neural/warpgroups.h"

namespace tl {
namespace {

// An item is a work-item's bytes of a row, and its rows. The stages are the rounds that it reads ahead.
constexpr std::string_view kTensorFilter = "tensor";
constexpr int kSegmentsInStrip = 16;
constexpr int kResultsOfWindow = 16;
constexpr int kPieceBytes = 32;
/// Memory is slow to take a part of one of these.
constexpr int kSectorBytes = 32;

/// The bytes that a segment's results need.
struct SegmentWindow {
    std::int64_t segment;
    std::int64_t rowsInRound = kResultsOfWindow / segment;
    std::int64_t rows;
    std::int64_t step;
    std::int64_t halo;
    std::int64_t reach = roundUp(halo, 4);
    std::int64_t pieces = divideUp(reach + segment + halo, kPieceBytes);

    SegmentWindow(const FilterKernel& kernel, std::int64_t pixelStep, std::int64_t segmentBytes)
        : segment(segmentBytes),
          rows(kernel.height + rowsInRound - 1),
          step(pixelStep),
          halo(kernel.width / 2 * step) {}

    static SegmentWindow withFewestProducts(const FilterKernel& kernel, std::int64_t pixelStep) {
        const SegmentWindow wide(kernel, pixelStep, kResultsOfWindow);
        const SegmentWindow narrow(kernel, pixelStep, kResultsOfWindow / 2);
        return narrow.matrices() < wide.matrices() ? narrow : wide;
    }

    std::int64_t matrices() const { return rows * pieces; }
    std::int64_t strip() const { return kSegmentsInStrip * segment; }

    /// The part of a row that strips can do, with a word to spare for rows that start within one.
    std::array<std::int32_t, 2> innerOf(std::int64_t rowLength) const {
        const std::int64_t overhang = pieces * kPieceBytes - reach - segment + 4;
        return {static_cast<std::int32_t>(roundUp(reach, kSectorBytes)),
                static_cast<std::int32_t>((rowLength - overhang) / 4 * 4)};
    }
};

/// For each row and piece, a matrix in blocks of eight columns by 16 bytes, as plain_matrix_at describes it.
std::vector<std::int8_t> toeplitzMatrices(const FixedPointWeights& fixed, int width,
                                          const SegmentWindow& window) {
    constexpr std::int64_t kDigits = std::tuple_size_v<FixedPointWeights::Digits>;
    constexpr std::int64_t kMatrixBytes = kDigits * kResultsOfWindow * kPieceBytes;
    std::vector<std::int8_t> bytes(window.matrices() * kMatrixBytes);
    for (std::int64_t tap = 0; tap < std::ssize(fixed.weights); ++tap) {
        for (std::int64_t result = 0; result < kResultsOfWindow; ++result) {
            const std::int64_t row = result / window.segment + tap / width;
            const std::int64_t place =
                window.reach + result % window.segment - window.halo + tap % width * window.step;
            const std::int64_t matrix = row * window.pieces + place / kPieceBytes;
            for (std::int64_t digit = 0; digit < kDigits; ++digit) {
                // A work-item has two neighbouring columns of every eight.
                const std::int64_t column =
                    digit * kResultsOfWindow + result / 2 % 2 * 8 + result / 4 * 2 + result % 2;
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
    const auto window = SegmentWindow::withFewestProducts(settings.kernel, input.strides().w);
    const auto [first, end] = window.innerOf(input.strides().h);
    if (!fixed || !std::isnormal(static_cast<float>(fixed->unit / settings.divisor)) ||
        end - first < window.strip() || !settings.fillsWithByte()) {
        return std::nullopt;
    }
    // The rows in flight take what registers the window leaves.
    const int ahead = settings.kernel.height > 5 ? 1 : 2;
    // Longer strips reread fewer rows and weights, but a small image needs short ones to fill the device.
    const auto bytes = static_cast<int>(window.strip() / 32);
    const std::int64_t rows = input.elementCount() / bytes / (std::int64_t{1024} * device.computeUnits);
    return Schedule{kTensorFilter,
                    {128, 1},
                    {bytes, static_cast<int>(std::clamp<std::int64_t>(rows, 8, 96 * window.rowsInRound))},
                    ahead};
}

bool isTensorFilter(const Schedule& schedule) {
    return schedule.variant == kTensorFilter;
}

std::vector<Launch> tensorFilterLaunches(FilterPass pass, const FilterKernel& kernel, Schedule schedule) {
    const auto window = SegmentWindow::withFewestProducts(kernel, pass.in.desc().strides().w);
    // The kernel's loop takes this many rows at once.
    const auto lines =
        static_cast<int>(roundUp(window.rows, window.rowsInRound) + schedule.inFlight * window.rowsInRound);
    schedule.item[1] = static_cast<int>(roundUp(schedule.item[1], lines));
    const FixedPointWeights fixed = FixedPointWeights::of(kernel).value();
    pass.filter.scale = static_cast<float>(pass.filter.scale * fixed.unit);
    const FilterPlanes planes = pass.planes(schedule.item[1]);
    const std::array<std::int32_t, 2> inner = window.innerOf(planes.rowLength);
    ProgramSource source = pass.vectorSource(4);
    includeWarpgroups(source.include("neural/tensor_cores.cl"), 64);
    source.define("GROUP", schedule.group[0])
        .define("HEIGHT", kernel.height)
        .define("WIDTH", kernel.width)
        .define("SEGMENT", window.segment)
        .define("LINES", lines)
        .define("REACH", window.reach)
        .define("PIECES", window.pieces)
        .include("filters/filter_tensor.cl");
    Launch walk{
        source.text(),
        "filter_tensor",
        {KernelArgument::input(), KernelArgument::output(), pass.rowTable(2 * lines),
         KernelArgument::constants(toeplitzMatrices(fixed, kernel.width, window)),
         KernelArgument::value(pass.filter), KernelArgument::value(planes), KernelArgument::value(inner)},
        pass.stripItems(schedule),
        schedule.group};

    std::vector<std::int32_t> halves;
    for (const FixedPointWeights::Digits& digits : fixed.weights) {
        halves.insert(halves.end(), {256 * digits[3] + digits[2], 256 * digits[1] + digits[0]});
    }
    Launch margins = walk;
    margins.kernel = "filter_tensor_margins";
    margins.arguments[3] = KernelArgument::constants(halves);
    margins.arguments.push_back(pass.columnTable());
    margins.items[0] = planes.rowLength - (inner[1] - inner[0]);
    margins.items[1] = planes.outRows;
    margins.group = {16, 8};
    return {std::move(walk), std::move(margins)};
}

}  // namespace tl
