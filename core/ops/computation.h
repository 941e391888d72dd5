#pragma once

#include <optional>
#include <string>

#include "core/ops/tile.h"

namespace tl {

class OnnxTensor;
struct DevicePlan;
struct DeviceTraits;
struct Parameter;
struct Schedule;

/// A transfer curve to draw: for each line, heights in 0..1 at equal steps over `domain`.
struct CurvePlot {
    Interval domain;
    std::vector<std::vector<double>> lines;
};

enum class Splitting {
    /// Only the whole output.
    None,
    /// Whole rows of some images.
    Bands,
    /// Any images, rows and columns, with all of their channels.
    Boxes,
};

/// An operation with its values and its inputs' descriptions settled. Immutable, so threads may share it.
class Computation {
public:
    /// The output loses its colour profile where it has another number of channels than the first input. It
    /// gains any axis that its sizes need, and keeps several n axes only if the images are as many as before.
    Computation(std::vector<TensorDesc> inputs, const TensorDesc& output);
    Computation(const TensorDesc& input, const TensorDesc& output)
        : Computation(std::vector{input}, output) {}
    Computation(const Computation&) = delete;
    Computation& operator=(const Computation&) = delete;
    virtual ~Computation() = default;

    const std::vector<TensorDesc>& inputs() const { return inputs_; }
    const TensorDesc& input() const { return inputs_.at(0); }
    const TensorDesc& output() const { return output_; }

    /// What a part of the output needs of each input. The whole output takes the whole inputs.
    std::vector<Tile> inputTiles(const Region& outputRegion) const;
    /// The parts of the output that it can make.
    virtual Splitting splitting() const { return Splitting::Bands; }
    /// Where it is not empty, running these one after the other gives the same bits as a device's plan, and
    /// each can be split where this cannot. Each reads the bytes of the one before under its own description.
    virtual std::vector<std::shared_ptr<const Computation>> passes() const { return {}; }
    /// The most that any schedule holds in between, for such a tile.
    virtual std::int64_t scratchBytes(const Region& /*inputRegion*/, const Region& /*outputRegion*/) const {
        return 0;
    }

    /// Where that input lies in the output, if the step that makes it could write it there itself.
    virtual std::optional<Slot> slotOf(std::size_t /*input*/) const { return std::nullopt; }
    /// Whether every schedule's plan takes an output tile that has a slot.
    virtual bool canWriteIntoSlot() const { return false; }

    /// One output element, before it is rounded to the output type. This defines the operation.
    virtual double reference(const TileReader& in, const Dims& at) const = 0;
    /// One of another computation's `passes` may have none.
    virtual bool hasReference() const { return true; }

    // Before it is rounded to the output type, a device's element may be off by the sum of these two.

    /// As a share of the element. Nothing for an exact step, which gives the same bits on every device.
    virtual std::optional<double> relativeError() const { return std::nullopt; }
    /// From the element's own terms. It is infinite where they are too large for f32 to give any answer. An
    /// exact step gives what another order of its arithmetic could change.
    virtual double absoluteError(const TileReader& /*in*/, const Dims& /*at*/) const { return 0; }
    /// Holds every element, before it is rounded, that finite inputs within `input` can give.
    virtual Interval outputRange(const Interval& input) const { return input; }

    /// Whether an element that came out infinite or NaN has only finite values to come from.
    virtual bool hasFiniteTerms(const TileReader& in, const Dims& at) const;

    /// Those that the device can run, best first. They depend on the whole step, never on a tile.
    virtual std::vector<Schedule> schedules(const DeviceTraits& device) const = 0;
    /// Other sizes of those, for the tuner to try.
    virtual std::vector<Schedule> variations(const DeviceTraits& device) const;
    /// `in` is the first of `inputTiles`.
    virtual DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const = 0;

    /// Writes the same mathematics in ONNX's standard operators. Throws UserError where they cannot say it.
    virtual OnnxTensor toOnnx(const std::vector<OnnxTensor>& in) const;
    /// Whether any runtime gives this step's own bits for that.
    virtual bool isExactInOnnx() const { return !relativeError(); }
    /// What `toOnnx` writes, where that is another computation than this one. Otherwise it is null.
    virtual std::shared_ptr<const Computation> closestInOnnx() const { return nullptr; }

    /// Whether the output's memory would differ if the input's axes had other names.
    virtual bool dependsOnLayout() const { return true; }
    /// Arithmetic operations, counting a multiply-add as two; 0 where moving bytes is all the work.
    virtual double flops() const { return 0; }
    /// The bytes that it must read and write, each counted once.
    virtual std::int64_t bytesMoved() const;
    /// Likely mistakes that show in the parameters alone.
    virtual std::vector<std::string> warnings() const { return {}; }
    /// What the reference finds in the values, such as a threshold. A plan's host step says the same.
    virtual std::string finding(const TileReader& /*in*/, const Region& /*outputRegion*/) const { return {}; }
    virtual std::optional<CurvePlot> curve() const { return std::nullopt; }

    /// Those that the step's file adds to the operation's table. They live as long as this does.
    virtual std::span<const Parameter> declaredParameters() const;

protected:
    // An operation overrides one of these two. They are asked only about less than the whole output.

    /// What a part of the output needs of the only input; by default, the same pixels.
    virtual Region inputRegion(const Region& outputRegion) const;
    virtual std::vector<Tile> partialInputTiles(const Region& outputRegion) const;

private:
    std::vector<TensorDesc> inputs_;
    TensorDesc output_;
};

}  // namespace tl
