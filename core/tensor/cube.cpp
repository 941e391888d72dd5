#include "core/tensor/cube.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "core/base/errors.h"

namespace tl {
namespace {

/// For each of the two tables: its size, and the two ends of its domain.
constexpr std::size_t kHeader = 14;

bool spansUnit(const Cube::Table& table) {
    return table.low == Cube::Table().low && table.high == Cube::Table().high;
}

bool isSound(const Cube::Table& table, std::int64_t mostPoints) {
    return table.size >= 0 && table.size != 1 && table.size <= mostPoints &&
           std::ranges::equal(table.low, table.high, std::less());
}

Cube unpacked(std::span<const double> values) {
    Cube cube;
    for (Cube::Table* table : {&cube.shaper, &cube.grid}) {
        *table = {static_cast<std::int64_t>(std::clamp(values[0], -1.0, 1e6)),
                  {values[1], values[2], values[3]},
                  {values[4], values[5], values[6]}};
        values = values.subspan(kHeader / 2);
    }
    const std::size_t split = std::min<std::size_t>(3 * cube.shaper.size, values.size());
    cube.shaper.entries.assign(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(split));
    cube.grid.entries.assign(values.begin() + static_cast<std::ptrdiff_t>(split), values.end());
    return cube;
}

}  // namespace

NumberArray Cube::toArray() const {
    if (grid.size == 0 && spansUnit(shaper)) {
        return {{shaper.size, 3}, shaper.entries};
    }
    if (shaper.size == 0 && spansUnit(grid)) {
        return {{grid.size, grid.size, grid.size, 3}, grid.entries};
    }
    std::vector<double> values;
    for (const Table* table : {&shaper, &grid}) {
        values.push_back(static_cast<double>(table->size));
        values.insert(values.end(), table->low.begin(), table->low.end());
        values.insert(values.end(), table->high.begin(), table->high.end());
    }
    values.insert(values.end(), shaper.entries.begin(), shaper.entries.end());
    values.insert(values.end(), grid.entries.begin(), grid.entries.end());
    return {{1, 1, std::ssize(values)}, values};
}

Cube Cube::fromArray(const NumberArray& array) {
    const Shape& shape = array.shape;
    Cube cube;
    if (shape.size() == 2 && shape[1] == 3) {
        cube.shaper = {.size = shape[0], .entries = array.values};
    } else if (shape.size() == 4 && shape == Shape{shape[0], shape[0], shape[0], 3}) {
        cube.grid = {.size = shape[0], .entries = array.values};
    } else if (shape.size() == 3 && array.values.size() > kHeader) {
        cube = unpacked(array.values);
    }
    const bool isWhole =
        std::ssize(cube.shaper.entries) == 3 * cube.shaper.size &&
        std::ssize(cube.grid.entries) == 3 * cube.grid.size * cube.grid.size * cube.grid.size;
    if (!isWhole || cube.shaper.size + cube.grid.size == 0 || !isSound(cube.shaper, kMostShaperPoints) ||
        !isSound(cube.grid, kMostGridPoints)) {
        throw UserError(
            fmt::format("the table is {}; it must be a .cube file, L×3, or N×N×N×3 with N from 2 to {}",
                        formatShape(shape), kMostGridPoints));
    }
    return cube;
}

}  // namespace tl
