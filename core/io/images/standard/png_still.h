#pragma once

#include "core/io/images/codec/support.h"

// One picture's PNG stream, which is a whole file or a frame that was taken out of one.
namespace tl {

Page describePng(std::span<const std::uint8_t> stream, bool loadsIndices);
void decodePng(std::span<const std::uint8_t> stream, bool loadsIndices, std::span<std::byte> target);

}  // namespace tl
