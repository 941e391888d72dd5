#include <algorithm>

#include <fmt/core.h>

#include "core/io/arrays/array_formats.h"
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

StoredArray readRaw(const FileRef& ref, const InputOptions& options) {
    InputFile file(ref.path);
    if (!options.raw) {
        throw missingOptions(file.remaining());
    }
    const RawOptions& raw = *options.raw;
    const std::int64_t size = checkedByteCount(raw.shape, sizeOf(raw.dtype));
    const std::int64_t rowBytes = rowBytesOf(raw, options.layout);
    const std::int64_t stride = raw.rowStride.value_or(rowBytes);
    if (stride < rowBytes) {
        throw UserError(fmt::format("row_stride is {}, but a row has {} bytes", stride, rowBytes));
    }
    const std::int64_t rows = size / rowBytes;
    const std::int64_t padding = stride - rowBytes;

    // In doubles, since an offset or a stride may be anything. The last row needs no padding.
    const double needed = static_cast<double>(raw.offset) +
                          static_cast<double>(rows - 1) * static_cast<double>(padding) +
                          static_cast<double>(size);
    const double spare = static_cast<double>(file.remaining()) - needed;
    // With an offset, the user is picking a part. Without one, bytes left over mean a wrong shape or type.
    const bool hasLeftovers = spare > static_cast<double>(padding);
    if (raw.offset < 0 || spare < 0 || (hasLeftovers && raw.offset == 0)) {
        throw UserError(fmt::format("'{}' needs {:.0f} bytes, but the file has {}", raw.text(), needed,
                                    file.remaining()));
    }

    StoredArray array{storedTypeOf(raw.dtype), raw.shape, Bytes(size)};
    const std::int64_t runBytes = padding == 0 ? size : rowBytes;
    for (std::int64_t at = 0; at < size; at += runBytes) {
        file.skip(at == 0 ? raw.offset : padding);
        file.read(array.bytes.span().subspan(at, runBytes));
    }
    if (raw.byteOrder == std::endian::big) {
        reverseByteOrder(array);
    }
    if (hasLeftovers) {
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
