#include <numeric>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/ops/fusion/rearrangement.h"
#include "core/ops/operation_list.h"

namespace tl {
namespace {

/// The first three reversed, where there are that many.
Asset swappedOrder(const TensorDesc& input) {
    std::vector<double> order(input.size.c);
    std::iota(order.begin(), order.end(), 0);
    std::reverse(order.begin(), order.begin() + (input.colorChannels() >= 3 ? 3 : 0));
    return Asset::of({{input.size.c}, order});
}

const Parameter kAsRgb{
    .key = "as_rgb",
    .label = "As RGB",
    .help = "Give three channels for any picture: repeat gray and drop alpha, as Pillow's convert does.",
    .kind = ParameterKind::Flag,
    .fallback = false};
const Parameter kOrder{.key = "order",
                       .label = "Order",
                       .help = "The input channels to take, counted from 0.",
                       .kind = ParameterKind::Matrix,
                       .derive = [](const Arguments& args) -> Value { return swappedOrder(args.input()); },
                       .whenAbsent = "red and blue swapped",
                       .isWhole = true,
                       .limits = {0, 1 << 30},
                       .onlyIf = [](const Arguments& args) { return !args.flag(kAsRgb); }};

class Channels final : public Rearrangement {
public:
    Channels(const TensorDesc& input, const TensorDesc& output, std::vector<std::int64_t> order)
        : Rearrangement(input, output), order_(std::move(order)) {}

    Dims sourceOf(const Dims& at) const override { return {at.n, order_[at.c], at.h, at.w}; }
    bool movesChannels() const override { return true; }

private:
    std::vector<std::int64_t> order_;
};

std::vector<std::int64_t> orderOf(const Arguments& args) {
    args.allowOneOf({&kOrder, &kAsRgb});
    if (!args.flag(kAsRgb)) {
        const auto given = args.array(kOrder);
        return {given->values.begin(), given->values.end()};
    }
    const std::int64_t channels = args.input().size.c;
    if (channels > 4) {
        throw UserError(fmt::format(
            "as_rgb takes up to four channels, but the input has {}; give order instead", channels));
    }
    return channels < 3 ? std::vector<std::int64_t>(3) : std::vector<std::int64_t>{0, 1, 2};
}

std::shared_ptr<const Computation> prepareChannels(const Arguments& args) {
    const TensorDesc& input = args.input();
    const std::vector<std::int64_t> order = orderOf(args);
    if (std::ranges::max(order) >= input.size.c) {
        throw UserError(fmt::format("order names channel {}, but the input's are 0 to {}",
                                    std::ranges::max(order), input.size.c - 1));
    }
    TensorDesc output = input.withoutProfile();
    output.layout = input.layout.with(Axis::C);
    output.size.c = std::ssize(order);
    output.alpha = order.size() > 1 && order.back() == input.size.c - 1 ? input.alpha : Alpha::Unstated;
    return std::make_shared<Channels>(input, output, order);
}

}  // namespace

const Operation& operations::channels() {
    static const Operation operation{
        .name = "channels",
        .title = "Channels",
        .help = "Reorders, drops or repeats channels.",
        .keywords = "bgr rgb swap swizzle select drop alpha",
        .parameters = {&kOrder, &kAsRgb},
        .prepare = prepareChannels,
        .insertions = [](const TensorDesc& input) {
            return input.colorChannels() == 3
                       ? std::vector<CandidateChange>{{"swap the channels between RGB and BGR",
                                                       {{"order", swappedOrder(input)}}}}
                       : std::vector<CandidateChange>();
        }};
    return operation;
}

}  // namespace tl
