#pragma once

#include <cstdint>
#include <functional>

namespace tl {

/// Calls `work(i)` for each i below `count`, on all cores. The first exception ends the loop and is rethrown.
void parallelFor(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace tl
