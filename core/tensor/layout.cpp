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

}  // namespace

char letterOf(Axis axis) {
    return kLetters[static_cast<std::size_t>(axis)];
}

Layout Layout::parse(std::string_view text) {
    const auto refusal = [text] {
        return UserError(fmt::format(
            "'{}' is not a layout; name h, w and optionally n and c once each, as in hwc or nchw", text));
    };
    Layout layout;
    layout.rank_ = 0;
    for (const char letter : withoutAlias(text)) {
        const std::size_t index = kLetters.find(letter);
        if (index == std::string_view::npos || layout.has(kAllAxes[index])) {
            throw refusal();
        }
        layout.axes_.at(layout.rank_++) = kAllAxes[index];
    }
    if (!layout.has(Axis::H) || !layout.has(Axis::W)) {
        throw refusal();
    }
    return layout;
}

bool Layout::has(Axis axis) const {
    return std::ranges::count(axes(), axis) > 0;
}

Layout Layout::with(Axis axis) const {
    if (has(axis)) {
        return *this;
    }
    return parse(axis == Axis::N ? letterOf(axis) + name() : name() + letterOf(axis));
}

std::string Layout::name() const {
    std::string text;
    for (const Axis axis : axes()) {
        text += letterOf(axis);
    }
    return text;
}

}  // namespace tl
