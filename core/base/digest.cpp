#include "core/base/digest.h"

#include <array>

#include <fmt/core.h>
#include <xxhash.h>

namespace tl {

Digest Digest::then(std::span<const std::byte> bytes) const {
    const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
    const std::array<std::uint64_t, 4> pair{high_, low_, part.high64, part.low64};
    const XXH128_hash_t joined = XXH3_128bits(pair.data(), sizeof(pair));
    Digest result;
    result.high_ = joined.high64;
    result.low_ = joined.low64;
    return result;
}

std::string Digest::hex() const {
    return fmt::format("{:016x}{:016x}", high_, low_);
}

}  // namespace tl
