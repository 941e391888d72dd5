#include "core/ops/common/regions.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

enum class Flip { None, Horizontal, Vertical };

const Parameter kRotate{.key = "rotate",
                        .label = "Rotate",
                        .help = "Degrees clockwise.",
                        .kind = ParameterKind::Choice,
                        .choices = {"0", "90", "180", "270"},
                        .fallback = "0",
                        .isTriedByExplain = true};
const Parameter kFlip{.key = "flip",
                      .label = "Flip",
                      .help = "Mirrors after the rotation.",
                      .kind = ParameterKind::Choice,
                      .choices = {"none", "horizontal", "vertical"},
                      .fallback = "none",
                      .isTriedByExplain = true};

TensorDesc turned(TensorDesc desc, int quarters) {
    if (quarters % 2 == 1) {
        std::swap(desc.size.h, desc.size.w);
    }
    return desc;
}

/// As in turn.cl.
struct Turn {
    std::int32_t row;
    std::int32_t rowStep;
    std::int32_t column;
    std::int32_t columnStep;
};

class Orient final : public Rearrangement {
public:
    Orient(const TensorDesc& input, int quarters, Flip flip)
        : Rearrangement(input, turned(input, quarters)), quarters_(quarters), flip_(flip) {}

    Dims sourceOf(const Dims& at) const override {
        const std::int64_t y = flip_ == Flip::Vertical ? output().size.h - 1 - at.h : at.h;
        const std::int64_t x = flip_ == Flip::Horizontal ? output().size.w - 1 - at.w : at.w;
        const std::int64_t bottom = input().size.h - 1;
        const std::int64_t right = input().size.w - 1;
        switch (quarters_) {
        case 1: return {at.n, at.c, bottom - x, y};
        case 2: return {at.n, at.c, bottom - y, right - x};
        case 3: return {at.n, at.c, x, right - y};
        default: return {at.n, at.c, y, x};
        }
    }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        std::vector<Schedule> all = Rearrangement::schedules(device);
        // Wider elements use enough of each cache line as they are.
        if (!device.isCpu && device.maxGroupSize >= 256 && quarters_ % 2 == 1 &&
            hasRowsOfSmallPixels(input()) && sizeOf(input().dtype) == 1) {
            all.insert(all.begin(), {kSquares, {kSide / 8 * pixelBytes(), 8}, {8, kSide / 8}});
        }
        return all;
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        if (schedule.variant != kSquares) {
            return Rearrangement::plan(schedule, in, out);
        }
        // The kernel counts columns from those of its tiles.
        const Dims first = sourceOf({.w = out.region.origin.w}) - Dims{.w = in.region.origin.w};
        const Dims step = sourceOf({0, 0, 1, 1}) - sourceOf({});
        const Turn turn{static_cast<int>(first.h), static_cast<int>(step.h), static_cast<int>(first.w),
                        static_cast<int>(step.w)};
        ProgramSource source(in.whole.withType(DType::U8), out.whole.withType(DType::U8));
        source.define("PIXEL", pixelBytes())
            .define("DOWN", schedule.group[1])
            .include("common/unaligned.cl")
            .include("geometry/turn.cl");
        Launch launch = rowLaunch(source, "turn", schedule, in, out, {KernelArgument::value(turn)});
        const Dims& size = out.region.size;
        launch.items = {divideUp(size.w, kSide) * schedule.group[0],
                        divideUp(size.h, kSide) * schedule.group[1], size.n * size.c / pixelBytes()};
        return {{std::move(launch)}};
    }

private:
    static constexpr std::string_view kSquares = "squares";
    /// As in turn.cl.
    static constexpr int kSide = 64;

    int pixelBytes() const { return static_cast<int>(input().strides().w); }

    int quarters_;
    Flip flip_;
};

}  // namespace

const Operation& operations::orient() {
    static const Operation operation{
        .name = "orient",
        .title = "Rotate and flip",
        .help = "Rotates by quarter turns, then mirrors.",
        .keywords = "rotate turn flip mirror upside",
        .parameters = {&kRotate, &kFlip},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Orient>(args.input(), args.choice<int>(kRotate),
                                            args.choice<Flip>(kFlip));
        },
        .suggest = [](const TensorDesc&) { return Values{{"rotate", "90"}}; }};
    return operation;
}

}  // namespace tl
