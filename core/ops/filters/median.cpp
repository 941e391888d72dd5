#include <algorithm>

#include "core/ops/common/kernel_sources.h"
#include "core/ops/common/onnx_planes.h"
#include "core/ops/filters/window.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

const Parameter kSize{
    .key = "size",
    .label = "Size",
    .help = "The side of the square.",
    .kind = ParameterKind::Choice,
    .choices = {"3", "5", "7", "9", "11", "13", "15", "17", "19", "21", "23", "25", "27", "29", "31"},
    .fallback = "3"};

OnnxTensor medianInOnnx(const Computation& step, const OnnxTensor& in, int side) {
    const Dims& size = step.input().size;
    const OnnxValue wide = bordered(in.exactFloats(), size, {side, side}, Border::Replicate);
    const auto windowsAlong = [&](Axis axis) {
        Shape places(size[axis] * side);
        std::ranges::generate(places, [side, i = std::int64_t{-1}]() mutable {
            ++i;
            return i / side + i % side;
        });
        return wide.graph().wholes({size[axis], side}, places);
    };
    const OnnxValue windows = wide.gathered(3, windowsAlong(Axis::W))
                                  .gathered(2, windowsAlong(Axis::H))
                                  .transposed({0, 1, 2, 4, 3, 5})
                                  .reshaped({size.n, size.c, size.h, size.w, -1});
    const int middle = side * side / 2;
    return resultOfPlanes(step, windows.smallest(middle + 1).gathered(4, wide.graph().wholes({}, {middle})));
}

class Median final : public WindowComputation {
public:
    Median(const TensorDesc& input, int side)
        : WindowComputation(input, input.dtype, side, Border::Replicate) {}

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("vectors", device, device.isCpu ? 16 : 4)};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        return medianInOnnx(*this, in[0], side());
    }

private:
    /// -0 comes before 0, and NaN last.
    double ofWindow(std::span<double> values) const override {
        const auto middle = values.begin() + std::ssize(values) / 2;
        std::ranges::nth_element(values, middle, sortsBefore);
        return *middle;
    }

    void includeIn(ProgramSource& source) const override {
        constexpr std::array kStored{"uchar", "char", "ushort", "short", "uint", "int", "ushort", "float"};
        constexpr std::array kKeys{"uchar", "char", "ushort", "short", "uint", "int", "short", "int"};
        const auto type = static_cast<std::size_t>(input().dtype);
        source.define("STORED", kStored[type]).define("KEY", kKeys[type]).include("filters/median.cl");
    }
};

class SlidingMedian final : public Computation {
public:
    SlidingMedian(const TensorDesc& input, int side) : Computation(input, input), side_(side) {}

    Region inputRegion(const Region& out) const override {
        return bandOf(input(), imagesOf(out),
                      {out.origin.h - side_ / 2, out.origin.h + out.size.h + side_ / 2});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        std::vector<double> values(static_cast<std::size_t>(side_) * side_);
        for (int i = 0; i < side_ * side_; ++i) {
            values[i] =
                in({at.n, at.c, borderIndex(Border::Replicate, at.h + i / side_ - side_ / 2, input().size.h),
                    borderIndex(Border::Replicate, at.w + i % side_ - side_ / 2, input().size.w)});
        }
        const auto middle = values.begin() + std::ssize(values) / 2;
        std::ranges::nth_element(values, middle, sortsBefore);
        return *middle;
    }

    double flops() const override { return 8.0 * side_ * static_cast<double>(output().elementCount()); }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        const std::array group{device.isCpu ? 1 : std::min(64, device.maxGroupSize), 1};
        // Mesa 22 gets the histogram wrong in groups of one, which only a last resort has.
        if (sizeOf(input().dtype) == 1 && (device.isCpu || device.maxGroupSize > 1)) {
            constexpr int kStrip = 128;
            const bool fitsStrip = device.isCpu && device.localBytes >= 48 << 10;
            return {fitsStrip ? Schedule{kColumns, group, {kStrip, 384}}
                              : Schedule{kVariants[0], group, {1, 64}}};
        }
        const int outputs = kTile - side_ + 1;
        const bool fits = std::int64_t{kTile} * kTile * (2 * sizeOf(input().dtype) + 2) <= device.localBytes;
        return {fits ? Schedule{kVariants[1],
                                {device.isCpu ? 1 : std::min(128, device.maxGroupSize), 1},
                                {outputs, outputs}}
                     : Schedule{kVariants[2], group}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        ProgramSource source = orderKeySource(input(), output());
        source.define("VARIANT", std::ranges::find(kVariants, schedule.variant) - kVariants.begin())
            .define("GROUP", schedule.group[0])
            .define("STEP", in.desc().strides().w <= 4 ? in.desc().strides().w : 0)
            .include("filters/median_sliding.cl");
        if (schedule.variant == kColumns) {
            source.define("STRIP", schedule.item[0]).include("filters/median_columns.cl");
        }
        Launch launch = rowLaunch(source, "median_" + std::string(schedule.variant), schedule, in, out,
                                  {KernelArgument::value(side_), KernelArgument::value(schedule.item[1])});
        const Dims& size = out.region.size;
        launch.items = {
            divideUp(size.w, schedule.item[0]) * (schedule.variant == kVariants[1] ? schedule.group[0] : 1),
            divideUp(size.h, schedule.item[1]), size.n * size.c};
        launch.stridesAcross = false;
        return {{std::move(launch)}};
    }

    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const override {
        return medianInOnnx(*this, in[0], side_);
    }

private:
    static constexpr std::string_view kColumns = "columns";
    // As in median_sliding.cl.
    static constexpr std::array<std::string_view, 3> kVariants{"histogram", "ranks", "bits"};
    static constexpr int kTile = 64;

    int side_;
};

}  // namespace

const Operation& operations::median() {
    static const Operation operation{
        .name = "median",
        .title = "Median",
        .help = "The median of each square, with the border replicated.",
        .keywords = "denoise despeckle noise salt pepper hot pixels",
        .parameters = {&kSize},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            const int side = 3 + 2 * args.choice<int>(kSize);
            if (side > 5) {
                return std::make_shared<SlidingMedian>(args.input(), side);
            }
            return std::make_shared<Median>(args.input(), side);
        }};
    return operation;
}

}  // namespace tl
