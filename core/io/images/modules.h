#pragma once

#include "core/io/images/codec/image_codec.h"

namespace tl {

/// Loads the format's module, the first time that it is needed. Throws UserError where it is missing.
const ImageCodec& codecFor(ImageFormat format);

}  // namespace tl
