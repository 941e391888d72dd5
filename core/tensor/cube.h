#pragma once

#include <array>

#include "core/tensor/number_array.h"

namespace tl {

/// A colour table as a .cube file holds it: a 1-D shaper, a 3-D grid, or the first and then the second.
struct Cube {
    static constexpr std::int64_t kMostGridPoints = 256;
    static constexpr std::int64_t kMostShaperPoints = 65536;

    struct Table {
        /// Points along a side; 0 where there is no such table.
        std::int64_t size = 0;
        /// The input values at its two ends, for red, green and blue.
        std::array<double, 3> low{0, 0, 0};
        std::array<double, 3> high{1, 1, 1};
        /// Red, green and blue of each point. In a grid, red's index varies fastest.
        std::vector<double> entries;
    };

    Table shaper;
    Table grid;

    /// A lone table over 0..1 is L×3 or N×N×N×3. Any other cube is 1×1×K, and starts with its header.
    NumberArray toArray() const;
    /// Throws UserError.
    static Cube fromArray(const NumberArray& array);
};

}  // namespace tl
