#pragma once

#include <filesystem>

#include "core/tensor/number_array.h"

namespace tl {

NumberArray readTable(const std::filesystem::path& path);

}  // namespace tl
