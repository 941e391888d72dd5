// NumPy's operations on a model's tensors. Each folds constants, adds steps for the rest, and throws
// UserError.
#pragma once

#include "core/interchange/algebra/step_builder.h"

namespace tl::interchange {

/// `pattern` is a formula with {0} to {3} for the operands, which broadcast by position.
GraphTensor compute(StepBuilder& steps, std::string_view pattern, const std::vector<GraphTensor>& operands,
                    StoredType type);

/// `kind` is one of `reduce`'s. The axes keep length 1. Sums and means stay f32 whatever the precision, for
/// which their type is F64.
GraphTensor reduce(StepBuilder& steps, std::string_view kind, const GraphTensor& tensor,
                   const AxisOrder& axes);

/// Only changes how a device holds it.
GraphTensor withType(StepBuilder& steps, const GraphTensor& tensor, StoredType type);

GraphTensor reshape(StepBuilder& steps, const GraphTensor& tensor, const Shape& shape);
GraphTensor transpose(StepBuilder& steps, const GraphTensor& tensor, const AxisOrder& order);
/// `indices` must lie on the axis.
GraphTensor take(StepBuilder& steps, const GraphTensor& tensor, std::size_t axis, const Shape& indices);
/// Takes `count` places, which `indexOf` gives.
GraphTensor take(StepBuilder& steps, const GraphTensor& tensor, std::size_t axis, std::int64_t count,
                 const std::function<std::int64_t(std::int64_t)>& indexOf);
GraphTensor concatenate(StepBuilder& steps, std::vector<GraphTensor> parts, std::size_t axis);
GraphTensor broadcastTo(StepBuilder& steps, const GraphTensor& tensor, const Shape& shape);

/// Runs `operation` on the tensor as images whose rows are that axis, and whose columns are the axes that lie
/// inside it in memory. The axis then is `length` long.
GraphTensor alongRows(StepBuilder& steps, const Operation& operation, Values values,
                      const GraphTensor& tensor, std::size_t axis, std::int64_t length);

}  // namespace tl::interchange
