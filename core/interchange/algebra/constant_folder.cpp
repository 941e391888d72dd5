#include "core/interchange/algebra/constant_folder.h"

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/ops/common/broadcasting.h"
#include "core/ops/pointwise/formula_parser.h"

namespace tl::interchange {

void checkShape(const Shape& shape) {
    Shape filled = shape;
    std::ranges::replace(filled, 0, 1);
    checkedByteCount(filled, 1);
}

void transposeBytes(const std::byte* bytes, const Shape& shape, const AxisOrder& order, int elementSize,
                    std::byte* target) {
    Shape strides;
    for (const std::size_t axis : order) {
        strides.push_back(productOf(shape, axis + 1, shape.size()));
    }
    if (tl::productOf(shape) > 0) {
        gather(bytes, withRank(inOrder(shape, order), 1), withRank(strides, 1), elementSize, target);
    }
}

ConstantFolder::ConstantFolder(std::int64_t weightBytes)
    : weightBytes_(weightBytes), budget_((std::int64_t{512} << 20) + 16 * weightBytes) {}

bool ConstantFolder::isQuickToEvaluate(const Shape& shape) const {
    return tl::productOf(shape) <= (1 << 20) + weightBytes_;
}

void ConstantFolder::charge(std::int64_t count, int elementSize) {
    if (count > budget_ / elementSize) {
        throw UserError("the constants that the model computes would take far more memory than its weights");
    }
    budget_ -= count * elementSize;
}

Bytes ConstantFolder::allocate(StoredType type, const Shape& shape) {
    checkShape(shape);
    charge(tl::productOf(shape), Constant::elementSizeOf(type));
    return Bytes(tl::productOf(shape) * Constant::elementSizeOf(type));
}

Constant ConstantFolder::generate(StoredType type, const Shape& shape,
                                  const std::function<double(std::int64_t)>& valueAt) {
    constexpr std::int64_t kChunk = 1 << 16;
    Bytes bytes = allocate(type, shape);
    const std::int64_t count = tl::productOf(shape);
    parallelFor((count + kChunk - 1) / kChunk, [&](std::int64_t chunk) {
        for (std::int64_t i = chunk * kChunk; i < std::min(count, (chunk + 1) * kChunk); ++i) {
            Constant::store(type, bytes.data(), i, valueAt(i));
        }
    });
    return {type, shape, std::make_shared<const Bytes>(std::move(bytes))};
}

Constant ConstantFolder::evaluate(std::string_view expression, const std::vector<Constant>& operands,
                                  StoredType type, const Shape& shape) {
    const std::vector<Term> terms = parseFormula(expression).front().terms;
    return generate(type, shape, [&](std::int64_t index) {
        thread_local std::vector<double> values;
        values.resize(terms.size());
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const Term& term = terms[i];
            if (term.kind == Term::Kind::Call) {
                const auto [x, y, z] = term.arguments;
                values[i] = term.function->evaluate(values[x], values[y], values[z]);
            } else if (term.kind == Term::Kind::Input) {
                const Constant& operand = operands.at(term.input);
                values[i] = operand.at(
                    operand.shape() == shape ? index : broadcastIndex(index, operand.shape(), shape));
            } else {
                values[i] = term.number;
            }
        }
        return values.back();
    });
}

Constant ConstantFolder::take(const Constant& values, std::size_t axis, const Shape& indices) {
    Shape shape = values.shape();
    const std::int64_t length = std::exchange(shape[axis], std::ssize(indices));
    const std::int64_t size =
        productOf(shape, axis + 1, shape.size()) * Constant::elementSizeOf(values.type());
    Bytes bytes = allocate(values.type(), shape);
    for (std::int64_t i = 0; i * size < std::ssize(bytes.span()); ++i) {
        const std::int64_t source = i / shape[axis] * length + indices[i % shape[axis]];
        std::memcpy(bytes.data() + i * size, values.bytes()->data() + source * size, size);
    }
    return {values.type(), shape, std::make_shared<const Bytes>(std::move(bytes))};
}

Constant ConstantFolder::concatenate(const std::vector<Constant>& parts, std::size_t axis,
                                     const Shape& shape) {
    Bytes bytes = allocate(parts.front().type(), shape);
    const std::int64_t rounds = bytes.size() > 0 ? productOf(shape, 0, axis) : 0;
    std::byte* target = bytes.data();
    for (std::int64_t round = 0; round < rounds; ++round) {
        for (const Constant& part : parts) {
            const std::size_t size = part.bytes()->size() / rounds;
            target = std::ranges::copy(part.bytes()->span().subspan(round * size, size), target).out;
        }
    }
    return {parts.front().type(), shape, std::make_shared<const Bytes>(std::move(bytes))};
}

Constant ConstantFolder::transpose(const Constant& values, const AxisOrder& order) {
    const Shape shape = inOrder(values.shape(), order);
    AxisOrder longAxes = order;
    std::erase_if(longAxes, [&](std::size_t axis) { return values.shape()[axis] == 1; });
    if (std::ranges::is_sorted(longAxes)) {
        return values.reshaped(shape);
    }
    Bytes bytes = allocate(values.type(), shape);
    transposeBytes(values.bytes()->data(), values.shape(), order, Constant::elementSizeOf(values.type()),
                   bytes.data());
    return {values.type(), shape, std::make_shared<const Bytes>(std::move(bytes))};
}

}  // namespace tl::interchange
