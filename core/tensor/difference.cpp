#include "core/tensor/difference.h"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "core/tensor/errors.h"

namespace tl {
namespace {

bool isSame(double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

Difference difference(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
    if (actual.desc().size != expected.desc().size) {
        throw UserError(
            fmt::format("the shapes differ: {} against {}", actual.desc().text(), expected.desc().text()));
    }
    const Tensor aligned = expected.withLayout(actual.desc().layout);
    Difference result;
    for (std::int64_t i = 0; i < actual.desc().elementCount(); ++i) {
        const double a = actual.at(i);
        const double b = aligned.at(i);
        if (isSame(a, b)) {
            continue;
        }
        const double error = std::isnan(a - b) ? std::numeric_limits<double>::infinity() : std::abs(a - b);
        if (result.mismatches++ == 0 || error > result.maxAbs) {
            result.maxAbs = error;
            result.worst = actual.desc().positionOf(i);
        }
        const double allowed = tolerance.absolute + tolerance.relative * std::abs(b);
        if (tolerance.isExact() || std::isinf(error) || error > allowed) {
            ++result.beyondTolerance;
        }
    }
    return result;
}

}  // namespace tl
