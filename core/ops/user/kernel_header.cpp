#include "core/ops/user/kernel_header.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/number_text.h"

namespace tl {
namespace {

using Words = std::vector<std::string>;

double numberOf(std::string_view word) {
    const std::optional<double> number = numberFrom<double>(word);
    if (!number || !std::isfinite(*number)) {
        throw UserError(fmt::format("'{}' is not a number", word));
    }
    return *number;
}

/// Terms joined by + - * /, taken from left to right and rounded down. A term is a number or an axis's
/// letter.
std::int64_t lengthOf(std::string_view formula, const Dims& input) {
    constexpr double kLongest = 1 << 30;
    double length = 0;
    for (char sign = '+';; formula.remove_prefix(1)) {
        const std::string_view word = formula.substr(0, formula.find_first_of("+-*/"));
        const std::size_t axis =
            word.size() == 1 ? std::string_view("nchw").find(word) : std::string_view::npos;
        const double term =
            axis < kAllAxes.size() ? static_cast<double>(input[kAllAxes[axis]]) : numberOf(word);
        switch (sign) {
        case '+': length += term; break;
        case '-': length -= term; break;
        case '*': length *= term; break;
        default: length /= term;
        }
        formula.remove_prefix(word.size());
        if (formula.empty()) {
            break;
        }
        sign = formula.front();
    }
    if (!std::isfinite(length) || length < 1 || length > kLongest) {
        throw UserError(fmt::format("an axis would be {} long", length));
    }
    return static_cast<std::int64_t>(length);
}

void declare(KernelHeader& header, const Words& words, const TensorDesc& input) {
    const std::string& kind = words.front();
    if (kind == "@param" && (words.size() == 3 || words.size() == 5)) {
        constexpr std::array kTaken{"file", "timeout", "op", "enabled", "preset"};
        if (std::ranges::count(kTaken, words[1]) +
                std::ranges::count(header.parameters, words[1], &DeclaredParameter::name) >
            0) {
            throw UserError(fmt::format("the name {} is taken", words[1]));
        }
        const double fallback = numberOf(words[2]);
        const Interval slider = words.size() == 5
                                    ? Interval{numberOf(words[3]), numberOf(words[4])}
                                    : Interval{std::min(0.0, 2 * fallback), std::max(1.0, 2 * fallback)};
        if (slider.width() <= 0) {
            throw UserError("the slider's low end is not below its high end");
        }
        header.parameters.push_back({words[1], fallback, slider});
    } else if (kind == "@type" && words.size() == 2) {
        header.output.dtype = parseDType(words[1]);
    } else if (kind == "@shape" && words.size() == 5) {
        for (std::size_t i = 0; i < kAllAxes.size(); ++i) {
            const std::int64_t length = header.output.size[kAllAxes[i]] = lengthOf(words[i + 1], input.size);
            header.output.layout = length > 1 ? header.output.layout.with(kAllAxes[i]) : header.output.layout;
        }
        header.output.alpha = header.output.size.c == input.size.c ? input.alpha : Alpha::Unstated;
    } else {
        throw UserError("write @param NAME DEFAULT MIN MAX, @type TYPE or @shape N C H W");
    }
}

}  // namespace

KernelHeader KernelHeader::parse(std::string_view text, const TensorDesc& input, bool isStrict) {
    KernelHeader header{{}, input};
    std::istringstream lines{std::string(text)};
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (line.starts_with("#line ")) {
            number = numberFrom<int>(line.substr(6, line.find(' ', 6) - 6)).value_or(1) - 1;
        }
        const std::size_t comment = line.find_first_not_of(" \t");
        std::istringstream rest(comment != std::string::npos && line.compare(comment, 2, "//") == 0
                                    ? line.substr(comment + 2)
                                    : "");
        const Words words{std::istream_iterator<std::string>(rest), {}};
        try {
            if (!words.empty() && words.front().starts_with('@')) {
                declare(header, words, input);
            }
        } catch (const UserError& error) {
            if (isStrict) {
                throw UserError(fmt::format("line {}: {}", number, error.what()));
            }
        }
    }
    return header;
}

}  // namespace tl
