#pragma once

#include "core/explain/geometry/registration.h"
#include "core/explain/memory/dump_picture.h"

namespace tl {

struct LocatedDump {
    DumpPicture dump;
    Registration registration;
};

/// Finds the reading under which the file shows a part of `source`. `expected` is the size that the chain
/// gives. Nothing for an unrelated picture.
std::optional<LocatedDump> locateDump(const Picture& source, const Tensor& file, const Dims& expected,
                                      const std::stop_token& stop);

}  // namespace tl
