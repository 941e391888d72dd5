#pragma once

#include <functional>

#include "core/explain/common/finding.h"
#include "core/explain/common/picture.h"

namespace tl {

/// Where a picture's values lie in a dump that was written or copied with a wrong idea of its memory.
/// Strides count elements.
struct DumpReading {
    /// The file's values, with their axes named as the file seems to mean them.
    TensorDesc file;
    /// The order of those axes when the fault happened. It is the file's, unless they were moved later.
    Layout order;
    bool swapsBytes = false;

    /// Of the picture.
    Dims size;
    bool isPlanar = false;
    std::int64_t pixelStride = 1;
    std::int64_t rowStride = 1;
    std::int64_t offset = 0;
    /// The file has only `copied` of the buffer's values, then as many from `copyStride` on, and so on.
    std::int64_t copied = 1;
    std::int64_t copyStride = 1;
    /// Each plane was a buffer of its own, and fills its own share of the file.
    bool hasSeparatePlanes = false;

    /// Without any gaps.
    static DumpReading dense(const TensorDesc& file, const Layout& order, const Dims& size, bool isPlanar);

    bool isDense() const;
    /// Whether this is how the file seems to be meant.
    bool isAsStored() const;
    /// The file's values in `order`, with their bytes in order.
    Tensor streamOf(const Tensor& values) const;
    /// Where an element of the picture is in that stream; −1 where it is not.
    std::int64_t indexOf(const Dims& at) const;
    /// The picture. `missing` gives the values that the file lacks.
    Tensor read(const Tensor& values, const std::function<double(const Dims&)>& missing) const;
    /// Whether a channel of the picture is spread over several channels of the file.
    bool mixesChannels() const;
    /// Only those values that lie in the file's middle channel, and so were all normalised alike.
    Picture inOneChannelOfFile(Picture picture) const;

    /// How the file must be read.
    std::string text() const;
    /// The steps that commit the same fault on a picture of that type. Nothing where there are none.
    std::optional<Finding> fault(DType type) const;
};

}  // namespace tl
