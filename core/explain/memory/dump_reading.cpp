#include "core/explain/memory/dump_reading.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/tensor/element.h"

namespace tl {
namespace {

std::int64_t denseRowOf(const DumpReading& reading) {
    return reading.size.w * reading.pixelStride;
}

bool hasExtraChannel(const DumpReading& reading) {
    return !reading.isPlanar && reading.pixelStride > reading.size.c;
}

TensorDesc pictureDescOf(const DumpReading& reading) {
    return {reading.file.dtype, Layout::parse(reading.isPlanar ? "nchw" : "nhwc"), reading.size};
}

bool keepsChannelOrder(const DumpReading& reading) {
    const TensorDesc stream = reading.file.withLayout(reading.order);
    return reading.size.c == 1 || stream.hasChannelsInnermost() != reading.isPlanar;
}

/// What is wrong with the memory, each as a clause.
std::vector<std::string> faultsOf(const DumpReading& reading) {
    const Dims& size = reading.size;
    const int bytes = sizeOf(reading.file.dtype);
    std::vector<std::string> faults;
    if (!keepsChannelOrder(reading) && reading.file.size.c > 1) {
        faults.emplace_back(reading.isPlanar ? "planar values were taken for interleaved ones"
                                             : "interleaved values were taken for planar ones");
    }
    if (size.h != size.w && size.h == reading.file.size.w && size.w == reading.file.size.h) {
        faults.emplace_back("the width and the height were swapped");
    }
    if (hasExtraChannel(reading)) {
        faults.push_back(fmt::format("each pixel has four values, as in {} taken for RGB",
                                     reading.offset > 0 ? "ARGB" : "RGBA"));
    }
    if (reading.rowStride != denseRowOf(reading)) {
        faults.push_back(fmt::format("the row stride is {} values ({} bytes), not {}", reading.rowStride,
                                     reading.rowStride * bytes, denseRowOf(reading)));
    }
    if (reading.copied != reading.copyStride) {
        faults.push_back(reading.copied == denseRowOf(reading)
                             ? fmt::format("rows of {} values were copied with a row stride of {}",
                                           reading.copied, reading.copyStride)
                             : "every fourth value was dropped, as from RGB taken for RGBA");
    }
    return faults;
}

}  // namespace

DumpReading DumpReading::dense(const TensorDesc& file, const Layout& order, const Dims& size, bool isPlanar) {
    const std::int64_t pixel = isPlanar ? 1 : size.c;
    return {file, order, false, size, isPlanar, pixel, size.w * pixel};
}

bool DumpReading::isDense() const {
    return !swapsBytes && !hasExtraChannel(*this) && rowStride == denseRowOf(*this) && copied == copyStride &&
           size.product() == file.elementCount();
}

bool DumpReading::isAsStored() const {
    return isDense() && size == file.size && keepsChannelOrder(*this);
}

Tensor DumpReading::streamOf(const Tensor& values) const {
    Tensor stream = values.reinterpreted(file).withLayout(order);
    if (!swapsBytes) {
        return stream;
    }
    Bytes bytes(file.byteCount());
    for (std::int64_t at = 0; at < file.byteCount(); at += sizeOf(file.dtype)) {
        std::ranges::reverse_copy(stream.bytes().subspan(at, sizeOf(file.dtype)), bytes.data() + at);
    }
    return {stream.desc(), std::move(bytes)};
}

std::int64_t DumpReading::indexOf(const Dims& at) const {
    const std::int64_t room = file.elementCount() / (hasSeparatePlanes ? size.c : 1);
    const std::int64_t channelStride = isPlanar ? rowStride * size.h : 1;
    const std::int64_t inBuffer =
        offset + at.h * rowStride + at.w * pixelStride + (hasSeparatePlanes ? 0 : at.c * channelStride);
    const std::int64_t inFile = inBuffer / copyStride * copied + inBuffer % copyStride;
    if (inBuffer % copyStride >= copied || inFile >= room) {
        return -1;
    }
    return inFile + (hasSeparatePlanes ? at.c * room : 0);
}

Tensor DumpReading::read(const Tensor& values, const std::function<double(const Dims&)>& missing) const {
    const Tensor stream = streamOf(values);
    const TensorDesc desc = pictureDescOf(*this);
    const Dims strides = desc.strides();
    const int width = sizeOf(desc.dtype);
    Bytes bytes(desc.byteCount());
    for (Dims at; at.c < size.c; ++at.c) {
        for (at.h = 0; at.h < size.h; ++at.h) {
            for (at.w = 0; at.w < size.w; ++at.w) {
                if (const std::int64_t index = indexOf(at); index < 0) {
                    storeElement(desc.dtype, bytes.data(), at.dot(strides), missing(at));
                } else {
                    std::ranges::copy(stream.bytes().subspan(index * width, width),
                                      bytes.data() + at.dot(strides) * width);
                }
            }
        }
    }
    return {desc, std::move(bytes)};
}

bool DumpReading::mixesChannels() const {
    const bool drifts = isPlanar ? rowStride != denseRowOf(*this) && !hasSeparatePlanes
                                 : pixelStride != file.size.c || rowStride % size.c != 0;
    return file.size.c > 1 && (!keepsChannelOrder(*this) || drifts);
}

Picture DumpReading::inOneChannelOfFile(Picture picture) const {
    const std::int64_t channelStride = file.withLayout(order).strides().c;
    for (int c = 0; c < size.c; ++c) {
        for (int y = 0; y < size.h; ++y) {
            for (int x = 0; x < size.w; ++x) {
                if (indexOf({0, c, y, x}) / channelStride % file.size.c != file.size.c / 2) {
                    picture[c].at(y, x) = NAN;
                }
            }
        }
    }
    return picture;
}

std::string DumpReading::text() const {
    std::vector<std::string> faults = faultsOf(*this);
    if (swapsBytes) {
        faults.insert(faults.begin(), "the byte order is reversed (big-endian)");
    }
    std::int64_t missing = 0;
    const TensorDesc desc = pictureDescOf(*this);
    for (std::int64_t i = 0; !isDense() && i < desc.elementCount(); ++i) {
        missing += indexOf(desc.positionOf(i)) < 0 ? 1 : 0;
    }
    return fmt::format(
        "Read the file's values{} as {} in the layout {}{}{}.{}",
        order == file.layout ? "" : ", taken in the order " + order.name() + ",", formatShape(desc.shape()),
        desc.layout.name(), faults.empty() ? "" : ": ", fmt::join(faults, ", and "),
        missing > 0 ? fmt::format(" The file lacks {} of these {} values.", missing, desc.elementCount())
                    : "");
}

std::optional<Finding> DumpReading::fault(DType type) const {
    if (swapsBytes || copied != copyStride || hasSeparatePlanes) {
        return std::nullopt;
    }
    std::vector<std::string> steps;
    if (hasExtraChannel(*this)) {
        steps.push_back(
            fmt::format(fmt::runtime(offset > 0 ? "formula to={} expression={}; a[0]; a[1]; a[2]"
                                                : "formula to={} expression=a[0]; a[1]; a[2]; {}"),
                        nameOf(type), nominalRange(type).high));
    }
    steps.push_back(fmt::format("transpose layout={}", isPlanar ? "chw" : "hwc"));
    const std::int64_t rows = size.h * (isPlanar ? size.c : 1);
    if (rowStride > denseRowOf(*this)) {
        steps.push_back(fmt::format("reshape shape={},-1 layout=hw", rows));
        steps.push_back(fmt::format("pad pads=0,0,0,{}", rowStride - denseRowOf(*this)));
    }
    if (const std::int64_t spare = rows * rowStride - file.elementCount(); spare != 0) {
        steps.emplace_back("reshape shape=1,-1 layout=hw");
        steps.push_back(spare > 0 ? fmt::format("slice axis=w stop={}", file.elementCount())
                                  : fmt::format("pad pads=0,0,0,{}", -spare));
    }
    steps.push_back(fmt::format("reshape shape={} layout={}", fmt::join(file.withLayout(order).shape(), ","),
                                order.name()));
    return Finding::of(fmt::format("misread the memory: {}", fmt::join(faultsOf(*this), ", and ")), steps);
}

}  // namespace tl
