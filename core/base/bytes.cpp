#include "core/base/bytes.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <sys/mman.h>

#include "core/base/errors.h"

namespace tl {

Bytes::Bytes(std::size_t size) : size_(size) {
    constexpr std::size_t kVectorAlignment = 128;
    constexpr std::size_t kHugePage = std::size_t{2} << 20U;
    // An integrated GPU uses memory in place only if it starts on a page.
    constexpr std::size_t kPage = 4096;
    const bool isLarge = size >= kHugePage;
    const std::size_t alignment = size >= kPage ? kPage : kVectorAlignment;
    void* memory = nullptr;
    if (posix_memalign(&memory, isLarge ? kHugePage : alignment, size) != 0) {
        throw UserError(fmt::format("there is not enough memory for {} MiB", size >> 20U));
    }
    if (isLarge) {
        // First touching a picture's worth of small pages takes longer than most kernels do.
        madvise(memory, size, MADV_HUGEPAGE);
    }
    data_.reset(static_cast<std::byte*>(memory));
}

Bytes Bytes::copyOf(std::span<const std::byte> source) {
    Bytes copy(source.size());
    std::ranges::copy(source, copy.data());
    return copy;
}

Bytes Bytes::borrowing(std::span<const std::byte> source, std::size_t alignment) {
    if (reinterpret_cast<std::uintptr_t>(source.data()) % alignment != 0) {
        return copyOf(source);
    }
    Bytes borrowed;
    borrowed.data_ = {const_cast<std::byte*>(source.data()), Free(false)};
    borrowed.size_ = source.size();
    return borrowed;
}

void Bytes::Free::operator()(std::byte* data) const {
    std::free(isOwner ? data : nullptr);
}

}  // namespace tl
