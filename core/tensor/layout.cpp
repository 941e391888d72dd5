#include "core/tensor/layout.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

constexpr std::string_view kLetters = "nchw";

std::string_view withoutAlias(std::string_view text) {
    if (text == "yxfb") {
        return "hwcn";
    }
    return text == "bfyx" ? "nchw" : text;
}

std::string withOneBatchAxis(std::string_view letters) {
    std::string folded;
    std::ranges::unique_copy(letters, std::back_inserter(folded),
                             [](char first, char second) { return first == 'n' && second == 'n'; });
    return folded;
}

}  // namespace

char letterOf(Axis axis) {
    return kLetters[static_cast<std::size_t>(axis)];
}

Axis axisOf(char letter) {
    return kAllAxes.at(kLetters.find(letter));
}

bool Layout::isValid(std::string_view letters) {
    const std::string folded = withOneBatchAxis(letters);
    return letters.size() <= kMaxRank && std::ranges::all_of(folded, [&](char letter) {
               return kLetters.find(letter) != std::string::npos && std::ranges::count(folded, letter) == 1;
           });
}

Layout Layout::parse(std::string_view text) {
    const std::string_view letters = withoutAlias(text);
    if (!isValid(letters)) {
        throw UserError(
            fmt::format("'{}' is not a layout; name each axis with n, c, h or w, as in hwc or nchw. Only n "
                        "may repeat, as in nnchw",
                        text));
    }
    Layout layout;
    layout.batchRank_ = std::ranges::count(letters, 'n');
    layout.hasHeight_ = letters.find('h') != std::string::npos;
    layout.hasWidth_ = letters.find('w') != std::string::npos;

    std::string order = withOneBatchAxis(letters);
    if (!layout.hasWidth_) {
        const std::size_t beforeChannels = order.size() - (order.ends_with('c') ? 1 : 0);
        order.insert(layout.hasHeight_ ? order.find('h') + 1 : beforeChannels, "w");
    }
    if (!layout.hasHeight_) {
        order.insert(order.find('w'), "h");
    }
    std::ranges::transform(order, layout.axes_.begin(), axisOf);
    layout.axisCount_ = order.size();
    return layout;
}

bool Layout::has(Axis axis) const {
    if (axis == Axis::H || axis == Axis::W) {
        return axis == Axis::H ? hasHeight_ : hasWidth_;
    }
    return std::ranges::count(axes(), axis) > 0;
}

Layout Layout::with(Axis axis) const {
    if (has(axis)) {
        return *this;
    }
    if (rank() == kMaxRank) {
        throw UserError(fmt::format("{} has no {} axis, and a tensor has at most {} axes", name(),
                                    letterOf(axis), kMaxRank));
    }
    if (axis == Axis::N || axis == Axis::C) {
        return parse(axis == Axis::N ? 'n' + name() : name() + 'c');
    }
    Layout wider = *this;
    (axis == Axis::H ? wider.hasHeight_ : wider.hasWidth_) = true;
    return parse(wider.name());
}

Layout Layout::withBatchRank(std::size_t count) const {
    Layout layout = *this;
    layout.batchRank_ = count;
    return parse(layout.name());
}

std::string Layout::name() const {
    std::string text;
    for (const Axis axis : axes()) {
        if (has(axis)) {
            text.append(axis == Axis::N ? batchRank_ : 1, letterOf(axis));
        }
    }
    return text;
}

std::string Layout::order() const {
    std::string text;
    std::ranges::transform(axes(), std::back_inserter(text), letterOf);
    return text;
}

}  // namespace tl
