#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace tl {

/// The number that all of `text` spells, in any locale. Nothing where it spells none, or one that `Number`
/// cannot hold. `notation` is what std::from_chars takes, such as an integer's base.
template <class Number>
std::optional<Number> numberFrom(std::string_view text, auto... notation) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, notation...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace tl
