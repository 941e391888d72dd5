#include "core/ops/common/axes.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/number_text.h"

namespace tl {

std::vector<std::size_t> axesOf(const Arguments& args, const Parameter& parameter, const TensorDesc& tensor) {
    const std::string letters = tensor.layout.name();
    const std::string text = args.text(parameter);
    std::vector<std::size_t> axes;
    for (const auto part : std::views::split(text, ',')) {
        const std::string_view word(part.begin(), part.end());
        const std::optional<int> number = numberFrom<int>(word);
        const std::size_t before = axes.size();
        for (std::int64_t place = 0; place < std::ssize(letters); ++place) {
            if (number ? place == *number || place - std::ssize(letters) == *number
                       : letters[place] == word.front()) {
                if (std::ranges::count(axes, place) > 0) {
                    throw UserError(fmt::format("{} names axis {} twice", parameter.key, word));
                }
                axes.push_back(place);
            }
        }
        if (axes.size() == before) {
            throw UserError(
                fmt::format("{} names axis {}, but the input is {}", parameter.key, word, tensor.text()));
        }
    }
    return axes;
}

std::size_t axisOf(const Arguments& args, const Parameter& parameter, const TensorDesc& tensor) {
    const std::vector<std::size_t> axes = axesOf(args, parameter, tensor);
    if (axes.size() > 1) {
        throw UserError(fmt::format("{} takes one axis, but {} is {} axes of {}; give a number",
                                    parameter.key, args.text(parameter), axes.size(), tensor.text()));
    }
    return axes.front();
}

bool namesLetters(const Arguments& args, const Parameter& parameter) {
    return std::ranges::any_of(args.text(parameter),
                               [](unsigned char letter) { return std::isalpha(letter) != 0; });
}

}  // namespace tl
