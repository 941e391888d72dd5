#include "core/ops/user/kernel_formulas.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>

#include "core/base/c_text.h"
#include "core/base/errors.h"
#include "core/base/nearest_name.h"

namespace tl {
namespace {

/// In the order of the axes.
constexpr std::array<std::string_view, 4> kSizeNames{"images", "channels", "height", "width"};

}  // namespace

double KernelFormulas::evaluate(const Item& item, Division division, int depth) const {
    constexpr int kDeepest = 6;
    if (!item.list.empty()) {
        throw UserError(fmt::format("'{}' is a list, where one number belongs", item.typed()));
    }
    const auto valueOfName = [&](std::string_view name) {
        if (const auto* axis = std::ranges::find(kSizeNames, name); axis != kSizeNames.end()) {
            return static_cast<double>(size_[kAllAxes[axis - kSizeNames.begin()]]);
        }
        const auto define = defines_.find(name);
        if (define == defines_.end()) {
            std::vector known(kSizeNames.begin(), kSizeNames.end());
            std::ranges::copy(std::views::keys(defines_), std::back_inserter(known));
            throw UserError(unknownName("name", name, known));
        }
        if (depth == kDeepest) {
            throw UserError(fmt::format("{} is defined by itself", name));
        }
        return evaluate(define->second, division, depth + 1);
    };
    return item.number ? *item.number : evaluateArithmetic(item.text, valueOfName, division);
}

double KernelFormulas::valueOf(const Item& item, Division division, std::string_view what) const {
    try {
        return evaluate(item, division, 0);
    } catch (const UserError& error) {
        throw UserError(fmt::format("{}: {}", what, error.what()));
    }
}

double KernelFormulas::wholeOf(const Item& item, std::string_view what) const {
    const double value = valueOf(item, Division::Whole, what);
    if (item.number && value != std::floor(value)) {
        throw UserError(fmt::format("{} takes a whole number, not {}", what, value));
    }
    return std::floor(value);
}

std::vector<std::int64_t> KernelFormulas::lengthsOf(const Item& list, std::int64_t longest,
                                                    std::string_view what) const {
    std::vector<std::int64_t> lengths;
    for (const Item& item : list.asList()) {
        const double length = wholeOf(item, what);
        if (length < 1 || length > static_cast<double>(longest)) {
            throw UserError(fmt::format("{} must be from 1 to {}, but {}{}", what, longest,
                                        item.number ? "it is " : item.text + " is ",
                                        Item::of(length).typed()));
        }
        lengths.push_back(static_cast<std::int64_t>(length));
    }
    return lengths;
}

std::string KernelFormulas::defineLines(const NamedItems& arguments) const {
    std::string lines;
    for (const auto& [name, item] : defines_) {
        std::string text = item.typed();
        const auto isSize = [&](std::string_view size) {
            return hasWord(text, size) && !arguments.contains(size);
        };
        if (std::ranges::any_of(kSizeNames, isSize)) {
            text = Item::of(valueOf(item, Division::Whole, "defines: " + name)).typed();
        }
        const std::string head = name.substr(0, name.find('('));
        const bool isName = !head.empty() && std::ranges::all_of(head, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_';
        });
        if (!isName || (name + text).find_first_of("\r\n") != std::string::npos) {
            throw UserError(
                fmt::format("defines: '{}' must be a macro's name, with a value on one line", name));
        }
        lines += fmt::format("#define {} {}\n", name, text);
    }
    return lines;
}

}  // namespace tl
