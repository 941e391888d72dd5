#include "core/base/settings_text.h"

#include <algorithm>
#include <cctype>

#include "core/base/errors.h"

namespace tl {

std::vector<std::string> splitWords(std::string_view text) {
    std::vector<std::string> words(1);
    int depth = 0;
    bool isQuoted = false;
    bool isEscaped = false;
    for (const char letter : text) {
        if (!isQuoted && depth <= 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
            if (!words.back().ends_with(',')) {
                words.emplace_back();
            }
            continue;
        }
        words.back() += letter;
        isQuoted = isQuoted != (letter == '"' && !isEscaped);
        isEscaped = isQuoted && letter == '\\' && !isEscaped;
        if (!isQuoted) {
            depth += (letter == '[' || letter == '{' ? 1 : 0) - (letter == ']' || letter == '}' ? 1 : 0);
        }
    }
    std::erase(words, "");
    return words;
}

std::vector<Setting> parseSettings(std::span<const std::string> words) {
    std::vector<Setting> settings;
    for (const std::string& word : words) {
        const std::size_t equals = word.find('=');
        if (equals == std::string::npos) {
            throw UserError("'" + word + "' is not of the form key=value");
        }
        const std::string key = word.substr(0, equals);
        if (std::ranges::count(settings, key, &Setting::key) > 0) {
            throw UserError(key + " is given twice");
        }
        settings.push_back({key, word.substr(equals + 1)});
    }
    return settings;
}

}  // namespace tl
