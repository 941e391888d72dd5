#pragma once

#include <string_view>

namespace tl {

/// The text of a .cl file in this folder, or of a file in host, embedded at build time.
std::string_view kernelFile(std::string_view name);

}  // namespace tl
