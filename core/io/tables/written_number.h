#pragma once

#include <optional>
#include <string_view>

namespace tl {

/// What one cell of a table means under each decimal mark. "1,234" has both readings, "0,5" one, "x" none.
struct WrittenNumber {
    std::optional<double> withPoint;
    std::optional<double> withComma;

    /// Takes exponents, grouped thousands, fractions such as "1/9", "nan" and "inf".
    static WrittenNumber parse(std::string_view text);

    bool isNumber() const { return withPoint || withComma; }
};

inline bool isNumber(std::string_view cell) {
    return WrittenNumber::parse(cell).isNumber();
}

}  // namespace tl
