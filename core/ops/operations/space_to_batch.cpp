// space_to_batch and its inverse.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/ops/computation.h"
#include "core/ops/device_plan.h"
#include "core/ops/operations/list.h"
#include "core/ops/support/regions.h"
#include "core/ops/tile_reader.h"
#include "core/tensor/errors.h"

namespace tl {
namespace {

enum class PadRule { Input, Output };

const Parameter kBlock{.key = "block",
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
    .isRare = true};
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

class Rearrangement : public Computation {
public:
    Rearrangement(const TensorDesc& input, const TensorDesc& output, const Blocks& blocks)
        : Computation(input, output), blocks_(blocks) {}

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {rowSchedule("pixels", device, device.isCpu ? 1 : 4)};
    }

protected:
    const Blocks& blocks() const { return blocks_; }

    ProgramSource source() const {
        ProgramSource program(std::max(input().elementCount(), output().elementCount()));
        program.define("ELEMENT", unsignedOfSize(input().dtype)).define("CHANNELS", input().size.c);
        return program;
    }

private:
    Blocks blocks_;
};

class SpaceToBatch final : public Rearrangement {
public:
    SpaceToBatch(const TensorDesc& input, const TensorDesc& output, const Blocks& blocks, double fill)
        : Rearrangement(input, output, blocks), fill_(fill) {}

    Region inputRegion(const Region& out) const override {
        const std::int64_t images = input().size.n;
        const std::int64_t firstImage = out.origin.n % images;
        const bool wrapsAround = firstImage + out.size.n > images;
        return bandOf(input(), wrapsAround ? Span{0, images} : Span{firstImage, firstImage + out.size.n},
                      {out.origin.h * blocks().block.y - blocks().top,
                       (out.origin.h + out.size.h) * blocks().block.y - blocks().top});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Pair& block = blocks().block;
        const std::int64_t phase = at.n / input().size.n;
        const Dims from{at.n % input().size.n, at.c, at.h * block.y + phase / block.x - blocks().top,
                        at.w * block.x + phase % block.x - blocks().left};
        return input().whole().contains(from) ? in(from) : fill_;
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        return {{rowLaunch(source().define("TO_BATCH", 1).include("space_to_batch.cl"), "space_to_batch",
                           schedule, in, out, {KernelArgument::value(blocks())})}};
    }

    std::vector<std::string> warnings() const override {
        const double stored = roundTo(output().dtype, fill_);
        if (isFloat(output().dtype) ? std::isfinite(stored) : stored == fill_) {
            return {};
        }
        return {
            fmt::format("{} cannot hold fill={}, which becomes {}", nameOf(output().dtype), fill_, stored)};
    }

private:
    double fill_;
};

class BatchToSpace final : public Rearrangement {
public:
    using Rearrangement::Rearrangement;

    Region inputRegion(const Region& out) const override {
        const std::int64_t top = out.origin.h + blocks().top;
        return bandOf(input(), {0, input().size.n},
                      {top / blocks().block.y, divideUp(top + out.size.h, blocks().block.y)});
    }

    double reference(const TileReader& in, const Dims& at) const override {
        const Pair& block = blocks().block;
        const std::int64_t y = at.h + blocks().top;
        const std::int64_t x = at.w + blocks().left;
        const std::int64_t phase = y % block.y * block.x + x % block.x;
        return in({phase * output().size.n + at.n, at.c, y / block.y, x / block.x});
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        return {{rowLaunch(source().include("space_to_batch.cl"), "batch_to_space", schedule, in, out,
                           {KernelArgument::value(blocks())})}};
    }
};

std::shared_ptr<const Computation> prepareToBatch(const Arguments& args) {
    const Pair block = args.pair(kBlock);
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

std::shared_ptr<const Computation> prepareToSpace(const Arguments& args) {
    const Pair block = args.pair(kBlock);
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
        input.size.n <= static_cast<std::int64_t>(kBlock.limits.high) ? input.size.n : 1;
    auto height = static_cast<std::int64_t>(std::sqrt(images));
    while (images % height != 0) {
        --height;
    }
    const std::int64_t width = images / height;
    return {{"block", std::vector{static_cast<double>(height), static_cast<double>(width)}}};
}

}  // namespace

const Operation& operations::spaceToBatch() {
    static const Operation operation{.name = "space_to_batch",
                                     .title = "Space to batch",
                                     .help = "Deals the pixels of each block out to images of their own.",
                                     .keywords = "rearrange split subsample polyphase dilated atrous",
                                     .parameters = {&kBlock, &kPads, &kPadRule, &kPadToFit, &kFill},
                                     .prepare = prepareToBatch};
    return operation;
}

const Operation& operations::batchToSpace() {
    static const Operation operation{
        .name = "batch_to_space",
        .title = "Batch to space",
        .help = "Weaves a batch back into larger images: space to batch, undone.",
        .keywords = "rearrange merge interleave inverse",
        .parameters = {&kBlock, &kCrops},
        .prepare = prepareToSpace,
        .suggest = suggestBlock};
    return operation;
}

}  // namespace tl
