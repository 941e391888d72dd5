#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/color/lut3d_fixed_point.h"
#include "core/ops/color/lut3d_onnx.h"
#include "core/ops/color/per_pixel.h"
#include "core/ops/common/rounding_error.h"
#include "core/ops/operation_list.h"
#include "core/tensor/cube.h"

namespace tl {
namespace {

enum class Interpolation { Tetrahedral, Trilinear };

const Parameter kFile{
    .key = "file",
    .label = "File",
    .help = "A .cube file: 1-D, 3-D or both. An array of L×3 or N×N×N×3, blue slowest, does too.",
    .kind = ParameterKind::ArrayFile,
    .whenAbsent = "leave 0 to 1 as it is",
    .limits = {-1e30, 1e30}};
const Parameter kInterpolation{.key = "interpolation",
                               .label = "Interpolation",
                               .help = "Between the points of the 3-D table.",
                               .kind = ParameterKind::Choice,
                               .choices = {"tetrahedral", "trilinear"},
                               .fallback = "tetrahedral",
                               .isTriedByExplain = true};

/// The cell that a value falls into along one side, and how far across it.
struct Place {
    std::int64_t cell;
    double fraction;
};

Place placeOf(const Cube::Table& table, const Color& color, std::size_t c) {
    const auto last = static_cast<double>(table.size - 1);
    const double position =
        std::clamp((color[c] - table.low[c]) / (table.high[c] - table.low[c]) * last, 0.0, last);
    const double cell = std::min(std::floor(position), last - 1);
    return {static_cast<std::int64_t>(cell), position - cell};
}

/// How far f32 arithmetic can leave `lookUp` off, for a colour that is itself off by `error`. `magnitude` is
/// that of the entries which make each result.
template <class LookUp>
Color errorThrough(const Cube::Table& table, const Color& color, const Color& error, const Color& magnitude,
                   LookUp lookUp) {
    const Color result = lookUp(color);
    Color total{};
    for (std::size_t c = 0; c < 3; ++c) {
        total[c] += 8 * kRoundoff * magnitude[c];
        const double size = std::isfinite(color[c]) ? std::abs(color[c]) + std::abs(table.low[c]) : 0;
        for (const double direction : {-1.0, 1.0}) {
            Color moved = color;
            moved[c] += direction * (error[c] + 4 * kRoundoff * size + kSmallestFloat);
            const Color other = lookUp(moved);
            for (std::size_t i = 0; i < 3; ++i) {
                total[i] += std::abs(other[i] - result[i]);
            }
        }
    }
    return total;
}

class CubeLookup final : public PerPixelComputation {
public:
    CubeLookup(const TensorDesc& input, Cube cube, Interpolation interpolation)
        : PerPixelComputation(input, 3), cube_(std::move(cube)), interpolation_(interpolation) {}

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        // Each multiprocessor first copies the table, which fewer pixels would not repay.
        constexpr std::int64_t kFewestPixelsEach = 4096;
        // Listing the cells of a larger table would take longer than most pictures do.
        constexpr int kLongestFixedPointSide = 65;
        std::vector<Schedule> all = PerPixelComputation::schedules(device);
        if (suitsByteKernels() && device.isCpu && cube_.grid.size <= kLongestFixedPointSide) {
            all.insert(all.begin(), {kPasses, {1, 1}, {8192, 1}});
        } else if (suitsByteKernels() && 4 * localTableWords(cube_.grid) <= device.tensorCoreLocalBytes) {
            const bool isLarge =
                input().elementCount() / input().size.c >= kFewestPixelsEach * device.computeUnits;
            all.insert(isLarge ? all.begin() : all.end(), {.variant = kLocalTable,
                                                           .group = {768, 1},
                                                           .item = {16, 1},
                                                           .persistentGroups = device.computeUnits});
        }
        return all;
    }

