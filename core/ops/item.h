#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tl {

/// What a user's kernel is given for an argument, a define or a size: a number, a text such as a formula, or
/// a list.
struct Item {
    std::optional<double> number;
    std::string text;
    std::vector<Item> list;

    static Item of(double value) { return {.number = value}; }
    static Item of(std::string words) { return {.text = std::move(words)}; }
    /// A number, a text, or several of them between commas.
    static Item parse(std::string_view typed);

    /// Its list, or itself alone.
    std::vector<Item> asList() const { return list.empty() ? std::vector{*this} : list; }
    /// What `parse` takes.
    std::string typed() const;

    bool operator==(const Item&) const = default;
};

using NamedItems = std::map<std::string, Item, std::less<>>;

}  // namespace tl
