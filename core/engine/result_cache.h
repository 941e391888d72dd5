#pragma once

#include <list>

#include "core/engine/engine.h"

namespace tl {

/// Finished results by their keys. Past its budget it drops those used least recently, but never one that is
/// still held elsewhere: that would free nothing.
class ResultCache {
public:
    explicit ResultCache(std::int64_t budget) : budget_(budget) {}

    std::optional<Result> find(const Digest& key);
    void insert(const Result& result);
    std::int64_t bytes() const { return bytes_; }

private:
    void trim();

    /// Most recently used first.
    std::list<Result> results_;
    std::int64_t budget_;
    std::int64_t bytes_ = 0;
};

}  // namespace tl
