#include "core/ops/color/lut3d_onnx.h"

namespace tl {
namespace {

/// The cell that each value falls into along its side, and how far across it.
struct CellPlanes {
    OnnxValue cell;
    OnnxValue fraction;
};

CellPlanes cellsIn(const Cube::Table& table, const OnnxValue& colors) {
    const auto last = static_cast<double>(table.size - 1);
    const OnnxValue scales =
        constantAlong(colors, Axis::C, 3, [&](auto c) { return last / (table.high[c] - table.low[c]); });
    const OnnxValue position =
        ((colors - colors.constant(shapeAlong(Axis::C, 3), table.low)) * scales).clamped(0, last);
    const OnnxValue cell = position.unless(position.isNan(), 0).floor().min(last - 1);
    return {cell.as(StoredType::S64), position - cell};
}

/// The three colours of the table's points with those numbers.
OnnxValue entriesAt(const Cube::Table& table, const OnnxValue& points) {
    const OnnxValue entries =
        points.graph().constant(Constant::of(StoredType::F32, {std::ssize(table.entries)}, table.entries));
    return entries.gathered(0, points * 3 + points.graph().wholes(shapeAlong(Axis::C, 3), {0, 1, 2}));
}

}  // namespace

OnnxValue shapedInOnnx(const Cube::Table& shaper, const OnnxValue& colors) {
    const auto [cell, fraction] = cellsIn(shaper, colors);
    const OnnxValue near = entriesAt(shaper, cell);
    return near + (entriesAt(shaper, cell + 1) - near) * fraction;
}

OnnxValue interpolatedInOnnx(const Cube::Table& grid, const OnnxValue& colors, bool isTrilinear) {
    const auto [cell, fractions] = cellsIn(grid, colors);
    const auto side = static_cast<double>(grid.size);
    const OnnxValue first = channelOf(cell, 0) + (channelOf(cell, 1) + channelOf(cell, 2) * side) * side;
    const std::array fraction{channelOf(fractions, 0), channelOf(fractions, 1), channelOf(fractions, 2)};
    OnnxValue sum = colors.like(0);
    for (unsigned corner = 0; corner < 8; ++corner) {
        // A corner of the tetrahedron weighs its own smallest fraction less the largest of the others.
        OnnxValue own = colors.like(1);
        OnnxValue other = colors.like(0);
        OnnxValue product = own;
        double offset = 0;
        for (std::size_t c = 3; c-- > 0;) {
            const bool isFar = (corner >> c & 1U) != 0;
            own = isFar ? own.min(fraction.at(c)) : own;
            other = isFar ? other : other.max(fraction.at(c));
            product = product * (isFar ? fraction.at(c) : -fraction.at(c) + 1);
            offset = offset * side + (isFar ? 1 : 0);
        }
        sum = sum + entriesAt(grid, first + offset) * (isTrilinear ? product : (own - other).max(0));
    }
    return sum;
}

}  // namespace tl
