#pragma once

#include <stop_token>

#include "core/base/errors.h"

namespace tl {

inline void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Cancelled();
    }
}

}  // namespace tl