    std::vector<Schedule> variations(const DeviceTraits& device) const override {
        const Schedule usual = schedules(device).front();
        return usual.variant == kLocalTable ? variationsOf(usual, device, {{512, 1}, {1024, 1}}, {1})
                                            : std::vector<Schedule>();
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        if (schedule.variant != kLocalTable && schedule.variant != kPasses) {
            return PerPixelComputation::plan(schedule, in, out);
        }
        ProgramSource source(input(), output());
        source.define("CHANNELS", input().size.c)
            .define("IS_FLOAT", 0)
            .include("common/unaligned.cl")
            .include("common/pick.cl");
        const std::vector<float> data = includeIn(source);
        const std::int64_t pixels = in.region.size.product() / input().size.c;
        if (schedule.variant == kPasses) {
            return {
                {{.source = source.define("PIXELS", schedule.item[0]).include("color/lut3d_passes.cl").text(),
                  .kernel = "lut3d_passes",
                  .arguments = {KernelArgument::input(), KernelArgument::output(),
                                KernelArgument::constants(data), cellTable(cube_.grid),
                                KernelArgument::value(pixels)},
                  .items = {divideUp(pixels, schedule.item[0]), 1, 1}}}};
        }
        source.define("SIZE", cube_.grid.size)
            .define("HALF", halfOfEntries(cube_.grid))
            .define("GROUP", schedule.group[0]);
        const std::int64_t items = std::min(divideUp(pixels, schedule.item[0]),
                                            std::int64_t{schedule.persistentGroups} * schedule.group[0]);
        return {{{.source = source.include("color/lut3d_local.cl").text(),
                  .kernel = "lut3d_local",
                  .arguments = {KernelArgument::input(), KernelArgument::output(),
                                KernelArgument::constants(data), localTable(cube_.grid),
                                KernelArgument::value(pixels)},
                  .items = {items, 1, 1},
                  .group = schedule.group,
                  .stridesAcross = true}}};
    }

private:
    static constexpr std::string_view kLocalTable = "local_table";
    static constexpr std::string_view kPasses = "passes";

    /// What lut3d_local.cl and lut3d_passes.cl ask for. No result of such a table can saturate, so they count
    /// nothing.
    bool suitsByteKernels() const {
        const Interval range = rangeOf({});
        return interpolation_ == Interpolation::Tetrahedral && input().dtype == DType::U8 &&
               input().hasChannelsInnermost() && cube_.shaper.size == 0 && range.low >= 0 &&
               range.high <= 1 && cube_.grid.low == Color{0, 0, 0} && cube_.grid.high == Color{1, 1, 1};
    }

    /// What the sums over a cell's entries give.
    enum class Sum { Result, Magnitude };

    static bool hasNan(const Color& color) {
        return std::ranges::any_of(color, [](double value) { return std::isnan(value); });
    }

    Color convert(const Color& color) const override {
        if (hasNan(color)) {
            return {NAN, NAN, NAN};
        }
        const Color shaped = cube_.shaper.size > 0 ? shape(color) : color;
        return cube_.grid.size > 0 ? interpolate(shaped) : shaped;
    }

    Color shape(const Color& color, Sum sum = Sum::Result) const {
        Color shaped{};
        for (std::size_t c = 0; c < 3; ++c) {
            const Place place = placeOf(cube_.shaper, color, c);
            const double near = cube_.shaper.entries[3 * place.cell + c];
            const double far = cube_.shaper.entries[3 * place.cell + 3 + c];
            shaped[c] = sum == Sum::Result ? std::lerp(near, far, place.fraction)
                                           : std::abs(near) + std::abs(far) * place.fraction;
        }
        return shaped;
    }

