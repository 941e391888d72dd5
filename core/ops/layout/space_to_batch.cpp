// space_to_batch and its inverse.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/regions.h"
#include "core/ops/device_plan.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

enum class PadRule { Input, Output };

const Parameter kBatchBlock{.key = "block",
                            .label = "Block",
                            .help = "The block's height and width; each place in it has an image of its own.",
                            .kind = ParameterKind::Pair,
                            .fallback = std::vector{2.0, 2.0},
                            .isWhole = true,
                            .limits = {1, 8192},
                            .slider = Interval{1, 8}};
const Parameter kPads{.key = "pads",
                      .label = "Pads",
                      .help = "Padding at the top, left, bottom and right.",
                      .kind = ParameterKind::Sides,
                      .fallback = std::vector(4, 0.0),
                      .isWhole = true,
                      .limits = {0, 32768}};
const Parameter kPadRule{
    .key = "pad_rule",
    .label = "Pad rule",
    .help = "Pads frame the input, as in TensorFlow, or each output image, as in Arm Compute Library 18.11.",
    .kind = ParameterKind::Choice,
    .choices = {"input", "output"},
    .fallback = "input",
    .isRare = true,
    .isTriedByExplain = true};
const Parameter kPadToFit{.key = "pad_to_fit",
                          .label = "Pad to fit",
                          .help = "Pad the bottom and right until the block divides the image.",
                          .kind = ParameterKind::Flag,
                          .fallback = true,
                          .isRare = true};
const Parameter kFill{
    .key = "fill", .label = "Fill", .help = "The value of the padding.", .fallback = 0.0, .isRare = true};
const Parameter kCrops{.key = "crops",
                       .label = "Crops",
                       .help = "Removed from the top, left, bottom and right of the result.",
                       .kind = ParameterKind::Sides,
                       .fallback = std::vector(4, 0.0),
                       .isWhole = true,
                       .limits = {0, 1 << 28}};

/// As in space_to_batch.cl.
struct Blocks {
    Pair block;
    std::int32_t top = 0;
    std::int32_t left = 0;
    std::uint32_t fillBits = 0;
};

/// Beside the tables, these have a kernel that copies pixel by pixel, which suits any padding.
class BlockRearrangement : public Rearrangement {
public:
    BlockRearrangement(const TensorDesc& input, const TensorDesc& output, const Blocks& blocks,
                       double fill = 0)
        : Rearrangement(input, output, fill), blocks_(blocks) {}

    Splitting splitting() const override { return Splitting::Bands; }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        std::vector<Schedule> all{rowSchedule(kPixels, device, device.isCpu ? 1 : 4)};
        if (suitsTables()) {
            const std::vector<Schedule> better =
                device.isCpu ? Rearrangement::schedules(device) : fusingSchedules(device);
            all.insert(all.begin(), better.begin(), better.end());
        }
        return all;
    }

protected:
    const Blocks& blocks() const { return blocks_; }

    DevicePlan planOf(const std::string& kernel, const Schedule& schedule, const Tile& in,
                      const Tile& out) const {
        if (schedule.variant != kPixels) {
            return Rearrangement::plan(schedule, in, out);
        }
        ProgramSource source(std::max(input().elementCount(), output().elementCount()));
        source.define("ELEMENT", unsignedOfSize(input().dtype))
            .define("CHANNELS", input().size.c)
            .define("CHANNELS_INNERMOST", input().hasChannelsInnermost() ? 1 : 0);
        return {{rowLaunch(source.include("layout/space_to_batch.cl"), kernel, schedule, in, out,
                           {KernelArgument::value(blocks_)})}};
    }

private:
    static constexpr std::string_view kPixels = "pixels";

    Blocks blocks_;
};

class SpaceToBatch final : public BlockRearrangement {
public:
    using BlockRearrangement::BlockRearrangement;

    Dims sourceOf(const Dims& at) const override {
        const Pair& block = blocks().block;
        const std::int64_t phase = at.n / input().size.n;
        return {at.n % input().size.n, at.c, at.h * block.y + phase / block.x - blocks().top,
                at.w * block.x + phase % block.x - blocks().left};
    }

    bool suitsTables() const override {
        // The tables have entries for each output image, and each place in the block makes one.
        constexpr int kLargestBlock = 4096;
        const std::string letters = output().layout.order();
        return blocks().block.y * blocks().block.x <= kLargestBlock &&
               (letters.find('n') < letters.find('h') ||
                output().size.h * blocks().block.y == input().size.h);
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        return planOf("space_to_batch", schedule, in, out);
    }

    std::vector<Schedule> fusingSchedules(const DeviceTraits& device) const override {
        std::vector<Schedule> all = Rearrangement::fusingSchedules(device);
        if (!device.isCpu && device.maxGroupSize >= 64 && hasRowsOfSmallPixels(input()) &&
            blocks().top == 0 && blocks().left == 0 && blocks().block.x == 2) {
            all.insert(all.begin(), {kPairs, {32, 2}, {16, 1}});
        }
        return all;
    }

