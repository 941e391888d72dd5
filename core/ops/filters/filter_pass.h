// What the plans of a LinearFilter share.
#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/filters/linear_filter.h"

namespace tl {

/// The Filter of filter_common.cl.
struct FilterArgument {
    std::int32_t height;
    std::int32_t width;
    float fill;
    float scale = 1;
    float offset = 0;
    float center = 0;
};

/// The Planes of filter_common.cl.
struct FilterPlanes {
    std::int32_t step;
    std::int32_t rowLength;
    std::int32_t inRows;
    std::int32_t outRows;
    std::int32_t rowsPerItem;
    std::int32_t planesPerChannel;
    std::int32_t channelStep;
};

/// One pass over a tile.
struct FilterPass {
    const Tile& in;
    const Tile& out;
    FilterArgument filter;
    Border border;
    std::vector<double> weights;
    bool countsFaults = false;
    /// The last channel's results are replaced afterwards, so their faults do not count.
    bool keepsAlpha = false;

    /// `spare` more entries repeat the last.
    KernelArgument rowTable(int spare = 0) const {
        std::vector<std::int32_t> rows = borderRowTable(border, filter.height, in, out);
        rows.resize(rows.size() + spare, rows.back());
        return KernelArgument::constants(rows);
    }
    KernelArgument columnTable() const {
        return KernelArgument::constants(
            borderTable(border, {0, in.whole.size.w}, filter.width, in.whole.size.w));
    }
    KernelArgument floatWeights() const {
        return KernelArgument::constants(std::vector<float>(weights.begin(), weights.end()));
    }
    ProgramSource start() const {
        return ProgramSource(in.whole, out.whole)
            .define("HAS_HEADROOM", in.whole.dtype == DType::F32 && out.whole.dtype == DType::F32 ? 1 : 0)
            .define("CHANNELS_WITH_ALPHA", countsFaults && keepsAlpha ? in.whole.size.c : 0)
            .includeTally(countsFaults ? 1 : 0);
    }
    ProgramSource source() const { return start().include("filters/filter_common.cl"); }

    /// For the kernels that move `lanes` elements of a row at once.
    ProgramSource vectorSource(int lanes = 8) const {
        const Dims strides = in.desc().strides();
        return start()
            .define("STEP", strides.w)
            .define("ALIGNED", strides.h % lanes == 0 ? 1 : 0)
            .define("FILLS", border == Border::Constant ? 1 : 0)
            .include("common/unaligned.cl")
            .include("filters/filter_common.cl");
    }

    FilterPlanes planes(int rowsPerItem) const {
        const Dims strides = in.desc().strides();
        return {static_cast<std::int32_t>(strides.w),
                static_cast<std::int32_t>(strides.h),
                static_cast<std::int32_t>(in.desc().size.h),
                static_cast<std::int32_t>(out.region.size.h),
                rowsPerItem,
                static_cast<std::int32_t>(strides.c / (strides.h * in.desc().size.h)),
                static_cast<std::int32_t>(std::min(strides.c, strides.h))};
    }
    std::array<std::int64_t, 3> stripItems(const Schedule& schedule) const {
        const std::int64_t rowLength = in.desc().strides().h;
        return {divideUp(rowLength, schedule.item[0]), divideUp(out.region.size.h, schedule.item[1]),
                out.region.size.product() / (out.region.size.h * rowLength)};
    }
};

/// The schedule of filter_tensor.cl; none where that does not suit the filter or the device.
std::optional<Schedule> tensorFilterSchedule(const LinearFilter& filter, const DeviceTraits& device);
bool isTensorFilter(const Schedule& schedule);
std::vector<Launch> tensorFilterLaunches(FilterPass pass, const FilterKernel& kernel, Schedule schedule);

}  // namespace tl
