#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/base/digest.h"

namespace tl {

/// Keeps results that are costly to work out. Threads may share it.
class Memo {
public:
    /// What `make` gave on the first call with this key. The key must cover everything that `make` reads,
    /// and stand for one type. Nothing is kept where `make` throws.
    template <class Make, class Result = std::invoke_result_t<Make>>
    std::shared_ptr<const Result> get(const Digest& key, Make make) {
        const std::scoped_lock lock(mutex_);
        std::shared_ptr<const void>& result = results_[key];
        if (!result) {
            result = std::make_shared<const Result>(make());
        }
        return std::static_pointer_cast<const Result>(result);
    }

private:
    std::mutex mutex_;
    std::map<Digest, std::shared_ptr<const void>> results_;
};

}  // namespace tl
