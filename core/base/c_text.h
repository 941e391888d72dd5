// What little the program must know of C's syntax, to read a user's kernel.
#pragma once

#include <string>
#include <string_view>

namespace tl {

/// With spaces in the place of each comment, so that everything else keeps its line and column.
std::string withoutComments(std::string_view source);
/// Whether it occurs as a whole name.
bool hasWord(std::string_view code, std::string_view word);

}  // namespace tl
