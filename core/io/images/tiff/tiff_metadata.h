#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tiffio.h>

namespace tl {

/// What ImageJ, OME, MetaMorph, tifffile and GDAL say about a page, in its description and their own tags.
struct TiffMetadata {
    explicit TiffMetadata(TIFF* tiff);

    /// The planes of the whole stack. A large stack has only its first page, and the other planes follow it.
    std::int64_t stackPlanes = 1;
    /// The value of the pieces that a sparse file leaves out.
    double nodata = 0;
    std::vector<std::string> notes;
};

}  // namespace tl
