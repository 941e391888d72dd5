#pragma once

#include <algorithm>
#include <vector>

#include "core/base/note.h"

namespace tl::test {

inline std::vector<std::string> linesOf(const std::vector<Note>& notes) {
    std::vector<std::string> lines;
    std::ranges::transform(notes, std::back_inserter(lines), &Note::line);
    return lines;
}

}  // namespace tl::test
