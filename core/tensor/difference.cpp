#include "core/tensor/difference.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "core/tensor/element.h"
#include "core/tensor/errors.h"
#include "core/tensor/parallel.h"

namespace tl {
namespace {

constexpr std::int64_t kChunk = 1 << 16;

/// Two tensors in one order, visited in chunks on all cores.
class Aligned {
public:
    Aligned(const Tensor& actual, const Tensor& expected)
        : actual_(actual), expected_(alignedTo(actual, expected)) {}

    std::int64_t chunkCount() const { return (actual_.desc().elementCount() + kChunk - 1) / kChunk; }

    /// Calls `visit(chunk, index, actual, expected)` for each pair that is not the same.
    template <class Visit>
    void forEachMismatch(Visit visit) const {
        const DType actualType = actual_.desc().dtype;
        const DType expectedType = expected_.desc().dtype;
        const bool isOneType = actualType == expectedType;
        const std::byte* actual = actual_.bytes().data();
        const std::byte* expected = expected_.bytes().data();
        parallelFor(chunkCount(), [&](std::int64_t chunk) {
            const std::int64_t first = chunk * kChunk;
            const std::int64_t end = std::min(first + kChunk, actual_.desc().elementCount());
            const std::int64_t size = sizeOf(actualType);
            if (isOneType &&
                std::memcmp(actual + first * size, expected + first * size, (end - first) * size) == 0) {
                return;
            }
            for (std::int64_t i = first; i < end; ++i) {
                const double a = loadElement(actualType, actual, i);
                const double b = loadElement(expectedType, expected, i);
                const bool isSame = std::isnan(a)
                                        ? std::isnan(b)
                                        : a == b && (!isOneType || std::signbit(a) == std::signbit(b));
                if (!isSame) {
                    visit(chunk, i, a, b);
                }
            }
        });
    }

private:
    static Tensor alignedTo(const Tensor& actual, const Tensor& expected) {
        requireSameSize(actual.desc(), expected.desc());
        return expected.withLayout(actual.desc().layout);
    }

    Tensor actual_;
    Tensor expected_;
};

DType coarserOf(DType first, DType second) {
    if (!isFloat(first) || !isFloat(second)) {
        return isFloat(first) ? second : first;
    }
    return first == DType::F16 ? first : second;
}

/// The place of a value among all those of the type, in rising order.
double rankOf(DType type, double value) {
    if (!isFloat(type)) {
        return std::rint(value);
    }
    const std::uint32_t magnitude = type == DType::F16
                                        ? toHalf(std::abs(value))
                                        : std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value)));
    return std::copysign(magnitude, value);
}

/// Keeps the earlier of two equally bad elements.
void merge(Difference& total, const Difference& later) {
    if (later.mismatches > 0 && (total.mismatches == 0 || later.maxAbs > total.maxAbs)) {
        total.maxAbs = later.maxAbs;
        total.worst = later.worst;
    }
    total.mismatches += later.mismatches;
    total.beyondTolerance += later.beyondTolerance;
    total.maxUlps = std::max(total.maxUlps, later.maxUlps);
    total.squares += later.squares;
}

}  // namespace

std::string_view nameOf(Verdict verdict) {
    constexpr std::array kNames{"identical", "within tolerance", "different"};
    return kNames[static_cast<std::size_t>(verdict)];
}

Verdict Difference::verdict() const {
    if (beyondTolerance > 0) {
        return Verdict::Different;
    }
    return mismatches > 0 ? Verdict::WithinTolerance : Verdict::Identical;
}

double Difference::rmse() const {
    return std::sqrt(squares / static_cast<double>(count));
}

double Difference::psnr(double range) const {
    return 20 * std::log10(range / rmse());
}

void requireSameSize(const TensorDesc& actual, const TensorDesc& expected) {
    if (actual.size != expected.size) {
        throw UserError(fmt::format("the shapes differ: {} against {}", actual.text(), expected.text()));
    }
}

Difference difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    const Aligned pair(actual, expected);
    const DType coarser = coarserOf(actual.desc().dtype, expected.desc().dtype);
    // Neighbouring chunks are summed by different cores, which must not share a cache line.
    struct alignas(128) Part : Difference {};
    std::vector<Part> parts(pair.chunkCount());
    pair.forEachMismatch([&](std::int64_t chunk, std::int64_t index, double a, double b) {
        Difference& part = parts[chunk];
        const double error = std::isnan(a - b) ? HUGE_VAL : std::abs(a - b);
        if (part.mismatches++ == 0 || error > part.maxAbs) {
            part.maxAbs = error;
            part.worst = actual.desc().positionOf(index);
        }
        part.squares += error * error;
        part.maxUlps = std::max(
            part.maxUlps, std::isinf(error) ? error : std::abs(rankOf(coarser, a) - rankOf(coarser, b)));
        if (tolerance.isExact() || std::isinf(error) ||
            error > tolerance.absolute + tolerance.relative * std::abs(b)) {
            ++part.beyondTolerance;
        }
    });
    Difference total{actual.desc().elementCount()};
    for (const Difference& part : parts) {
        merge(total, part);
    }
    return total;
}

Tensor signedDifference(const Tensor& actual, const Tensor& expected) {
    const Aligned pair(actual, expected);
    const TensorDesc desc = actual.desc().withType(DType::F32);
    Bytes bytes(desc.byteCount());
    std::ranges::fill(bytes.span(), std::byte{});
    pair.forEachMismatch([&](std::int64_t /*chunk*/, std::int64_t index, double a, double b) {
        const double size = std::clamp<double>(std::abs(a - b), 0x1p-149, 0x1p127);
        const auto value = static_cast<float>(std::isfinite(a - b) ? std::copysign(size, a - b) : NAN);
        std::memcpy(bytes.data() + index * sizeof(value), &value, sizeof(value));
    });
    return {desc, std::move(bytes)};
}

Tolerance toleranceBetween(DType first, DType second) {
    if (first == DType::F16 || second == DType::F16) {
        return {1e-3, 1e-3};
    }
    return isFloat(first) || isFloat(second) ? Tolerance{1e-5, 1e-5} : Tolerance{};
}

}  // namespace tl
