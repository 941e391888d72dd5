#pragma once

#include "core/base/arithmetic.h"
#include "core/ops/item.h"
#include "core/tensor/tensor_desc.h"

namespace tl {

/// Works out formulas over the first input's size and the defines. All throw UserError that begins with
/// `what`.
class KernelFormulas {
public:
    KernelFormulas(const Dims& size, NamedItems defines) : size_(size), defines_(std::move(defines)) {}

    double valueOf(const Item& item, Division division, std::string_view what) const;
    /// A formula is rounded down, but a number must be whole.
    double wholeOf(const Item& item, std::string_view what) const;
    std::vector<std::int64_t> lengthsOf(const Item& list, std::int64_t longest, std::string_view what) const;

    /// The #define lines. A formula over the size becomes its value, unless it names one of `arguments`.
    std::string defineLines(const NamedItems& arguments) const;

private:
    double evaluate(const Item& item, Division division, int depth) const;

    Dims size_;
    NamedItems defines_;
};

}  // namespace tl
