#pragma once

#include "core/io/common/format.h"

namespace tl {

std::vector<unsigned char> encodeImage(const Tensor& tensor, const std::string& format,
                                       const SaveOptions& options);
std::vector<Format> imageFormats();
/// Any extension that no other format claims: the image codec may know it.
Format otherImageFormat();

}  // namespace tl
