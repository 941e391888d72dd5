#include "core/io/common/input_options.h"

#include <QRegularExpression>

#include <fmt/format.h>

#include "core/tensor/errors.h"

namespace tl {
namespace {

std::int64_t parseCount(const QString& key, const QString& text, std::int64_t least) {
    bool isNumber = false;
    const std::int64_t count =
        text.startsWith("0x") ? text.toLongLong(&isNumber, 16) : text.toLongLong(&isNumber);
    if (!isNumber || count < least) {
        throw UserError(fmt::format("the raw option {} takes whole numbers from {}, not '{}'",
                                    key.toStdString(), least, text.toStdString()));
    }
    return count;
}

Shape parseShape(QString text) {
    Shape shape;
    for (const QString& length :
         text.remove(QRegularExpression(R"(^[[(]|,?[\])]$)")).split(QRegularExpression("[,x×]"))) {
        shape.push_back(parseCount("shape", length, 1));
    }
    return shape;
}

std::endian parseByteOrder(const QString& text) {
    if (text != "little" && text != "big") {
        throw UserError(
            fmt::format("the raw option byte_order is little or big, not '{}'", text.toStdString()));
    }
    return text == "big" ? std::endian::big : std::endian::little;
}

}  // namespace

RawOptions RawOptions::parse(std::string_view text) {
    RawOptions options;
    const QString settings = QString::fromUtf8(text).simplified().replace(", ", ",");
    for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts)) {
        const QString key = setting.section('=', 0, 0);
        const QString value = setting.section('=', 1);
        if (key == "dtype") {
            options.dtype = parseDType(value.toStdString());
        } else if (key == "shape") {
            options.shape = parseShape(value);
        } else if (key == "offset") {
            options.offset = parseCount(key, value, 0);
        } else if (key == "row_stride") {
            options.rowStride = parseCount(key, value, 1);
        } else if (key == "byte_order") {
            options.byteOrder = parseByteOrder(value);
        } else {
            throw UserError(
                fmt::format("'{}' is not a raw option; use dtype, shape, offset, row_stride or byte_order",
                            key.toStdString()));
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
