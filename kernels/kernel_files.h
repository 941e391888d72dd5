#pragma once

#include <string_view>

namespace tl {

/// The text of a .cl file in this folder, embedded at build time.
std::string_view kernelFile(std::string_view name);

}  // namespace tl