    Color interpolate(const Color& color, Sum sum = Sum::Result) const {
        Color result{};
        for (unsigned corner = 0; corner < 8; ++corner) {
            // A corner of the tetrahedron weighs its own smallest fraction less the largest of the others.
            double own = 1;
            double other = 0;
            double product = 1;
            std::int64_t index = 0;
            for (std::size_t c = 3; c-- > 0;) {
                const Place place = placeOf(cube_.grid, color, c);
                const bool isFar = (corner >> c & 1U) != 0;
                own = isFar ? std::min(own, place.fraction) : own;
                other = isFar ? other : std::max(other, place.fraction);
                product *= isFar ? place.fraction : 1 - place.fraction;
                index = index * cube_.grid.size + place.cell + (isFar ? 1 : 0);
            }
            const double weight =
                interpolation_ == Interpolation::Trilinear ? product : std::max(0.0, own - other);
            for (std::size_t c = 0; c < 3; ++c) {
                const double entry = cube_.grid.entries[3 * index + c];
                result[c] += sum == Sum::Result ? entry * weight : std::abs(entry) * own;
            }
        }
        return result;
    }

    OnnxValue convertInOnnx(const OnnxValue& colors) const override {
        const OnnxValue shaped = cube_.shaper.size > 0 ? shapedInOnnx(cube_.shaper, colors) : colors;
        return cube_.grid.size > 0
                   ? interpolatedInOnnx(cube_.grid, shaped, interpolation_ == Interpolation::Trilinear)
                   : shaped;
    }

    Color errorOf(const Color& color) const override {
        Color error{};
        Color shaped = color;
        if (cube_.shaper.size > 0 && !hasNan(color)) {
            error = errorThrough(cube_.shaper, color, error, shape(color, Sum::Magnitude),
                                 [this](const Color& near) { return shape(near); });
            shaped = shape(color);
        }
        if (cube_.grid.size > 0 && !hasNan(color)) {
            error = errorThrough(cube_.grid, shaped, error, interpolate(shaped, Sum::Magnitude),
                                 [this](const Color& near) { return interpolate(near); });
        }
        return error;
    }

    Interval rangeOf(const Interval& /*input*/) const override {
        const auto [least, most] =
            std::ranges::minmax((cube_.grid.size > 0 ? cube_.grid : cube_.shaper).entries);
        return {least, most};
    }

    std::vector<float> includeIn(ProgramSource& source) const override {
        source.define("CONVERT", "look_up")
            .define("TETRAHEDRAL", interpolation_ == Interpolation::Tetrahedral ? 1 : 0)
            .include("color/lut3d.cl");
        std::vector<float> data;
        for (const Cube::Table* table : {&cube_.shaper, &cube_.grid}) {
            // The Table of lut3d.cl, and then entries of four floats.
            std::array<float, 12> header{};
            for (std::size_t c = 0; c < 3; ++c) {
                header[c] = static_cast<float>(table->low[c]);
                header[4 + c] = static_cast<float>(static_cast<double>(table->size - 1) /
                                                   (table->high[c] - table->low[c]));
            }
            header[8] = std::bit_cast<float>(static_cast<std::int32_t>(table->size));
            data.insert(data.end(), header.begin(), header.end());
            for (auto entry = table->entries.begin(); entry != table->entries.end(); entry += 3) {
                data.insert(data.end(), entry, entry + 3);
                data.push_back(0);
            }
        }
        return data;
    }

    Cube cube_;
    Interpolation interpolation_;
};

std::shared_ptr<const Computation> prepareLut3D(const Arguments& args) {
    const auto array = args.array(kFile);
    return std::make_shared<CubeLookup>(
        args.input(), Cube::fromArray(array ? *array : NumberArray{{2, 3}, {0, 0, 0, 1, 1, 1}}),
        args.choice<Interpolation>(kInterpolation));
}

}  // namespace

const Operation& operations::lut3d() {
    static const Operation operation{.name = "lut3d",
                                     .title = "Colour cube",
                                     .help = "Grades colours through a .cube file.",
                                     .keywords = "lut 3d cube grade grading look film resolve",
                                     .parameters = {&kFile, &kInterpolation},
                                     .prepare = prepareLut3D};
    return operation;
}

}  // namespace tl
