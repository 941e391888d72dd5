#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace tl {

void parallelFor(std::int64_t count, const std::function<void(std::int64_t)>& work) {
    std::atomic<std::int64_t> next = 0;
    const auto drain = [&] {
        try {
            for (std::int64_t i = next++; i < count; i = next++) {
                work(i);
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> others;
    for (std::int64_t i = 1; i < std::min<std::int64_t>(count, std::thread::hardware_concurrency()); ++i) {
        others.push_back(std::async(std::launch::async, drain));
    }
    drain();
    for (std::future<void>& other : others) {
        other.get();
    }
}

}  // namespace tl
