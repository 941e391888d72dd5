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

const Parameter kOrder{.key = "order",
                       .label = "Order",
                       .help = "The input channels to take, counted from 0.",
                       .kind = ParameterKind::Matrix,
                       .derive = [](const Arguments& args) -> Value { return swappedOrder(args.input()); },
                       .whenAbsent = "red and blue swapped",
                       .isWhole = true,
                       .limits = {0, 1 << 30}};

class Channels final : public Rearrangement {
public:
    Channels(const TensorDesc& input, const TensorDesc& output, std::vector<std::int64_t> order)
        : Rearrangement(input, output), order_(std::move(order)) {}

    Dims sourceOf(const Dims& at) const override { return {at.n, order_[at.c], at.h, at.w}; }
    bool movesChannels() const override { return true; }

private:
    std::vector<std::int64_t> order_;
};

std::shared_ptr<const Computation> prepare(const Arguments& args) {
    const TensorDesc& input = args.input();
    const auto given = args.array(kOrder);
    const std::vector<std::int64_t> order(given->values.begin(), given->values.end());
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
        .parameters = {&kOrder},
        .prepare = prepare,
        .insertions = [](const TensorDesc& input) {
            return input.colorChannels() == 3
                       ? std::vector<CandidateChange>{{"swap the channels between RGB and BGR",
                                                       {{"order", swappedOrder(input)}}}}
                       : std::vector<CandidateChange>();
        }};
    return operation;
}

}  // namespace tl
