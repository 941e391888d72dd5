#include "core/io/common/input_options.h"

#include <QRegularExpression>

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

}  // namespace

RawOptions RawOptions::parse(std::string_view text) {
    RawOptions options;
    for (const auto& [key, value] : parseSettings(splitWords(text))) {
        if (key == "dtype") {
            options.dtype = parseDType(value);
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
                "'{}' is not a raw option; use dtype, shape, offset, row_stride or byte_order", key));
        }
    }
    if (options.shape.empty()) {
        throw UserError("the raw options need a shape, as in 'dtype=f16 shape=1,3,224,224'");
    }
    return options;
}

std::string RawOptions::text() const {
    std::string result = fmt::format("dtype={} shape={}", nameOf(dtype), fmt::join(shape, ","));
    if (offset != 0) {
        result += fmt::format(" offset={}", offset);
    }
    if (rowStride) {
        result += fmt::format(" row_stride={}", *rowStride);
    }
    if (byteOrder == std::endian::big) {
        result += " byte_order=big";
    }
    return result;
}

}  // namespace tl
