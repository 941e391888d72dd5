#include "core/io/common/input_options.h"

#include <QRegularExpression>
#include <algorithm>

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/number_text.h"
#include "core/base/settings_text.h"

namespace tl {
namespace {

std::int64_t parseCount(std::string_view key, std::string_view text, std::int64_t least) {
    const std::optional<std::int64_t> count = text.starts_with("0x")
                                                  ? numberFrom<std::int64_t>(text.substr(2), 16)
                                                  : numberFrom<std::int64_t>(text);
    if (!count || *count < least) {
        throw UserError(
            fmt::format("the raw option {} takes whole numbers from {}, not '{}'", key, least, text));
    }
    return *count;
}

Shape parseShape(const std::string& text) {
    const QString lengths = QString::fromStdString(text).remove(QRegularExpression(R"(^[[(]|,?[\])]$)"));
    Shape shape;
    for (const QString& length : lengths.split(QRegularExpression("[,x×]"))) {
        shape.push_back(parseCount("shape", length.trimmed().toStdString(), 1));
    }
    return shape;
}

std::endian parseByteOrder(std::string_view text) {
    if (text != "little" && text != "big") {
        throw UserError(fmt::format("the raw option byte_order is little or big, not '{}'", text));
    }
    return text == "big" ? std::endian::big : std::endian::little;
}

PixelFormat parsePixelFormat(std::string_view text) {
    const auto* found = std::ranges::find(kPixelFormatNames, text);
    if (found == kPixelFormatNames.end()) {
        throw UserError(fmt::format("the raw option format is one of {}, not '{}'",
                                    fmt::join(kPixelFormatNames, ", "), text));
    }
    return static_cast<PixelFormat>(found - kPixelFormatNames.begin());
}

/// Sets the type that the format has, which a `given` one must agree with.
void completeFormat(RawOptions& options, std::optional<DType> given) {
    const std::string_view name = kPixelFormatNames.at(static_cast<std::size_t>(options.format));
    options.dtype = options.isYCbCr() && options.format != PixelFormat::P010 ? DType::U8 : DType::U16;
    if (given.value_or(options.dtype) != options.dtype) {
        throw UserError(fmt::format("{} is read as {}; leave out dtype", name, nameOf(options.dtype)));
    }
    if (options.shape.size() != 2) {
        throw UserError(
            fmt::format("the shape of {} is the picture's height and width, as in shape=1080,1920", name));
    }
    if (options.byteOrder == std::endian::big && options.format != PixelFormat::P010) {
        throw UserError(fmt::format("{} has no byte order; leave out byte_order", name));
    }
}

}  // namespace

RawOptions RawOptions::parse(std::string_view text) {
    RawOptions options;
    std::optional<DType> type;
    for (const auto& [key, value] : parseSettings(splitWords(text))) {
        if (key == "dtype") {
            options.dtype = type.emplace(parseDType(value));
        } else if (key == "format") {
            options.format = parsePixelFormat(value);
        } else if (key == "frame") {
            options.frame = parseCount(key, value, 0);
        } else if (key == "shape") {
            options.shape = parseShape(value);
        } else if (key == "offset") {
            options.offset = parseCount(key, value, 0);
        } else if (key == "row_stride") {
            options.rowStride = parseCount(key, value, 1);
        } else if (key == "byte_order") {
            options.byteOrder = parseByteOrder(value);
        } else {
            throw UserError(fmt::format(
                "'{}' is not a raw option; use dtype, format, shape, offset, row_stride, byte_order or frame",
                key));
        }
    }
    if (options.shape.empty()) {
        throw UserError("the raw options need a shape, as in 'dtype=f16 shape=1,3,224,224'");
    }
    if (options.format != PixelFormat::Plain) {
        completeFormat(options, type);
    }
    return options;
}

std::string RawOptions::text() const {
    const bool isPlain = format == PixelFormat::Plain;
    std::string result =
        fmt::format("{}={} shape={}", isPlain ? "dtype" : "format",
                    isPlain ? nameOf(dtype) : kPixelFormatNames.at(static_cast<std::size_t>(format)),
                    fmt::join(shape, ","));
    if (offset != 0) {
        result += fmt::format(" offset={}", offset);
    }
    if (rowStride) {
        result += fmt::format(" row_stride={}", *rowStride);
    }
    if (byteOrder == std::endian::big) {
        result += " byte_order=big";
    }
    return frame ? fmt::format("{} frame={}", result, *frame) : result;
}

}  // namespace tl
