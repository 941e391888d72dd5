#include "core/compare/difference.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

constexpr std::int64_t kChunk = 1 << 16;

bool isWide(const Operand& operand) {
    return operand.stored && operand.stored->wideValues;
}

/// The 64-bit values of `region` of an operand, in the order of `target`.
std::shared_ptr<const Bytes> gatherWide(const Operand& operand, const Region& region,
                                        const TensorDesc& target) {
    constexpr std::int64_t kSize = 8;
    const Dims strides = operand.tensor.desc().strides();
    Bytes bytes(target.elementCount() * kSize);
    for (std::int64_t i = 0; i < target.elementCount(); ++i) {
        const std::int64_t from = (region.origin + target.positionOf(i)).dot(strides);
        std::memcpy(bytes.data() + i * kSize, operand.stored->wideValues->data() + from * kSize, kSize);
    }
    return std::make_shared<const Bytes>(std::move(bytes));
}

/// `part` is `region` of the operand's tensor, in any layout.
Operand partOf(const Operand& operand, const Region& region, Tensor part) {
    Operand result(std::move(part), operand.stored);
    if (isWide(operand) && result.tensor.storage() != operand.tensor.storage()) {
        result.stored->wideValues = gatherWide(operand, region, result.tensor.desc());
    }
    return result;
}

/// Two operands in one order, visited in chunks on all cores.
class Aligned {
public:
    Aligned(const Operand& actual, const Operand& expected)
        : actual_(actual), expected_(alignedTo(actual, expected)) {}

    std::int64_t chunkCount() const { return (desc().elementCount() + kChunk - 1) / kChunk; }

    /// Calls `visit(chunk, index, actual, expected)` for each pair that is not the same. The values are long
    /// doubles where a side has 64 bits, and otherwise doubles, which are quicker.
    template <class Visit>
    void forEachMismatch(Visit visit) const {
        const DType actualType = desc().dtype;
        const DType expectedType = expected_.tensor.desc().dtype;
        const std::byte* actual = actual_.tensor.bytes().data();
        const std::byte* expected = expected_.tensor.bytes().data();
        const bool isOneType = actual_.typeName() == expected_.typeName();
        const auto visitIfOther = [&](std::int64_t chunk, std::int64_t index, auto a, auto b) {
            const bool isSame =
                std::isnan(a) ? std::isnan(b) : a == b && (!isOneType || std::signbit(a) == std::signbit(b));
            if (!isSame) {
                visit(chunk, index, a, b);
            }
        };
        parallelFor(chunkCount(), [&](std::int64_t chunk) {
            const std::int64_t first = chunk * kChunk;
            const std::int64_t end = std::min(first + kChunk, desc().elementCount());
            const std::int64_t size = sizeOf(actualType);
            if (isWide(actual_) || isWide(expected_)) {
                for (std::int64_t i = first; i < end; ++i) {
                    visitIfOther(chunk, i, actual_.at(i), expected_.at(i));
                }
            } else if (actualType != expectedType ||
                       std::memcmp(actual + first * size, expected + first * size, (end - first) * size) !=
                           0) {
                for (std::int64_t i = first; i < end; ++i) {
                    visitIfOther(chunk, i, loadElement(actualType, actual, i),
                                 loadElement(expectedType, expected, i));
                }
            }
        });
    }

private:
    static Operand alignedTo(const Operand& actual, const Operand& expected) {
        requireSameSize(actual.tensor.desc(), expected.tensor.desc());
        return expected.withLayout(actual.tensor.desc().layout);
    }
    const TensorDesc& desc() const { return actual_.tensor.desc(); }

    Operand actual_;
    Operand expected_;
};

/// The place of a value's magnitude among all those of a float type, in rising order.
std::uint64_t rankOf(int significantBits, double value) {
    constexpr int kHalfBits = 11;
    constexpr int kFloatBits = std::numeric_limits<float>::digits;
    if (significantBits == kHalfBits) {
        return toHalf(std::abs(value));
    }
    if (significantBits > kFloatBits) {
        return std::bit_cast<std::uint64_t>(std::abs(value));
    }
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value))) >>
           (kFloatBits - significantBits);
}

/// Levels where `significantBits` is 0.
template <class Real>
double stepsBetween(int significantBits, Real a, Real b) {
    if (significantBits == 0) {
        return static_cast<double>(std::abs(std::rint(a) - std::rint(b)));
    }
    const auto [low, high] = std::minmax({rankOf(significantBits, a), rankOf(significantBits, b)});
    return static_cast<double>(std::signbit(a) == std::signbit(b) ? high - low : high + low);
}

