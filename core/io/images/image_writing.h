#pragma once

#include "core/io/common/format.h"
#include "core/io/images/codec/image_codec.h"

namespace tl {

/// What a format is known to store as it is. The codec would convert anything else without a word.
struct ImageWriter {
    ImageFormat format;
    std::vector<DType> types;
    /// Empty for a format that takes any count and says whether the last is alpha. In the others, the last of
    /// two or four channels is always straight alpha.
    std::vector<std::int64_t> channels;
    std::int64_t maxSide = 1'000'000;
    bool hasPages = false;
    bool hasProfile = true;
    Fidelity fidelity = Fidelity::Lossless;

    /// See Format::obstacle.
    std::string obstacle(const TensorDesc& desc) const;
    /// What writing such a tensor converts, assumes or leaves out.
    std::vector<std::string> notes(const TensorDesc& desc) const;
    /// The file's bytes, for a tensor that meets no obstacle.
    std::vector<unsigned char> encode(const Tensor& tensor, const SaveOptions& options) const;
};

}  // namespace tl
