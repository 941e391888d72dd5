#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/io/arrays/array_formats.h"
#include "core/io/arrays/pixel_formats.h"
#include "core/tensor/layout_guess.h"

namespace tl {
namespace {

UserError missingOptions(std::int64_t fileBytes) {
    const std::vector<RawOptions> suggestions = suggestRawOptions(fileBytes);
    return UserError{
        fmt::format("its {} bytes have no header; describe them with --raw, such as --raw '{}'", fileBytes,
                    suggestions.empty() ? "dtype=u8 shape=480,640" : suggestions[0].text()),
        ErrorKind::NeedsRawOptions};
}

/// A row is all that lies at one value of h: w·c elements in hwc, w in chw.
std::int64_t rowBytesOf(const RawOptions& raw, const std::optional<Layout>& layout) {
    const TensorDesc desc = describeArray(raw.dtype, raw.shape, layout);
    if (raw.rowStride) {
        desc.requireKnownLayout("row_stride");
    }
    return desc.strides().h * sizeOf(raw.dtype);
}

std::vector<RawPlane> planesOf(const RawOptions& raw, const std::optional<Layout>& layout) {
    if (raw.format != PixelFormat::Plain) {
        return planesOfFormat(raw);
    }
    const std::int64_t size = checkedByteCount(raw.shape, sizeOf(raw.dtype));
    const std::int64_t rowBytes = rowBytesOf(raw, layout);
    return {{size / rowBytes, rowBytes, raw.rowStride.value_or(rowBytes)}};
}

/// Where the wanted frame starts. Throws UserError where the file's size does not suit the options.
std::int64_t startOfFrame(const RawOptions& raw, const std::vector<RawPlane>& planes,
                          std::int64_t fileBytes) {
    // In doubles, since an offset or a stride may be anything.
    double frameBytes = 0;
    for (const RawPlane& plane : planes) {
        if (plane.stride < plane.rowBytes) {
            throw UserError(
                fmt::format("row_stride is {}, but a row has {} bytes", plane.stride, plane.rowBytes));
        }
        frameBytes += static_cast<double>(plane.rows) * static_cast<double>(plane.stride);
    }
    // The last row needs no padding.
    const auto padding = static_cast<double>(planes.back().stride - planes.back().rowBytes);
    const double start =
        static_cast<double>(raw.offset) + static_cast<double>(raw.frame.value_or(0)) * frameBytes;
    const double spare = static_cast<double>(fileBytes) - (start + frameBytes - padding);
    // With an offset or a frame, the user is picking a part. Otherwise bytes left over mean a wrong shape or
    // type.
    if (raw.offset < 0 || spare < 0 || (spare > padding && raw.offset == 0 && !raw.frame)) {
        const double frames =
            std::floor((static_cast<double>(fileBytes - raw.offset) + padding) / frameBytes);
        throw UserError(fmt::format(
            "'{}' needs {:.0f} bytes, but the file has {}{}", raw.text(), start + frameBytes - padding,
            fileBytes,
            frames > (raw.frame ? 0 : 1)
                ? fmt::format("; if it holds {:.0f} frames, pick one with frame=0 to frame={:.0f}", frames,
                              frames - 1)
                : ""));
    }
    return static_cast<std::int64_t>(start);
}

StoredArray readRaw(const FileRef& ref, const InputOptions& options) {
    InputFile file(ref.path);
    if (!options.raw) {
        throw missingOptions(file.remaining());
    }
    const RawOptions& raw = *options.raw;
    const std::vector<RawPlane> planes = planesOf(raw, options.layout);
    std::int64_t gap = startOfFrame(raw, planes, file.remaining());
    std::int64_t size = 0;
    std::ranges::for_each(planes, [&](const RawPlane& plane) { size += plane.rows * plane.rowBytes; });

    StoredArray array{storedTypeOf(raw.dtype), raw.shape, Bytes(size)};
    std::int64_t at = 0;
    for (const RawPlane& plane : planes) {
        const std::int64_t runs = plane.stride == plane.rowBytes ? 1 : plane.rows;
        for (std::int64_t run = 0; run < runs; ++run, at += plane.rows / runs * plane.rowBytes) {
            file.skip(std::exchange(gap, plane.stride - plane.rowBytes));
            file.read(array.bytes.span().subspan(at, plane.rows / runs * plane.rowBytes));
        }
    }
    if (raw.format != PixelFormat::Plain) {
        array = unpackFrame(raw, array.bytes);
    }
    if (raw.byteOrder == std::endian::big) {
        reverseByteOrder(array);
    }
    if (!raw.frame && file.remaining() > gap) {
        array.notes.push_back(fmt::format("the file's last {} bytes are not used", file.remaining()));
    }
    return array;
}

void writeRaw(const Tensor& tensor, const std::filesystem::path& path, const SaveOptions& /*options*/) {
    writeAtomically(path, {tensor.bytes()});
}

std::vector<std::string> rawNotes(const TensorDesc& desc) {
    const Shape shape = desc.layout.rank() == 0 ? Shape{1} : desc.shape();
    const bool isGuessable = desc.isLayoutAmbiguous || guessLayout(desc.shape()) == desc.layout;
    return {fmt::format("read it back with --raw '{}'{}", RawOptions{desc.dtype, shape}.text(),
                        isGuessable ? "" : " --layout " + desc.layout.name())};
}

}  // namespace

Format rawFormat() {
    return {.name = "raw",
            .kind = FormatKind::Raw,
            .extensions = {"raw", "bin"},
            .read = readRaw,
            .write = writeRaw,
            .writeNotes = rawNotes};
}

}  // namespace tl
