#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/common/border.h"
#include "core/ops/common/padding.h"
#include "core/ops/common/regions.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

enum class Anchor { Center, TopLeft };

bool usesPads(const Arguments& args);
bool usesSize(const Arguments& args);
bool usesMultiple(const Arguments& args);

const Parameter kPads{.key = "pads",
                      .label = "Pads",
                      .help = "Added at the top, left, bottom and right.",
                      .kind = ParameterKind::Sides,
                      .fallback = std::vector(4, 0.0),
                      .isWhole = true,
                      .limits = {0, kMaxReach},
                      .onlyIf = usesPads};
const Parameter kPadSize{.key = "size",
                         .label = "To size",
                         .help = "The height and width to reach.",
                         .kind = ParameterKind::Pair,
                         .whenAbsent = "none",
                         .isWhole = true,
                         .limits = {1, kMaxReach},
                         .deriveSlider =
                             [](const Arguments& args) {
                                 return Interval{static_cast<double>(args.input().size.h),
                                                 2.0 * static_cast<double>(args.input().size.h)};
                             },
                         .onlyIf = usesSize};
const Parameter kMultiple{.key = "multiple",
                          .label = "To multiple",
                          .help = "Pad until these divide the height and the width.",
                          .kind = ParameterKind::Pair,
                          .whenAbsent = "none",
                          .isWhole = true,
                          .limits = {1, kMaxReach},
                          .slider = Interval{1, 64},
                          .onlyIf = usesMultiple};
const Parameter kAnchor{
    .key = "anchor",
    .label = "Anchor",
    .help = "Where the picture stays. Centred, an odd remainder goes to the bottom and right.",
    .kind = ParameterKind::Choice,
    .choices = {"center", "top_left"},
    .fallback = "center",
    .isTriedByExplain = true,
    .onlyIf = [](const Arguments& args) { return !usesPads(args); }};
const Parameter kBorder = [] {
    Parameter border = borderParameter("constant");
    border.isRare = false;
    return border;
}();
const Parameter kFill = [] {
    Parameter fill = borderFillParameter();
    fill.isRare = false;
    return fill;
}();

bool usesPads(const Arguments& args) {
    return !args.isSet(kPadSize) && !args.isSet(kMultiple);
}

bool usesSize(const Arguments& args) {
    return !args.isSet(kPads) && !args.isSet(kMultiple);
}

bool usesMultiple(const Arguments& args) {
    return !args.isSet(kPads) && !args.isSet(kPadSize);
}

class Pad final : public Rearrangement {
public:
    Pad(const TensorDesc& input, const Sides& pads, Border border, double fill)
        : Rearrangement(input, windowOutput(input, pads, {1, 1}, {1, 1}), fill),
          pads_(pads),
          border_(border) {}

    Dims sourceOf(const Dims& at) const override {
        const Dims source = at - Dims{0, 0, pads_.top, pads_.left};
        return border_ == Border::Constant ? source
                                           : Dims{at.n, at.c, borderIndex(border_, source.h, input().size.h),
                                                  borderIndex(border_, source.w, input().size.w)};
    }

private:
    Sides pads_;
    Border border_;
};

Sides padsOf(const Arguments& args) {
    args.allowOneOf({&kPads, &kPadSize, &kMultiple});
    if (usesPads(args)) {
        return args.sides(kPads);
    }
    const Dims& size = args.input().size;
    const Pair given = args.pair(args.isSet(kPadSize) ? kPadSize : kMultiple);
    const auto spare = [&](std::int64_t length, int wanted) {
        return static_cast<int>((args.isSet(kPadSize) ? wanted : roundUp(length, wanted)) - length);
    };
    const Pair total{spare(size.h, given.y), spare(size.w, given.x)};
    if (total.y < 0 || total.x < 0) {
        throw UserError(fmt::format("the input's {}×{} is larger than {}×{}; put a resize with fit first",
                                    size.h, size.w, given.y, given.x));
    }
    const Pair before =
        args.choice<Anchor>(kAnchor) == Anchor::Center ? Pair{total.y / 2, total.x / 2} : Pair{};
    return {before.y, before.x, total.y - before.y, total.x - before.x};
}

}  // namespace

const Operation& operations::pad() {
    static const Operation operation{
        .name = "pad",
        .title = "Pad",
        .help = "Adds a border, or grows the picture to a size or a multiple.",
        .keywords = "letterbox border frame extend margin",
        .parameters = {&kPads, &kPadSize, &kMultiple, &kAnchor, &kBorder, &kFill},
        .prepare = [](const Arguments& args) -> std::shared_ptr<const Computation> {
            return std::make_shared<Pad>(args.input(), padsOf(args), args.choice<Border>(kBorder),
                                         args.number(kFill));
        },
        .suggest = [](const TensorDesc&) { return Values{{"pads", 16.0}}; },
        .alternatives =
            [](const Arguments&) {
                return std::vector<CandidateChange>{{"fill the padding with 0", {{"fill", 0.0}}},
                                                    {"fill the padding with 114", {{"fill", 114.0}}},
                                                    {"fill the padding with 128", {{"fill", 128.0}}}};
            }};
    return operation;
}

}  // namespace tl
