#include "core/engine/result_cache.h"

#include <algorithm>

namespace tl {

std::optional<Result> ResultCache::find(const Digest& key) {
    const auto found = std::ranges::find(results_, key, &Result::key);
    if (found == results_.end()) {
        return std::nullopt;
    }
    results_.splice(results_.begin(), results_, found);
    return *found;
}

void ResultCache::insert(const Result& result) {
    results_.push_front(result);
    results_.front().isCached = true;
    results_.front().compileMs = 0;
    bytes_ += result.tensor->desc().byteCount();
    trim();
}

void ResultCache::trim() {
    // Tiny tensors would otherwise pile up without end. A large model has a few thousand.
    constexpr std::size_t kMostResults = 4096;
    for (auto result = results_.end();
         result != results_.begin() && (bytes_ > budget_ || results_.size() > kMostResults);) {
        if ((--result)->tensor.use_count() == 1) {
            bytes_ -= result->tensor->desc().byteCount();
            result = results_.erase(result);
        }
    }
}

}  // namespace tl
