#include "core/interchange/operators/pictures.h"

#include <fmt/core.h>

#include "core/ops/neural/convolution.h"

namespace tl::interchange {
namespace {

AxisOrder channelsLast(const GraphTensor& tensor) {
    if (tensor.rank() != 3 && tensor.rank() != 4) {
        throw UserError(fmt::format("it is supported on rows and pictures, but its input is {}",
                                    formatShape(tensor.shape)));
    }
    return tensor.rank() == 3 ? AxisOrder{0, 2, 1} : AxisOrder{0, 2, 3, 1};
}

}  // namespace

int pictureNodeOf(StepBuilder& steps, const GraphTensor& tensor) {
    const int node = steps.storedNodeOf(tensor, channelsLast(tensor));
    const Shape& shape = tensor.shape;
    return steps.view(node, {shape[0], tensor.rank() == 4 ? shape[2] : 1, shape.back(), shape[1]});
}

GraphTensor onPicture(StepBuilder& steps, const Operation& operation, Values values,
                      const GraphTensor& tensor) {
    const int node = steps.add(operation, std::move(values), {pictureNodeOf(steps, tensor)});
    const auto [n, c, h, w] = steps.descAt(node).size;
    if (steps.descAt(node).dtype != steps.storageOf(tensor.type) || (tensor.rank() == 3 && h > 1)) {
        throw UserError(fmt::format("it is not supported on {} {}", formatShape(tensor.shape),
                                    traitsOf(tensor.type).name));
    }
    return {tensor.type,  tensor.rank() == 4 ? Shape{n, c, h, w} : Shape{n, c, w},
            node,         channelsLast(tensor),
            std::nullopt, tensor.rank() == 4 ? "nchw" : ""};
}

std::optional<GraphTensor> foldIntoConvolution(StepBuilder& steps, const GraphTensor& tensor,
                                               std::vector<double> scales, std::vector<double> shifts) {
    const ChainStep* maker = tensor.node ? steps.makerOf(*tensor.node) : nullptr;
    if (maker == nullptr || !is<Convolution>(*maker->computation) || tensor.order.back() != 1 ||
        maker->computation->output().size.c != std::ssize(scales) ||
        maker->arguments.value().values().contains("scale")) {
        return std::nullopt;
    }
    Values values = maker->arguments.value().values();
    if (const auto bias = maker->arguments.value().array(maker->operation->parameter("bias"))) {
        for (std::size_t c = 0; c < shifts.size(); ++c) {
            shifts[c] += scales[c] * bias->values[c % bias->values.size()];
        }
    }
    values["scale"] = std::move(scales);
    values["bias"] = std::move(shifts);
    try {
        return tensor.movedTo(steps.add(*maker->operation, std::move(values), std::vector(maker->inputs)),
                              tensor.shape);
    } catch (const UserError&) {
        // The new weights are too large for their type, which the separate steps' results need not be.
        return std::nullopt;
    }
}

void WindowAxis::pad(std::int64_t total, bool putsOddAfter) {
    before = putsOddAfter ? total / 2 : total - total / 2;
    after = total - before;
}

std::vector<WindowAxis> windowOf(const Call& call, const Shape& taps) {
    const std::size_t count = taps.size();
    if (count == 0 || call.input().rank() != count + 2 || std::ranges::min(taps) < 1 ||
        std::ranges::max(taps) > 1 << 24) {
        throw UserError(fmt::format("a window of {} does not suit its input of {}", formatShape(taps),
                                    formatShape(call.input().shape)));
    }
    const Shape strides = call.wholes("strides", count, 1);
    const Shape dilations = call.wholes("dilations", count, 1);
    const Shape pads = call.wholes("pads", 2 * count, 0);
    const std::string rule = call.text("auto_pad", "NOTSET");
    std::vector<WindowAxis> window;
    for (std::size_t i = 0; i < count; ++i) {
        WindowAxis& axis = window.emplace_back(WindowAxis{call.input().shape[i + 2], taps[i], strides[i],
                                                          dilations[i], pads[i], pads[i + count]});
        if (rule == "SAME_UPPER" || rule == "SAME_LOWER") {
            const std::int64_t lastStart = (axis.length - 1) / axis.stride * axis.stride;
            axis.pad(std::max<std::int64_t>(0, lastStart + axis.reach() - axis.length), rule == "SAME_UPPER");
        } else if (rule == "VALID") {
            axis.pad(0, true);
        } else if (rule != "NOTSET" && !rule.empty()) {
            refuseValue("auto_pad", rule);
        }
    }
    return window;
}

Value pairOf(const std::vector<WindowAxis>& window, std::int64_t WindowAxis::* member) {
    return pairValue((window.size() > 1 ? window.front() : WindowAxis()).*member, window.back().*member);
}

Values windowValues(std::vector<WindowAxis> window) {
    window.insert(window.begin(), window.size() == 1 ? 1 : 0, WindowAxis());
    return {{"strides", pairOf(window, &WindowAxis::stride)},
            {"pads", numbersOf({window[0].before, window[1].before, window[0].after, window[1].after})}};
}

}  // namespace tl::interchange
