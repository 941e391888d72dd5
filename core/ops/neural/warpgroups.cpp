#include "core/ops/neural/warpgroups.h"

#include <fmt/core.h>

namespace tl {

void includeWarpgroups(ProgramSource& source, int productWidth) {
    // Inline PTX lists a product's sums one by one, which the preprocessor cannot do for any width.
    constexpr int kOtherOperands = 3;
    std::string places;
    std::string operands;
    for (int i = 0; i < productWidth * kProductHeight / kWarpgroup; ++i) {
        const std::string_view comma = i > 0 ? ", " : "";
        places += fmt::format("{}%{}", comma, kOtherOperands + i);
        operands += fmt::format("{}\"+f\"(sums[{}])", comma, i);
    }
    source.define("PRODUCT_WIDTH", productWidth)
        .define("SUM_PLACES", '"' + places + '"')
        .define("SUM_OPERANDS", operands)
        .include("neural/warpgroups.cl");
}

}  // namespace tl
