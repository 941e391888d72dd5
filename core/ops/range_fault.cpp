#include "core/ops/range_fault.h"

#include <cmath>

#include <fmt/core.h>

#include "core/tensor/element.h"

namespace tl {
namespace {

std::string sentenceFor(RangeFault fault, std::int64_t count, DType output) {
    const std::string values = fmt::format("{} value{}", count, count == 1 ? "" : "s");
    const char* were = count == 1 ? "was" : "were";
    switch (fault) {
    case RangeFault::Saturated:
        return fmt::format("{} did not fit in {}, and {} clipped (saturated) to {}..{}", values,
                           nameOf(output), were, limitsOf(output).low, limitsOf(output).high);
    case RangeFault::NanAsZero:
        return fmt::format("{} {} NaN, and became 0 in {}", values, were, nameOf(output));
    case RangeFault::Overflowed:
        return fmt::format("{} overflowed {}: finite input gave infinity or NaN", values, nameOf(output));
    case RangeFault::Clamped:
        return fmt::format("{} {} outside the domain, and {} clipped to it; set domain", values, were, were);
    case RangeFault::NotFinite:
        return fmt::format("{} became infinite or NaN from finite input, as by a division by 0 or past {}",
                           values, nameOf(output));
    case RangeFault::Unscaled: break;
    }
    return fmt::format(
        "the input reaches {} or more in {}, but this mean and std suit 0 to 1; set scale, such as 1/255 = "
        "0.003921569",
        kFarAboveOne, values);
}

}  // namespace

FaultCounts& FaultCounts::operator+=(const FaultCounts& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
        counts[i] += other.counts[i];
    }
    return *this;
}

std::vector<std::string> FaultCounts::sentences(DType output) const {
    std::vector<std::string> all;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] > 0) {
            all.push_back(sentenceFor(kAllRangeFaults[i], counts[i], output));
        }
    }
    return all;
}

bool fitsType(double value, DType type) {
    const double rounded = isFloat(type) ? roundTo(type, value) : std::rint(value);
    return rounded >= limitsOf(type).low && rounded <= limitsOf(type).high;
}

}  // namespace tl