    DevicePlan fusedPlan(const Schedule& schedule, const Tile& in, const Tile& out,
                         const std::vector<Snippet>& before,
                         const std::vector<Snippet>& after) const override {
        if (schedule.variant != kPairs) {
            return Rearrangement::fusedPlan(schedule, in, out, before, after);
        }
        const Dims& size = input().size;
        const int blockHeight = blocks().block.y;
        const bool fills = output().size.h * blockHeight != size.h || output().size.w * 2 != size.w;
        const std::int64_t pixel = input().hasChannelsInnermost() ? size.c : 1;
        FusedProgram program = fusedProgram(before, after, fills, true);
        program.source.define("PIXEL", pixel)
            .define("ALIGNED", !fills && size.w % 16 == 0 ? 1 : 0)
            .define("ACROSS", schedule.group[0])
            .define("DOWN", schedule.group[1])
            .include("layout/space_to_batch_pairs.cl");
        Tile padded = in;
        padded.region.origin.h = out.region.origin.h * blockHeight;
        padded.region.size.h = out.region.size.h * blockHeight;
        Launch launch = rowLaunch(program.source, "space_to_batch_pairs", schedule, in, out,
                                  {KernelArgument::tile(padded), program.constants,
                                   KernelArgument::value(blockHeight), program.fill});
        launch.items = {divideUp(output().size.w, 8), padded.region.size.n * padded.region.size.h,
                        size.c / pixel};
        return {{std::move(launch)}};
    }

private:
    static constexpr std::string_view kPairs = "pairs";
};

class BatchToSpace final : public BlockRearrangement {
public:
    using BlockRearrangement::BlockRearrangement;

    Dims sourceOf(const Dims& at) const override {
        const Pair& block = blocks().block;
        const std::int64_t y = at.h + blocks().top;
        const std::int64_t x = at.w + blocks().left;
        const std::int64_t phase = y % block.y * block.x + x % block.x;
        return {phase * output().size.n + at.n, at.c, y / block.y, x / block.x};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        return planOf("batch_to_space", schedule, in, out);
    }
};

std::shared_ptr<const Computation> prepareToBatch(const Arguments& args) {
    const Pair block = args.pair(kBatchBlock);
    Sides pads = args.sides(kPads);
    if (args.choice<PadRule>(kPadRule) == PadRule::Output) {
        pads = {pads.top * block.y, pads.left * block.x, pads.bottom * block.y, pads.right * block.x};
    }
    TensorDesc output = args.input();
    const std::int64_t height = output.size.h + pads.top + pads.bottom;
    const std::int64_t width = output.size.w + pads.left + pads.right;
    if (!args.flag(kPadToFit) && (height % block.y != 0 || width % block.x != 0)) {
        throw UserError(
            fmt::format("a {}×{} block does not divide the padded size {}×{}; change pads, or turn "
                        "pad_to_fit on",
                        block.y, block.x, height, width));
    }
    output.layout = output.layout.with(Axis::N);
    output.size = {output.size.n * block.y * block.x, output.size.c, divideUp(height, block.y),
                   divideUp(width, block.x)};
    const double fill = args.number(kFill);
    return std::make_shared<SpaceToBatch>(
        args.input(), output, Blocks{block, pads.top, pads.left, encodeElement(output.dtype, fill)}, fill);
}

std::shared_ptr<const Computation> prepareBatchToSpace(const Arguments& args) {
    const Pair block = args.pair(kBatchBlock);
    const Sides crops = args.sides(kCrops);
    const Dims& size = args.input().size;
    const int places = block.y * block.x;
    if (size.n % places != 0) {
        throw UserError(
            fmt::format("a {}×{} block needs a batch that is a multiple of {}, but the input has {} "
                        "image{}; change block, or put a space_to_batch first",
                        block.y, block.x, places, size.n, size.n == 1 ? "" : "s"));
    }
    TensorDesc output = args.input();
    output.layout = output.layout.with(Axis::N);
    output.size = {size.n / places, size.c, size.h * block.y - crops.top - crops.bottom,
                   size.w * block.x - crops.left - crops.right};
    if (output.size.h < 1 || output.size.w < 1) {
        throw UserError(fmt::format("the crops leave nothing of the {}×{} result; make them smaller",
                                    size.h * block.y, size.w * block.x));
    }
    return std::make_shared<BatchToSpace>(args.input(), output, Blocks{block, crops.top, crops.left});
}

/// The squarest block that takes the whole batch.
Values suggestBlock(const TensorDesc& input) {
    const std::int64_t images =
        input.size.n <= static_cast<std::int64_t>(kBatchBlock.limits.high) ? input.size.n : 1;
    auto height = static_cast<std::int64_t>(std::sqrt(images));
    while (images % height != 0) {
        --height;
    }
    return {{"block", pairValue(height, images / height)}};
}

}  // namespace

const Operation& operations::spaceToBatch() {
    static const Operation operation{.name = "space_to_batch",
                                     .title = "Space to batch",
                                     .help = "Deals the pixels of each block out to images of their own.",
                                     .keywords = "rearrange split subsample polyphase dilated atrous",
                                     .parameters = {&kBatchBlock, &kPads, &kPadRule, &kPadToFit, &kFill},
                                     .prepare = prepareToBatch};
    return operation;
}

const Operation& operations::batchToSpace() {
    static const Operation operation{
        .name = "batch_to_space",
        .title = "Batch to space",
        .help = "Weaves a batch back into larger images: space to batch, undone.",
        .keywords = "rearrange merge interleave inverse",
        .parameters = {&kBatchBlock, &kCrops},
        .prepare = prepareBatchToSpace,
        .suggest = suggestBlock};
    return operation;
}

}  // namespace tl
