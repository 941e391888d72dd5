#pragma once

#include "core/ops/device_plan.h"
#include "core/ops/histogram/levels.h"

namespace tl {

/// As in map.cl.
enum class Mapping { Equalize, Clahe, Threshold, Stretch };

/// As in map.cl: where a row or a column lies between the middles of two cells.
struct Between {
    std::int32_t first = 0;
    std::int32_t second = 0;
    float share = 0;
};

/// The buffers that a host step reads.
using HostInputs = std::vector<std::vector<std::byte>>;

template <class T>
std::span<T> viewAs(std::span<std::byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
std::span<const T> viewAs(const std::vector<std::byte>& bytes) {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Puts the launches of a LevelComputation together: the device counts, the host chooses, and the device
/// maps.
class LevelPlan {
public:
    static constexpr std::string_view kLocalBins = "local bins";

    LevelPlan(const LevelComputation& step, const Schedule& schedule, const Tile& in, const Tile& out);

    std::int64_t planes() const { return in_->region.size.n * step_->input().colorChannels(); }
    /// These return the number of a scratch buffer.
    std::size_t addBuffer(std::int64_t bytesPerPlane);
    /// It has a LevelScale for each plane, if the input is floats.
    std::size_t findScales();
    /// `settings` has the scales, or two words for each cell, of which the first is its high key.
    std::size_t count(Binning binning, const Cells& cells, std::size_t settings);
    /// Its arguments are those of clahe.cl.
    std::size_t makeClaheTables(std::size_t counts, int cells, std::uint32_t most, std::uint32_t area,
                                float scale);
    /// After the last launch so far.
    void thenOnHost(HostStep step) { plan_.launches.back().then = std::move(step); }

    // These two end the plan.
    DevicePlan map(Mapping mapping, std::size_t scales, std::size_t found, bool inverts = false,
                   const std::vector<Between>& rows = {{}}, const std::vector<Between>& columns = {{}});
    DevicePlan thresholdAtLocalMean(int radius, float offset, bool inverts);

private:
    ProgramSource source() const;
    /// The groups that share each of `cells` cells of `rows` rows.
    std::int32_t partsOf(int cells, int rows) const;

    const LevelComputation* step_;
    const Schedule* schedule_;
    const Tile* in_;
    const Tile* out_;
    DevicePlan plan_;
};

}  // namespace tl
