#pragma once

#include <functional>

#include "core/ops/device_plan.h"

namespace tl {

/// The byte shuffles with which shuffles.cl gathers elements.
class ShuffleTable {
public:
    /// The elements that `gather_unit` gives.
    static constexpr int kUnit = 16;

    /// `offsets` are whole pieces of 16 bytes, counted in elements from the start of a row of `input`. A
    /// negative one gives 0.
    ShuffleTable(std::span<const std::int64_t> offsets, const TensorDesc& input);
    /// A value for each element of a row of `output` and each tap, in the order of `ofTaps`; past the row,
    /// -1.
    static std::vector<std::int64_t> byUnit(
        const TensorDesc& output, int taps,
        const std::function<std::int64_t(std::int64_t x, std::int64_t inner, int tap)>& valueOf);
    /// For tensors with planes of rows: for each unit of a row of `output` in turn, each of its `taps`, from
    /// the columns that `columnOf` gives.
    static ShuffleTable ofTaps(const TensorDesc& input, const TensorDesc& output, int taps,
                               const std::function<std::int64_t(std::int64_t x, int tap)>& columnOf);

    std::int64_t termCount() const { return shuffles_.termCount; }
    /// The terms, and the `Shuffles`.
    void appendArgumentsTo(std::vector<KernelArgument>& arguments) const;

private:
    std::vector<std::byte> terms_;
    /// As in shuffles.cl.
    struct {
        std::int64_t lastSafeRow = INT64_MAX;
        std::int64_t termCount = 1;
    } shuffles_;
};

/// As `rowLaunch`, but with a work-item for each row of each plane, and the shuffles as the last arguments.
Launch shuffledRowLaunch(const ProgramSource& source, std::string kernel, const Tile& in, const Tile& out,
                         std::vector<KernelArgument> arguments, const ShuffleTable& shuffles);

}  // namespace tl
