#include "core/io/tables/csv.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace tl {
namespace {

constexpr std::int64_t kMaxTableBytes = std::int64_t{256} << 20U;

/// f32, unless only a 32-bit integer type keeps every value. Failing that, f64, whose rounding is noted.
StoredType exactTypeOf(const std::vector<double>& values) {
    if (std::ranges::all_of(values, [](double v) { return std::isnan(v) || static_cast<float>(v) == v; })) {
        return StoredType::F32;
    }
    for (const DType type : {DType::S32, DType::U32}) {
        const auto fits = [limits = limitsOf(type)](double v) {
            return v == std::trunc(v) && v >= limits.low && v <= limits.high;
        };
        if (std::ranges::all_of(values, fits)) {
            return storedTypeOf(type);
        }
    }
    return StoredType::F64;
}

StoredArray readCsv(const FileRef& file, const InputOptions& /*options*/) {
    const Table parsed = readTable(file.path);
    const NumberArray& table = parsed.numbers;
    const StoredType type = exactTypeOf(table.values);
    const auto store = [&](StoredType as, std::span<const std::byte> bytes) {
        return StoredArray{as, table.shape, Bytes::copyOf(bytes), Layout(), Alpha::Unstated, parsed.notes};
    };
    if (type == StoredType::F64) {
        return store(type, std::as_bytes(std::span(table.values)));
    }
    const TensorDesc desc = TensorDesc::fromShape(static_cast<DType>(type), Layout(), table.shape);
    return store(type, Tensor::fromValues(desc, table.values).bytes());
}

Shape longAxes(const TensorDesc& desc) {
    Shape lengths = desc.shape();
    std::erase(lengths, 1);
    return lengths;
}

std::string csvObstacle(const TensorDesc& desc) {
    return longAxes(desc).size() > 2 ? "more than two axes" : "";
}

void writeCsv(const Tensor& tensor, const std::filesystem::path& path, const SaveOptions& /*options*/) {
    const TensorDesc& desc = tensor.desc();
    const bool isOnePlane = desc.size.n == 1 && desc.size.c == 1;
    const Tensor rows = isOnePlane ? tensor.withLayout(Layout()) : tensor;
    const std::int64_t columns = isOnePlane ? desc.size.w : longAxes(desc).back();
    // Without the space, "0,5" could be one number with a decimal comma.
    const std::string_view comma = columns == 2 ? ", " : ",";
    const std::string_view separator = extensionOf(path) == "tsv" ? "\t" : comma;
    std::string text;
    for (std::int64_t i = 0; i < desc.elementCount(); ++i) {
        // All the digits of the double, so that a reader gets the same value in whatever type it parses.
        fmt::format_to(std::back_inserter(text), "{}{}", rows.at(i),
                       (i + 1) % columns == 0 ? "\n" : separator);
    }
    writeAtomically(path, {bytesOf(text)});
}

}  // namespace

Table readTable(const std::filesystem::path& path) {
    return parseTable(readAllText(path, kMaxTableBytes));
}

Format csvFormat() {
    return {.name = "CSV",
            .kind = FormatKind::Table,
            .extensions = {"csv", "tsv", "txt"},
            .read = readCsv,
            .obstacle = csvObstacle,
            .write = writeCsv};
}

}  // namespace tl
