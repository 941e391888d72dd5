#pragma once

#include "core/explain/memory/dump_reading.h"

namespace tl {

/// A dump as a picture, under one reading of its memory.
struct DumpPicture {
    /// Nothing where the file is read as it is stored.
    std::optional<DumpReading> reading;
    DType type = DType::F32;
    Picture values;
    /// Without blank lines.
    Picture shown;
    /// What the geometry is measured in: the same, without a jump where bytes changed their sign.
    Picture smooth;
    bool isWrapped = false;
    /// The values at a blank edge, one for each channel. Empty where there is none.
    std::vector<float> padding;
    /// Whether the lines at a blank edge repeat the picture's outermost one.
    bool repeatsEdge = false;

    static DumpPicture of(const Tensor& file, const std::optional<DumpReading>& reading);
};

}  // namespace tl
