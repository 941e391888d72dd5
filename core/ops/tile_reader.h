#pragma once

#include <functional>
#include <stdexcept>

#include "core/tensor/element.h"
#include "core/tensor/tensor.h"

namespace tl {

/// Reads a tile in the coordinates of its whole tensor.
class TileReader {
public:
    /// `tile` holds `region`, and must outlive the reader.
    TileReader(const Tensor& tile, const Region& region)
        : data_(tile.bytes().data()),
          type_(tile.desc().dtype),
          strides_(tile.desc().strides()),
          region_(region) {}

    /// A reader of values that `derive` works out from this one's. `derive` must outlive it.
    TileReader derived(const std::function<double(const Dims&)>& derive) const {
        TileReader reader = *this;
        reader.derive_ = &derive;
        return reader;
    }

    double operator()(const Dims& at) const {
        if (derive_ != nullptr) {
            return (*derive_)(at);
        }
        if (!region_.contains(at)) {
            throw std::logic_error("an operation read outside the input region that it asked for");
        }
        return loadElement(type_, data_, (at - region_.origin).dot(strides_));
    }

private:
    const std::byte* data_;
    DType type_;
    Dims strides_;
    Region region_;
    const std::function<double(const Dims&)>* derive_ = nullptr;
};

}  // namespace tl
