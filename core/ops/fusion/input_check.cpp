#include "core/ops/fusion/input_check.h"

#include <cmath>

#include "core/tensor/element.h"

namespace tl {
namespace {

/// A type's finite values are numbered in rising order, with 0 for zero.
std::int64_t rankOf(DType type, double value) {
    return isFloat(type)
               ? static_cast<std::int64_t>(std::copysign(encodeElement(type, std::abs(value)), value))
               : static_cast<std::int64_t>(value);
}

double valueOf(DType type, std::int64_t rank) {
    const std::int64_t bits = std::abs(rank);
    return isFloat(type)
               ? std::copysign(loadElement(type, reinterpret_cast<const std::byte*>(&bits), 0), rank)
               : static_cast<double>(rank);
}

bool needsFiniteInput(RangeFault fault) {
    return fault == RangeFault::Overflowed || fault == RangeFault::Unscaled;
}

/// The first rank from `first` to `last` for which `holds` is false, or the one after `last`.
std::int64_t endOf(std::int64_t first, std::int64_t last, const std::function<bool(std::int64_t)>& holds) {
    for (++last; first < last;) {
        const std::int64_t middle = first + (last - first) / 2;
        if (holds(middle)) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}

}  // namespace

bool InputCheck::isFaulty(double value, std::int64_t channel) const {
    if (fault == RangeFault::NanAsZero) {
        return std::isnan(value);
    }
    const bool isOutside = value < harmless[channel].low || value > harmless[channel].high;
    return isOutside && (std::isfinite(value) || !needsFiniteInput(fault));
}

Snippet InputCheck::snippet(DType input, int counter) const {
    // A float holds every value of the other types.
    const DType compared = sizeOf(input) == 4 ? input : DType::F32;
    Snippet snippet{.file = "fusion/input_check.cl",
                    .defines = {{"COMPARED", std::string(nameOf(compared))},
                                {"COUNTS_NAN", fault == RangeFault::NanAsZero ? "1" : "0"},
                                {"SKIPS_INFINITIES", isFloat(input) && needsFiniteInput(fault) ? "1" : "0"}},
                    .perChannel = {{}, {}},
                    .from = input,
                    .to = input,
                    .counter = counter};
    for (const Interval& inputs : harmless) {
        snippet.perChannel[0].push_back(encodeElement(compared, inputs.low));
        snippet.perChannel[1].push_back(encodeElement(compared, inputs.high));
    }
    return snippet;
}

int sideOf(double value, const Interval& interval) {
    if (value < interval.low) {
        return -1;
    }
    return value <= interval.high ? 0 : 1;
}

Interval harmlessInputs(DType type, const std::function<int(double)>& side) {
    const Interval limits = limitsOf(type);
    const int lowSide = side(limits.low);
    if (lowSide == 0 && side(limits.high) == 0) {
        return limits;
    }
    const auto sideAt = [&](std::int64_t rank) { return side(valueOf(type, rank)); };
    const std::int64_t lowest = rankOf(type, limits.low);
    const std::int64_t highest = rankOf(type, limits.high);
    // A step may give NaN at both ends, which then seem to be on one side. Zero lies between them.
    const std::int64_t first = endOf(lowest, side(0) == 0 ? 0 : highest, [&](std::int64_t rank) {
        return lowSide != 0 && sideAt(rank) == lowSide;
    });
    const std::int64_t end = endOf(first, highest, [&](std::int64_t rank) { return sideAt(rank) == 0; });
    return first < end ? Interval{valueOf(type, first), valueOf(type, end - 1)} : Interval{1, 0};
}

}  // namespace tl
