#pragma once

#include <functional>
#include <stop_token>

#include "core/explain/common/picture.h"

namespace tl {

/// Where in the source a dump comes from, to about a pixel of the dump.
struct Registration {
    /// What was done to that part of the source.
    Orientation orientation;
    /// What the whole dump covers. With padding, it reaches past the source.
    Window window;
    /// The share of the dump's fine detail that the source has there too.
    double likeness = 0;

    /// Below this, two pictures have only their broad shapes in common, as unrelated ones can.
    static constexpr double kRelated = 0.3;
    /// No other place or reading is worth trying.
    static constexpr double kCertain = 0.8;
};

/// It needs no knowledge of the dump's scale, offset or order of channels. With `isThorough`, it looks at
/// every part of the source, and not only at the usual crops.
Registration registerDump(const Picture& source, const Picture& dump, bool isThorough,
                          const std::stop_token& stop);

/// Moves the two ends of `span` by ever smaller steps for as long as that lowers `loss`, which it returns.
double descend(Interval& span, double firstStep, double lastStep, const std::function<double()>& loss);

}  // namespace tl
