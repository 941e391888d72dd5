#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/devices/common/stopwatch.h"

namespace tl::test {

inline double millisecondsOf(const std::function<void()>& work) {
    const Stopwatch clock;
    work();
    return clock.ms();
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

}  // namespace tl::test
