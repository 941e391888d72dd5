#include "core/base/note.h"

#include <fmt/core.h>

namespace tl {

std::string Note::line() const {
    return step > 0 ? fmt::format("step {} ({}): {}", step, operation, text) : text;
}

}  // namespace tl
