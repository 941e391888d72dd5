#pragma once

#include <functional>

#include "core/interchange/algebra/graph_tensor.h"

namespace tl::interchange {

/// Works out on the host what follows from a model's weights and shapes alone. Throws UserError.
class ConstantFolder {
public:
    /// A few bytes of a model can ask for any amount of memory and time, so both are held in proportion to
    /// `weightBytes`.
    explicit ConstantFolder(std::int64_t weightBytes);

    /// Whether a result of that shape is small beside the weights, so that the host may take the time for it.
    bool isQuickToEvaluate(const Shape& shape) const;

    /// Takes from the budget, for a list that the caller makes.
    void charge(std::int64_t count, int elementSize);

    Constant generate(StoredType type, const Shape& shape,
                      const std::function<double(std::int64_t)>& valueAt);
    /// `expression` is a formula of the operands a to d, which broadcast to `shape`. It is worked out in
    /// doubles.
    Constant evaluate(std::string_view expression, const std::vector<Constant>& operands, StoredType type,
                      const Shape& shape);
    Constant take(const Constant& values, std::size_t axis, const Shape& indices);
    Constant concatenate(const std::vector<Constant>& parts, std::size_t axis, const Shape& shape);
    Constant transpose(const Constant& values, const AxisOrder& order);

private:
    Bytes allocate(StoredType type, const Shape& shape);

    std::int64_t weightBytes_;
    /// The bytes that are left for all further results.
    std::int64_t budget_;
};

/// Throws UserError where the lengths are negative or too large, even where one of them is 0.
void checkShape(const Shape& shape);

/// `bytes` of `shape`, with its axes put in that order.
void transposeBytes(const std::byte* bytes, const Shape& shape, const AxisOrder& order, int elementSize,
                    std::byte* target);

}  // namespace tl::interchange
