#pragma once

#include <map>

#include "core/ops/fusion/rearrangement.h"

namespace tl {

/// A rearranged tile's memory as planes of rows, with the source offset of each row and each column.
class SourceTables {
public:
    static constexpr std::int64_t kOutside = -1;

    /// A strip takes every `rowStep`-th row.
    SourceTables(const Rearrangement& step, const Tile& in, const Tile& out, int rowsPerStrip, int rowStep);

    /// The elements in a row.
    std::int64_t length() const { return length_; }
    bool hasOutside() const { return hasOutside_; }
    /// The first row, the row count and the first column of each, ordered by their source.
    const std::vector<std::int64_t>& strips() const { return strips_; }
    std::int64_t stripCount() const { return std::ssize(strips_) / 3; }
    const std::vector<std::int64_t>& rows() const { return rows_; }
    const std::vector<std::int64_t>& columns() const { return columns_; }

private:
    /// Returns where its columns start. Planes with equal ones share them.
    std::int64_t addPlane(const Rearrangement& step, const Tile& in, const Dims& corner);

    TensorDesc desc_;
    std::int64_t length_;
    bool hasOutside_ = false;
    std::vector<std::int64_t> strips_;
    std::vector<std::int64_t> rows_;
    std::vector<std::int64_t> columns_;
    std::map<std::vector<std::int64_t>, std::int64_t> starts_;
};

}  // namespace tl
