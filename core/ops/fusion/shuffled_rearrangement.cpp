#include "core/ops/fusion/shuffled_rearrangement.h"

#include "core/ops/fusion/source_tables.h"
#include "core/ops/loops/shuffle_table.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

constexpr int kPieceBytes = 16;

/// As in rearrange_shuffled.cl.
struct Rows {
    std::int64_t rowBytes;
    std::int32_t elementBytes;
    std::int32_t advance;
    std::int32_t piecesInBlock;
    std::array<std::byte, 4> fill;
};

/// Each plane's columns, cut into pieces that start `advance` elements apart.
struct Pieces {
    std::int64_t advance;
    std::int64_t perPlane;
    std::vector<std::int64_t> columns;
    ShuffleTable shuffles;

    static Pieces of(const SourceTables& tables, std::int64_t advance, const TensorDesc& input) {
        const std::int64_t length = kPieceBytes / sizeOf(input.dtype);
        const std::int64_t perPlane = divideUp(tables.length(), advance);
        std::vector<std::int64_t> columns;
        for (std::int64_t plane = 0; plane < std::ssize(tables.columns()); plane += tables.length()) {
            for (std::int64_t first = 0; first < tables.length(); first += advance) {
                for (std::int64_t i = 0; i < length; ++i) {
                    const bool isKept = i < advance && first + i < tables.length();
                    columns.push_back(isKept ? tables.columns()[plane + first + i] : SourceTables::kOutside);
                }
            }
        }
        return {advance, perPlane, columns, {columns, input}};
    }

    double termsPerElement() const {
        return static_cast<double>(shuffles.termCount()) / static_cast<double>(advance);
    }
};

/// A piece of whole pixels is shorter, but it may come from fewer windows.
Pieces cheapestPieces(const SourceTables& tables, const Tile& in, const Tile& out) {
    const std::int64_t length = kPieceBytes / sizeOf(in.whole.dtype);
    const std::int64_t pixel = out.desc().strides().w;
    Pieces full = Pieces::of(tables, length, in.desc());
    if (pixel >= length || length % pixel == 0) {
        return full;
    }
    Pieces ofPixels = Pieces::of(tables, length / pixel * pixel, in.desc());
    return ofPixels.termsPerElement() < full.termsPerElement() ? ofPixels : full;
}

}  // namespace

DevicePlan shuffledRearrangement(const Rearrangement& step, const Schedule& schedule, const Tile& in,
                                 const Tile& out) {
    const SourceTables tables(step, in, out, schedule.item[1], 1);
    const Pieces pieces = cheapestPieces(tables, in, out);
    const int elementBytes = sizeOf(in.whole.dtype);
    Rows rows{tables.length() * elementBytes, elementBytes,
              static_cast<std::int32_t>(pieces.advance * elementBytes), schedule.item[0] / kPieceBytes};
    for (std::size_t i = 0; i < rows.fill.size(); ++i) {
        rows.fill.at(i) =
            static_cast<std::byte>(encodeElement(in.whole.dtype, step.fill()) >> 8 * (i % elementBytes));
    }
    std::vector<std::byte> fills(pieces.columns.size() * elementBytes);
    for (std::size_t i = 0; i < fills.size(); ++i) {
        fills[i] =
            pieces.columns[i / elementBytes] == SourceTables::kOutside ? rows.fill.at(i % 4) : std::byte{};
    }
    std::vector<std::int64_t> strips = tables.strips();
    for (std::size_t i = 2; i < strips.size(); i += 3) {
        strips[i] = strips[i] / tables.length() * pieces.perPlane;
    }
    Launch launch{
        ProgramSource(1).include("fusion/shuffles.cl").include("fusion/rearrange_shuffled.cl").text(),
        "rearrange_shuffled",
        {KernelArgument::input(), KernelArgument::output(), KernelArgument::constants(strips),
         KernelArgument::constants(tables.rows()), KernelArgument::value(rows),
         KernelArgument::constants(fills)},
        {1, tables.stripCount(), 1}};
    pieces.shuffles.appendArgumentsTo(launch.arguments);
    return {{std::move(launch)}};
}

}  // namespace tl
