#include "core/ops/color/lut3d_fixed_point.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tl {
namespace {

/// In 65536ths, rounded down.
std::vector<std::uint16_t> coarseEntriesOf(const Cube::Table& grid) {
    std::vector<std::uint16_t> coarse(grid.entries.size());
    std::ranges::transform(grid.entries, coarse.begin(), [](double entry) {
        return static_cast<std::uint16_t>(std::min(65535.0, 65536.0 * entry));
    });
    return coarse;
}

std::vector<std::byte> listCells(std::span<const std::uint16_t> coarse, std::int64_t side) {
    constexpr std::int64_t kRingStart = 8;
    const std::int64_t green = side;
    const std::int64_t blue = side * side;
    const std::int64_t far = 1 + green + blue;
    const std::array<std::int64_t, 7> ring{1, 1 + green, green, green + blue, blue, blue + 1, 1};
    // The kernel multiplies signed numbers.
    const auto signedEntry = [coarse](std::int64_t index, std::int64_t c) {
        return static_cast<std::int16_t>(coarse[3 * index + c] - 32768);
    };
    const std::int64_t count = side * blue - far;
    std::array<std::int16_t, 32> cell{};
    std::vector<std::byte> cells(count * sizeof cell);
    for (std::int64_t near = 0; near < count; ++near) {
        for (std::int64_t c = 0; c < 3; ++c) {
            cell[2 * c] = signedEntry(near, c);
            cell[2 * c + 1] = signedEntry(near + far, c);
            for (std::int64_t i = 0; i < std::ssize(ring); ++i) {
                cell[kRingStart + 3 * i + c] = signedEntry(near + ring[i], c);
            }
        }
        std::memcpy(&cells[near * sizeof cell], cell.data(), sizeof cell);
    }
    return cells;
}

}  // namespace

std::int64_t halfOfEntries(const Cube::Table& grid) {
    return roundUp(std::ssize(grid.entries) / 3, 64) / 2;
}

std::int64_t localTableWords(const Cube::Table& grid) {
    // The blues also hold the corners of the cells at the end of either half.
    return roundUp(3 * halfOfEntries(grid) + grid.size * grid.size + grid.size + 1, 4);
}

KernelArgument localTable(const Cube::Table& grid) {
    const std::vector<std::uint16_t> coarse = coarseEntriesOf(grid);
    const std::int64_t half = halfOfEntries(grid);
    std::vector<std::uint16_t> table(2 * localTableWords(grid));
    const std::span blues = std::span(table).subspan(4 * half);
    for (std::int64_t i = 0; i < std::ssize(coarse) / 3; ++i) {
        table[2 * i] = coarse[3 * i];
        table[2 * i + 1] = coarse[3 * i + 1];
        for (const std::int64_t place : {2 * i, 2 * (i - half) + 1}) {
            if (place >= 0 && place < std::ssize(blues)) {
                blues[place] = coarse[3 * i + 2];
            }
        }
    }
    return KernelArgument::constants(table);
}

KernelArgument cellTable(const Cube::Table& grid) {
    std::vector<std::uint16_t> coarse = coarseEntriesOf(grid);
    const Digest key = Digest().then("lut3d's cells").then(std::as_bytes(std::span(coarse)));
    return KernelArgument::packedOnce(
        key, [coarse = std::move(coarse), side = grid.size] { return listCells(coarse, side); });
}

}  // namespace tl
