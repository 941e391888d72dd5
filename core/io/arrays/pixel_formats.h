#pragma once

#include "core/io/common/input_options.h"
#include "core/io/common/stored_array.h"

// The packed and planar formats of cameras and video decoders.

namespace tl {

/// Rows of one length that follow one another in a file.
struct RawPlane {
    std::int64_t rows = 0;
    std::int64_t rowBytes = 0;
    /// From one row to the next.
    std::int64_t stride = 0;
};

/// Those of one frame, in the file's order. Throws UserError.
std::vector<RawPlane> planesOfFormat(const RawOptions& raw);

/// A mosaic becomes hw. Video becomes hwc with Y, Cb and Cr, where each pixel repeats its block's chroma.
/// `frame` has the planes' rows without their padding.
StoredArray unpackFrame(const RawOptions& raw, const Bytes& frame);

}  // namespace tl
