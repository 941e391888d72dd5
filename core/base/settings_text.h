#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Steps, views and raw files are all described by words of the form key=value.
namespace tl {

struct Setting {
    std::string key;
    std::string value;
};

/// Splits at white space that is outside brackets and quotes, and not after a comma.
std::vector<std::string> splitWords(std::string_view text);
/// Throws UserError for a word of another form, and for a key that is given twice.
std::vector<Setting> parseSettings(std::span<const std::string> words);

}  // namespace tl
