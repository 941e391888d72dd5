#pragma once

#include <string_view>

namespace tl {

/// The orientation in a block of EXIF data, with or without the prefix that JPEG gives it. 1 where there is
/// none.
int exifOrientation(std::string_view exif);

}  // namespace tl
