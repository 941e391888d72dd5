// The parts of tensors that a device holds at one time, and how a reference reads them.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor/element.h"
#include "core/tensor/tensor.h"

namespace tl {

/// first..end, without `end`.
struct Span {
    std::int64_t first = 0;
    std::int64_t end = 0;

    std::int64_t length() const { return end - first; }
    bool operator==(const Span&) const = default;
};

/// A tensor's place in a concatenation along the channels, which are innermost.
struct Slot {
    std::int64_t firstChannel = 0;
    /// The concatenation's channels.
    std::int64_t pitch = 0;

    bool operator==(const Slot&) const = default;
};

/// The part of a tensor that one buffer holds.
struct Tile {
    TensorDesc whole;
    Region region;
    /// Rows from elsewhere that follow the region's own in each plane of the buffer, such as those that a
    /// wrapped border takes from the far edge.
    std::vector<Span> furtherRows;
    /// Where an output has one, its buffer is the concatenation's.
    std::optional<Slot> slot;
    /// Of a concatenation's output, the slots that earlier steps have already written.
    std::vector<Slot> filledSlots;

    static Tile of(const TensorDesc& desc) { return {desc, desc.whole()}; }

    /// Of the buffer.
    TensorDesc desc() const;
    bool isWhole() const { return region == whole.whole(); }
    /// Whether its rows have all of their columns and channels.
    bool hasWholeRows() const { return region.size.w == whole.size.w && region.size.c == whole.size.c; }
    /// Where row `y` of the tensor is in the buffer. Throws std::logic_error where it is not.
    std::int64_t rowInBuffer(std::int64_t y) const;
    /// The same part of a tensor of another type.
    Tile withType(DType type) const { return {whole.withType(type), region, furtherRows}; }
    /// The buffer's contents, from the whole tensor.
    Tensor cutFrom(const Tensor& tensor) const;

    bool operator==(const Tile&) const = default;
};

/// Such as a pass, an image, a channel and a row.
using MemoKey = std::array<std::int64_t, 4>;

/// Reads the tiles of a step's inputs in the coordinates of their whole tensors.
class TileReader {
public:
    using Derive = std::function<double(const Dims&)>;

    /// Each of `values` holds its tile.
    TileReader(const std::vector<Tensor>& values, const std::vector<Tile>& tiles);
    /// For whole tensors.
    explicit TileReader(const std::vector<Tensor>& values);
    explicit TileReader(const Tensor& values) : TileReader(std::vector{values}) {}

    // The readers that these three return borrow from this one, which must outlive them.

    /// A reader of values that `derive` works out from this one's. `derive` must outlive it too.
    TileReader derived(const Derive& derive) const { return derived({&derive, 1}); }
    /// The same for as many of the first inputs as there are functions.
    TileReader derived(std::span<const Derive> derives) const { return {sources_, derives, memory_}; }
    /// A reader whose first input is this one's input number `count`.
    TileReader skipping(std::size_t count) const {
        return {sources_.subspan(std::min(count, sources_.size())),
                derives_.subspan(std::min(count, derives_.size())), memory_};
    }

    /// An element of the first input.
    double operator()(const Dims& at) const {
        return derives_.empty() ? sources_.front().read(at) : derives_.front()(at);
    }
    double operator()(std::size_t input, const Dims& at) const { return skipping(input)(at); }

    /// What many elements share, such as a plane's histogram: `make` is called once for each key, and the
    /// `most` newest results are kept. Any thread may call it.
    template <class Make>
    auto memo(const MemoKey& key, std::size_t most, const Make& make) const {
        using Made = const decltype(make());
        return std::static_pointer_cast<Made>(
            recall(key, most, [&] { return std::make_shared<Made>(make()); }));
    }

private:
    struct Source {
        Tensor values;
        Tile tile;
        Dims strides;

        double read(const Dims& at) const {
            const Dims place = tile.region.contains(at) ? at - tile.region.origin : placeInFurtherRows(at);
            return loadElement(values.desc().dtype, values.bytes().data(), place.dot(strides));
        }
        Dims placeInFurtherRows(const Dims& at) const;
    };

    struct Memory;

    TileReader(std::span<const Source> sources, std::span<const Derive> derives, Memory* memory)
        : sources_(sources), derives_(derives), memory_(memory) {}

    std::shared_ptr<const void> recall(const MemoKey& key, std::size_t most,
                                       const std::function<std::shared_ptr<const void>()>& make) const;

    std::shared_ptr<const std::vector<Source>> owned_;
    std::span<const Source> sources_;
    std::span<const Derive> derives_;
    std::shared_ptr<Memory> ownedMemory_;
    Memory* memory_ = nullptr;
};

}  // namespace tl
