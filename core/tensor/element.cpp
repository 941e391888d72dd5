#include "core/tensor/element.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/number_text.h"

namespace tl {

static_assert(std::endian::native == std::endian::little, "tensors are little-endian in memory");

std::uint32_t encodeElement(DType type, double value) {
    if (type == DType::F32) {
        return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    }
    if (type == DType::F16) {
        return toHalf(value);
    }
    const Interval limits = limitsOf(type);
    const double fitted = std::isnan(value) ? 0 : std::clamp(std::rint(value), limits.low, limits.high);
    const std::uint64_t mask = (1ULL << (8 * sizeOf(type))) - 1;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(fitted)) & mask;
}

void storeElement(DType type, std::byte* data, std::int64_t index, double value) {
    const std::uint32_t bits = encodeElement(type, value);
    const int size = sizeOf(type);
    std::memcpy(data + index * size, &bits, size);
}

double roundTo(DType type, double value) {
    const auto bytes = std::bit_cast<std::array<std::byte, 4>>(encodeElement(type, value));
    return loadElement(type, bytes.data(), 0);
}

std::string formatElement(DType type, double value) {
    if (std::isnan(value)) {
        return "nan";
    }
    if (type == DType::F16) {
        for (int digits = 1; digits <= 5; ++digits) {
            const double shorter = numberFrom<double>(fmt::format("{:.{}g}", value, digits)).value_or(0);
            // Whole numbers stay as they are: 65504 would otherwise be shown as 65500.
            if (roundToHalf(shorter) == value && value != std::trunc(value)) {
                return fmt::format("{}", shorter);
            }
        }
    }
    return type == DType::F32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

}  // namespace tl
