#include "core/base/c_text.h"

#include <algorithm>
#include <cctype>

namespace tl {
namespace {

/// Past the quote that ends the literal at `start`, or at the end of its line.
std::size_t endOfLiteral(std::string_view source, std::size_t start) {
    std::size_t at = start + 1;
    while (at < source.size() && source[at] != source[start] && source[at] != '\n') {
        at += source[at] == '\\' ? 2 : 1;
    }
    return at + 1;
}

}  // namespace

std::string withoutComments(std::string_view source) {
    std::string code(source);
    for (std::size_t at = source.find_first_of("/\"'"); at < source.size();
         at = source.find_first_of("/\"'", at)) {
        const std::string_view start = source.substr(at, 2);
        if (start != "//" && start != "/*") {
            at = start[0] == '/' ? at + 1 : endOfLiteral(source, at);
            continue;
        }
        const std::size_t last = start == "//" ? source.find('\n', at) : source.find("*/", at + 2);
        const std::size_t end = last == std::string::npos ? source.size() : last + (start == "//" ? 0 : 2);
        for (; at < end; ++at) {
            code[at] = code[at] == '\n' ? '\n' : ' ';
        }
    }
    return code;
}

bool hasWord(std::string_view code, std::string_view word) {
    const auto isInName = [&](std::size_t at) {
        return at < code.size() &&
               (std::isalnum(static_cast<unsigned char>(code[at])) != 0 || code[at] == '_');
    };
    for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) {
        if (!isInName(at - 1) && !isInName(at + word.size())) {
            return true;
        }
    }
    return false;
}

}  // namespace tl
