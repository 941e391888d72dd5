#pragma once

#include "core/explain/geometry/registration.h"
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
    /// The values at a blank edge, one for each channel. Empty where there is none.
    std::vector<float> padding;

    static DumpPicture of(const Tensor& file, const std::optional<DumpReading>& reading);
};

struct LocatedDump {
    DumpPicture dump;
    Registration registration;
};

/// Finds the reading under which the file shows a part of `source`. `expected` is the size that the chain gives.
/// Nothing for an unrelated picture.
std::optional<LocatedDump> locateDump(const Picture& source, const Tensor& file, const Dims& expected,
                                      const std::stop_token& stop);

}  // namespace tl
