#include "core/ops/common/padding.h"

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/device_plan.h"

namespace tl {
namespace {

enum class AutoPad { SameUpper, SameLower, Valid };

}  // namespace

Parameter windowPadsParameter(Value fallback) {
    return {.key = "pads",
            .label = "Pads",
            .help = "Padding at the top, left, bottom and right, or one of ONNX's rules.",
            .kind = ParameterKind::Sides,
            .choices = {"same_upper", "same_lower", "valid"},
            .fallback = std::move(fallback),
            .isWhole = true,
            .limits = {0, kMaxReach},
            .isRare = true,
            .isTriedByExplain = true};
}

Sides windowPads(const Arguments& args, const Parameter& pads, const Pair& reach, const Pair& strides) {
    if (!args.holdsChoice(pads)) {
        return args.sides(pads);
    }
    const auto rule = args.choice<AutoPad>(pads);
    if (rule == AutoPad::Valid) {
        return {};
    }
    const auto total = [](std::int64_t length, int stride, int span) {
        return static_cast<int>(
            std::max<std::int64_t>(0, (divideUp(length, stride) - 1) * stride + span - length));
    };
    const int down = total(args.input().size.h, strides.y, reach.y);
    const int across = total(args.input().size.w, strides.x, reach.x);
    const int lower = rule == AutoPad::SameLower ? 1 : 0;
    const int top = (down + lower) / 2;
    const int left = (across + lower) / 2;
    return {top, left, down - top, across - left};
}

TensorDesc windowOutput(const TensorDesc& input, const Sides& pads, const Pair& reach, const Pair& strides) {
    const std::int64_t height = input.size.h + pads.top + pads.bottom;
    const std::int64_t width = input.size.w + pads.left + pads.right;
    if (height < reach.y || width < reach.x) {
        throw UserError(fmt::format("the window spans {}×{} but the padded input is only {}×{}; add pads",
                                    reach.y, reach.x, height, width));
    }
    TensorDesc output = input;
    output.size.h = (height - reach.y) / strides.y + 1;
    output.size.w = (width - reach.x) / strides.x + 1;
    return output;
}

}  // namespace tl
