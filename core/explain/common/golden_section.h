#pragma once

#include <functional>
#include <utility>

#include "core/tensor/dtype.h"

namespace tl {

/// Where in `span` a loss with one minimum is least. Each narrowing takes one new loss.
inline double leastByGoldenSection(Interval span, double precision,
                                   const std::function<double(double)>& lossAt) {
    constexpr double kShare = 0.381966;
    double inner = span.low + kShare * span.width();
    double least = lossAt(inner);
    while (span.width() > precision) {
        const bool isLowHalf = inner - span.low < span.high - inner;
        const double probe =
            isLowHalf ? inner + kShare * (span.high - inner) : inner - kShare * (inner - span.low);
        if (const double loss = lossAt(probe); loss < least) {
            (isLowHalf ? span.low : span.high) = std::exchange(inner, probe);
            least = loss;
        } else {
            (isLowHalf ? span.high : span.low) = probe;
        }
    }
    return inner;
}

}  // namespace tl