/// Keeps the earlier of two equally bad elements.
void merge(Difference& total, const Difference& later) {
    if (later.mismatches > 0 && (total.mismatches == 0 || later.maxAbs > total.maxAbs)) {
        total.maxAbs = later.maxAbs;
        total.worst = later.worst;
    }
    if (total.beyondTolerance == 0) {
        total.firstBeyond = later.firstBeyond;
    }
    total.mismatches += later.mismatches;
    total.beyondTolerance += later.beyondTolerance;
    total.maxUlps = std::max(total.maxUlps, later.maxUlps);
    total.squares += later.squares;
}

}  // namespace

std::string ToleranceSummary::text() const {
    std::vector<std::string> parts;
    if (absolute != 0) {
        parts.push_back(fmt::format("{:.3g}", absolute));
    }
    if (relative != 0) {
        parts.push_back(fmt::format("{:.3g}·|B|", relative));
    }
    if (isPerElement) {
        parts.emplace_back("its own bound");
    }
    return parts.empty() ? "exact" : fmt::format("{}", fmt::join(parts, " + "));
}

std::string_view Operand::typeName() const {
    return stored ? stored->typeName : nameOf(tensor.desc().dtype);
}

int Operand::significantBits() const {
    return stored ? stored->significantBits : significantBitsOf(tensor.desc().dtype);
}

long double Operand::at(std::int64_t index) const {
    if (!isWide(*this)) {
        return tensor.at(index);
    }
    const std::byte* data = stored->wideValues->data();
    if (stored->significantBits > 0) {
        return loadAs<double>(data, index);
    }
    return stored->isSigned ? static_cast<long double>(loadAs<std::int64_t>(data, index))
                            : static_cast<long double>(loadAs<std::uint64_t>(data, index));
}

Operand Operand::cropped(const Region& region) const {
    return partOf(*this, region, tensor.cropped(region));
}

Operand Operand::withLayout(Layout layout) const {
    return partOf(*this, tensor.desc().whole(), tensor.withLayout(layout));
}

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
    return static_cast<double>(std::sqrt(squares / count));
}

double Difference::psnr(double range) const {
    return 20 * std::log10(range / rmse());
}

void requireSameSize(const TensorDesc& actual, const TensorDesc& expected) {
    if (actual.size != expected.size) {
        throw UserError(fmt::format("the shapes differ: {} against {}", actual.text(), expected.text()));
    }
}

Difference difference(const Operand& actual, const Operand& expected, const Tolerance& tolerance,
                      Counting counting) {
    const Aligned pair(actual, expected);
    const TensorDesc& desc = actual.tensor.desc();
    const int coarserBits = std::min(actual.significantBits(), expected.significantBits());
    std::atomic<bool> isDecided = false;
    // Neighbouring chunks are summed by different cores, which must not share a cache line.
    struct alignas(128) Part : Difference {};
    std::vector<Part> parts(pair.chunkCount());
    pair.forEachMismatch([&]<class Real>(std::int64_t chunk, std::int64_t index, Real a, Real b) {
        Difference& part = parts[chunk];
        const bool isFinite = std::isfinite(a - b);
        const Real error = isFinite ? std::abs(a - b) : HUGE_VAL;
        if (part.mismatches++ == 0 || error > part.maxAbs) {
            part.maxAbs = static_cast<double>(error);
            part.worst = desc.positionOf(index);
        }
        part.squares += error * error;
        part.maxUlps = std::max(part.maxUlps, isFinite ? stepsBetween(coarserBits, a, b) : HUGE_VAL);

        const Real excess = isFinite ? error - tolerance.absolute - tolerance.relative * std::abs(b) : error;
        const bool isWithin =
            excess <= 0 ? !tolerance.isExact()
                        : tolerance.allows && !isDecided.load(std::memory_order_relaxed) &&
                              tolerance.allows({desc.positionOf(index), static_cast<double>(a),
                                                static_cast<double>(b), static_cast<double>(excess)});
        if (!isWithin && part.beyondTolerance++ == 0) {
            part.firstBeyond = desc.positionOf(index);
            isDecided = counting == Counting::VerdictOnly;
        }
    });
    Difference total{desc.elementCount()};
    for (const Difference& part : parts) {
        merge(total, part);
    }
    return total;
}

Tensor signedDifference(const Operand& actual, const Operand& expected) {
    const Aligned pair(actual, expected);
    const TensorDesc desc = actual.tensor.desc().withType(DType::F32);
    Bytes bytes(desc.byteCount());
    std::ranges::fill(bytes.span(), std::byte{});
    pair.forEachMismatch([&]<class Real>(std::int64_t /*chunk*/, std::int64_t index, Real a, Real b) {
        const Real size = std::clamp<Real>(std::abs(a - b), 0x1p-149, 0x1p127);
        const auto value = static_cast<float>(std::isfinite(a - b) ? std::copysign(size, a - b) : NAN);
        std::memcpy(bytes.data() + index * sizeof(value), &value, sizeof(value));
    });
    return {desc, std::move(bytes)};
}

}  // namespace tl
