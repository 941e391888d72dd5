#pragma once

#include "core/io/common/format.h"

namespace tl {

std::vector<Format> imageFormats();
/// Any extension that no other format claims: the image codec may know it.
Format otherImageFormat();

}  // namespace tl
