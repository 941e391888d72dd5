#pragma once

#include "core/io/common/format.h"

namespace tl {

std::vector<Format> imageFormats();
/// The file's bytes, for a tensor that PNG can hold.
std::vector<unsigned char> encodePngFile(const Tensor& picture);

}  // namespace tl
