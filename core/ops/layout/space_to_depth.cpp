// space_to_depth and its inverse.
#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

enum class Mode { Dcr, Crd };

const Parameter kDepthBlock{.key = "block",
                            .label = "Block",
                            .help = "The block's height and width.",
                            .kind = ParameterKind::Pair,
                            .fallback = std::vector{2.0, 2.0},
                            .isWhole = true,
                            .limits = {1, 8192},
                            .slider = Interval{1, 8}};
const Parameter kMode{
    .key = "mode",
    .label = "Mode",
    .help = "The place in the block varies slowest, as in TensorFlow, or the channel does, as in PyTorch.",
    .kind = ParameterKind::Choice,
    .choices = {"dcr", "crd"},
    .fallback = "dcr",
    .isTriedByExplain = true};

class BlockChannels : public Rearrangement {
public:
    BlockChannels(const Arguments& args, const Dims& size)
        : Rearrangement(args.input(), {args.input().dtype, args.input().layout.with(Axis::C), size}),
          block_(args.pair(kDepthBlock)),
          mode_(args.choice<Mode>(kMode)) {}

    bool movesChannels() const override { return true; }

protected:
    const Pair& block() const { return block_; }
    std::int64_t places() const { return std::int64_t{block_.y} * block_.x; }
    bool isPlaceSlowest() const { return mode_ == Mode::Dcr; }

private:
    Pair block_;
    Mode mode_;
};

class SpaceToDepth final : public BlockChannels {
public:
    using BlockChannels::BlockChannels;

    Dims sourceOf(const Dims& at) const override {
        const std::int64_t place = isPlaceSlowest() ? at.c / input().size.c : at.c % places();
        return {at.n, isPlaceSlowest() ? at.c % input().size.c : at.c / places(),
                at.h * block().y + place / block().x, at.w * block().x + place % block().x};
    }
};

class DepthToSpace final : public BlockChannels {
public:
    using BlockChannels::BlockChannels;

    Dims sourceOf(const Dims& at) const override {
        const std::int64_t place = at.h % block().y * block().x + at.w % block().x;
        return {at.n, isPlaceSlowest() ? place * output().size.c + at.c : at.c * places() + place,
                at.h / block().y, at.w / block().x};
    }
};

std::shared_ptr<const Computation> prepareToDepth(const Arguments& args) {
    const Pair block = args.pair(kDepthBlock);
    const Dims& size = args.input().size;
    if (size.h % block.y != 0 || size.w % block.x != 0) {
        throw UserError(
            fmt::format("a {}×{} block does not divide {}×{}; change block, or put a pad with multiple first",
                        block.y, block.x, size.h, size.w),
            Remedy::inserting(fmt::format("pad multiple={},{}", block.y, block.x)));
    }
    return std::make_shared<SpaceToDepth>(
        args, Dims{size.n, size.c * block.y * block.x, size.h / block.y, size.w / block.x});
}

std::shared_ptr<const Computation> prepareDepthToSpace(const Arguments& args) {
    const Pair block = args.pair(kDepthBlock);
    const Dims& size = args.input().size;
    const int places = block.y * block.x;
    if (size.c % places != 0) {
        throw UserError(
            fmt::format("a {}×{} block needs a multiple of {} channels, but the input has {}; change block",
                        block.y, block.x, places, size.c));
    }
    return std::make_shared<DepthToSpace>(args,
                                          Dims{size.n, size.c / places, size.h * block.y, size.w * block.x});
}

}  // namespace

const Operation& operations::spaceToDepth() {
    static const Operation operation{
        .name = "space_to_depth",
        .title = "Space to depth",
        .help = "Turns the pixels of each block into channels.",
        .keywords = "pixel unshuffle focus reorg patch rearrange",
        .parameters = {&kDepthBlock, &kMode},
        .prepare = prepareToDepth,
        .suggest = [](const TensorDesc& input) {
            return Values{{"block", pairValue(2 - input.size.h % 2, 2 - input.size.w % 2)}};
        }};
    return operation;
}

const Operation& operations::depthToSpace() {
    static const Operation operation{.name = "depth_to_space",
                                     .title = "Depth to space",
                                     .help = "Spreads channels out over blocks of pixels.",
                                     .keywords = "pixel shuffle subpixel upscale rearrange",
                                     .parameters = {&kDepthBlock, &kMode},
                                     .prepare = prepareDepthToSpace,
                                     .suggest = [](const TensorDesc& input) {
                                         return Values{{"block", input.size.c % 4 == 0 ? 2.0 : 1.0}};
                                     }};
    return operation;
}

}  // namespace tl
