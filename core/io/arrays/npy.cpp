#include "core/io/arrays/npy.h"

#include <QRegularExpression>
#include <algorithm>

#include <fmt/format.h>

#include "core/base/number_text.h"
#include "core/io/arrays/array_formats.h"

namespace tl {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::int64_t kMaxHeaderBytes = 1 << 20;
constexpr std::string_view kStructured = "structured";

struct Header {
    /// NumPy's code without the byte order, such as "f4".
    std::string typeCode;
    bool isBigEndian = false;
    bool isFortranOrder = false;
    Shape shape;
};

/// The header is a Python dictionary literal. Gives the first group of `valuePattern`.
QString valueOf(const QString& dictionary, const char* key, const char* valuePattern) {
    const QRegularExpression pattern(QString(R"(['"]%1['"]\s*:\s*%2)").arg(key, valuePattern));
    const QRegularExpressionMatch match = pattern.match(dictionary);
    if (!match.hasMatch()) {
        throw UserError(fmt::format("its header is damaged: it has no valid '{}'", key));
    }
    return match.captured(1);
}

Shape parseShape(QString lengths) {
    Shape shape;
    // Python 2 wrote long integers as "3L".
    for (const QString& length : lengths.remove('L').remove(' ').split(',', Qt::SkipEmptyParts)) {
        const std::optional<std::int64_t> number = numberFrom<std::int64_t>(length.toStdString());
        if (!number) {
            throw UserError(fmt::format("its header is damaged: {} is not a length", length.toStdString()));
        }
        shape.push_back(*number);
    }
    return shape;
}

Header readHeader(ByteSource& source) {
    if (source.readString(kMagic.size()) != kMagic) {
        throw UserError("it is not a NumPy array");
    }
    const std::int64_t version = source.readLength(1);
    source.readLength(1);  // The minor version changes nothing.
    if (version < 1 || version > 3) {
        throw UserError(fmt::format("it is of npy version {}; versions 1 to 3 can be read", version));
    }
    const std::int64_t length = source.readLength(version == 1 ? 2 : 4);
    if (length > kMaxHeaderBytes) {
        throw UserError(fmt::format("its header declares {} bytes; the limit is 1 MiB", length));
    }
    const QString dictionary = QString::fromStdString(source.readString(length));
    const QString type = valueOf(dictionary, "descr", R"((?|['"]([^'"]+)|(\[)))");
    return {type == "[" ? std::string(kStructured)
                        : QString(type).remove(QRegularExpression("^[<>|=]")).toStdString(),
            type.startsWith('>'), valueOf(dictionary, "fortran_order", "(True|False)") == "True",
            parseShape(valueOf(dictionary, "shape", R"(\(([^)]*)\))"))};
}

std::string describeUnreadable(const std::string& typeCode) {
    if (typeCode == kStructured) {
        return "a structured array; save each field as an array of its own";
    }
    if (typeCode.starts_with('O')) {
        return "an object array, which only Python can unpickle; save an array of numbers";
    }
    if (typeCode == "V1") {
        return "an array of 1-byte voids, as NumPy saves the float8 types of ml_dtypes without saying which; "
               "save it as float32, or in a safetensors file";
    }
    if (typeCode.starts_with('c')) {
        return "an array of complex numbers; save its real and imaginary parts";
    }
    return fmt::format("an array of NumPy's type '{}'; save integers or floats of up to 64 bits", typeCode);
}

void toRowMajor(StoredArray& array) {
    Shape strides{1};
    for (std::size_t axis = 0; axis + 1 < array.shape.size(); ++axis) {
        strides.push_back(strides.back() * array.shape[axis]);
    }
    Bytes reordered(array.bytes.size());
    gather(array.bytes.data(), array.shape, strides, traitsOf(array.type).size, reordered.data());
    array.bytes = std::move(reordered);
}

}  // namespace

StoredArray readNpy(ByteSource& source) {
    const Header header = readHeader(source);
    const StoredTraits* traits = findStoredType(&StoredTraits::npyCode, header.typeCode);
    if (traits == nullptr) {
        throw UserError("it is " + describeUnreadable(header.typeCode));
    }
    StoredArray array = readDense(source, traits->type, header.shape);
    if (header.isBigEndian) {
        reverseByteOrder(array);
    }
    if (header.isFortranOrder && array.shape.size() > 1 && array.bytes.size() > 0) {
        toRowMajor(array);
    }
    if (array.type == StoredType::BF16) {
        array.notes.emplace_back("its 2-byte voids are taken for bfloat16, which NumPy saves so");
    }
    if (source.remaining() > 0) {
        array.notes.push_back(fmt::format("{} bytes after the array are ignored", source.remaining()));
    }
    return array;
}

FileEntry describeNpy(ByteSource& source, const std::string& name) {
    const Header header = readHeader(source);
    const StoredTraits* traits = findStoredType(&StoredTraits::npyCode, header.typeCode);
    return {name, header.shape, traits ? std::string(traits->name) : header.typeCode};
}

std::string npyHeader(StoredType type, const Shape& shape) {
    constexpr std::size_t kAlignment = 64;
    constexpr std::size_t kPrefixBytes = kMagic.size() + 4;
    std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                         traitsOf(type).size == 1 ? '|' : '<', traitsOf(type).npyCode,
                                         fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    dictionary.append(kAlignment - 1 - (kPrefixBytes + dictionary.size()) % kAlignment, ' ').push_back('\n');
    const std::array<char, 4> versionAndLength{1, 0, static_cast<char>(dictionary.size() % 256),
                                               static_cast<char>(dictionary.size() / 256)};
    return fmt::format("{}{}{}", kMagic, fmt::join(versionAndLength, ""), dictionary);
}

Format npyFormat() {
    return {.name = "NumPy array",
            .extensions = {"npy"},
            .signatures = {kMagic},
            .read =
                [](const FileRef& file, const InputOptions&) {
                    InputFile source(file.path);
                    return readNpy(source);
                },
            .write =
                [](const Tensor& tensor, const std::filesystem::path& path, const SaveOptions&) {
                    writeAtomically(
                        path, {bytesOf(npyHeader(storedTypeOf(tensor.desc().dtype), tensor.desc().shape())),
                               tensor.bytes()});
                },
            .writeNotes = layoutNotes};
}

}  // namespace tl
