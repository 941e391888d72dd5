#pragma once

#include "core/ops/arguments.h"
#include "core/ops/computation.h"

// The steps that look at the histogram of each plane, which is one colour of one image. A level is an
// integer's place in its type, or a float's among 65,536 steps over its plane's span.

namespace tl {

class OnnxValue;

/// As in levels.cl.
struct LevelScale {
    float halfLow = 0;
    float scale = 2;

    // These two are those of histograms.h.
    static LevelScale over(const Interval& span, double most);
    static LevelScale ofFloats(const Interval& span);

    /// Within 0..`most`, in the kernel's arithmetic. NaN gives 0.
    float shareOf(double value, float most) const;
};

/// A grid over a plane. It may reach past the plane's edges, which are mirrored then.
struct Cells {
    Pair size;
    Pair count{1, 1};
    /// Each then has the whole plane.
    bool overlap = false;

    int total() const { return count.y * count.x; }
};

/// As in count.cl. `AnyLevel` counts NaN too, as black.
enum class Binning { Level, AnyLevel, HighKey, LowKey };

using Counts = std::span<const std::uint32_t>;

class LevelComputation : public Computation {
public:
    /// Throws UserError for 32-bit integers.
    explicit LevelComputation(const TensorDesc& input);

    int levelCount() const { return sizeOf(input().dtype) == 1 ? 256 : 65536; }
    Cells wholePlane() const {
        return {{static_cast<int>(input().size.h), static_cast<int>(input().size.w)}};
    }

    Region inputRegion(const Region& out) const final;
    /// Alpha and NaN pass.
    double reference(const TileReader& in, const Dims& at) const final;
    Interval outputRange(const Interval& input) const final;
    std::vector<Schedule> schedules(const DeviceTraits& device) const final;
    OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const final;

protected:
    virtual double mapped(const TileReader& in, const Dims& at) const = 0;
    /// The same for the planes of the colours, as f32.
    virtual OnnxValue mappedInOnnx(const OnnxValue& colors) const = 0;

    /// What `make` finds for the plane of `at`, worked out once.
    template <class Make>
    auto ofPlane(const TileReader& in, const Dims& at, const Make& make) const {
        return in.memo({0, at.n, at.c}, 4 * input().size.c + 64, make);
    }
    std::vector<double> finiteValuesOf(const TileReader& in, const Dims& plane) const;
    LevelScale scaleOf(const TileReader& in, const Dims& plane) const;
    int levelOf(double value, const LevelScale& scale) const;
    /// The type's black is level 0, and its white the last.
    double valueAtLevel(float level) const;
    /// The histograms of the cells, one after the other.
    std::vector<std::uint32_t> countLevels(const TileReader& in, const Dims& plane, const LevelScale& scale,
                                           const Cells& cells, Binning binning = Binning::Level) const;
    /// What the scratch buffers for that many cells take.
    std::int64_t bytesFor(const Region& in, int cells) const;
};

/// "threshold 12, 15, 9": `title`, and then something about each of the first image's planes.
std::string findingOf(const TensorDesc& input, std::string_view title,
                      const std::function<std::string(std::int64_t plane)>& ofPlane);

}  // namespace tl
