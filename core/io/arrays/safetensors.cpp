#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/arrays/array_formats.h"

namespace tl {
namespace {

using Json = nlohmann::json;

constexpr int kLengthBytes = 8;
constexpr std::int64_t kMaxHeaderBytes = 100'000'000;
constexpr const char* kMetadata = "__metadata__";
constexpr const char* kLayoutKey = "tensorloupe.layout";
/// "true" or "false", and then the kind. Where only the first is there, alpha is straight.
constexpr const char* kAlphaKey = "tensorloupe.alpha";
constexpr const char* kAlphaKindKey = "tensorloupe.alpha_kind";

struct Entry {
    std::string name;
    std::string typeCode;
    Shape shape;
    /// Counted from the end of the header.
    std::array<std::int64_t, 2> byteRange{};
};

struct Header {
    std::vector<Entry> entries;
    std::optional<Layout> layout;
    Alpha alpha = Alpha::Unstated;
};

Header parseHeader(const Json& json) {
    Header header;
    for (const auto& [name, value] : json.items()) {
        if (name != kMetadata) {
            header.entries.push_back({name, value.at("dtype"), value.at("shape"), value.at("data_offsets")});
        } else if (value.contains(kLayoutKey)) {
            header.layout = Layout::parse(value.at(kLayoutKey).get<std::string>());
            header.alpha = parseAlpha(
                value.value(kAlphaKindKey, value.value(kAlphaKey, "") == "true" ? "straight" : "unstated"));
        }
    }
    return header;
}

Header readHeader(InputFile& file) {
    const std::int64_t length = file.readLength(kLengthBytes);
    if (length > kMaxHeaderBytes) {
        throw UserError(fmt::format("its header declares {} bytes; the limit is 100 MB", length));
    }
    try {
        Header header = parseHeader(Json::parse(file.readString(length)));
        for (const Entry& entry : header.entries) {
            file.require(entry.byteRange[1]);
        }
        return header;
    } catch (const Json::exception& error) {
        throw UserError(fmt::format("its header is damaged: {}", error.what()));
    }
}

StoredArray readSafetensors(const FileRef& ref, const InputOptions& /*options*/) {
    InputFile file(ref.path);
    const Header header = readHeader(file);
    std::vector<std::string> names;
    std::ranges::transform(header.entries, std::back_inserter(names), &Entry::name);
    const Entry& entry = header.entries[pickEntry(names, ref.entry, "tensors")];

    const StoredTraits* traits = findStoredType(&StoredTraits::safetensorsCode, entry.typeCode);
    if (traits == nullptr) {
        throw UserError(
            fmt::format("values of type {} cannot be read; save them as BF16, F16 or F32", entry.typeCode));
    }
    const auto [begin, end] = entry.byteRange;
    const std::int64_t size = checkedByteCount(entry.shape, traits->size);
    if (begin < 0 || end < begin || end - begin != size) {
        throw UserError(fmt::format("its header is damaged: {} {} needs {} bytes, not those from {} to {}",
                                    formatShape(entry.shape), traits->name, size, begin, end));
    }
    file.skip(begin);
    StoredArray array = readDense(file, traits->type, entry.shape);
    // Other programs keep the metadata when they reshape or add tensors.
    if (header.layout && header.layout->rank() == entry.shape.size() && names.size() == 1) {
        array.layout = header.layout;
        array.alpha = header.alpha;
    }
    return array;
}

std::vector<FileEntry> listSafetensors(const std::filesystem::path& path) {
    InputFile file(path);
    std::vector<FileEntry> entries;
    for (const Entry& entry : readHeader(file).entries) {
        const StoredTraits* traits = findStoredType(&StoredTraits::safetensorsCode, entry.typeCode);
        entries.push_back({entry.name, entry.shape, traits ? std::string(traits->name) : entry.typeCode});
    }
    return entries;
}

void writeSafetensors(const Tensor& tensor, const std::filesystem::path& path,
                      const SaveOptions& /*options*/) {
    const TensorDesc& desc = tensor.desc();
    Json json{{"tensor",
               {{"dtype", traitsOf(storedTypeOf(desc.dtype)).safetensorsCode},
                {"shape", desc.shape()},
                {"data_offsets", {0, desc.byteCount()}}}}};
    if (!desc.isLayoutAmbiguous) {
        json[kMetadata] = {{kLayoutKey, desc.layout.name()}, {kAlphaKey, desc.hasAlpha() ? "true" : "false"}};
    }
    if (desc.alpha == Alpha::Absent || desc.alpha == Alpha::Premultiplied) {
        json[kMetadata][kAlphaKindKey] = nameOf(desc.alpha);
    }
    std::string header = json.dump();
    // Readers map the values in place, so they must be aligned.
    header.append(kLengthBytes - header.size() % kLengthBytes, ' ');
    const std::uint64_t length = header.size();
    writeAtomically(path, {std::as_bytes(std::span(&length, 1)), bytesOf(header), tensor.bytes()});
}

}  // namespace

Format safetensorsFormat() {
    using std::string_view_literals::operator""sv;
    return {.name = "safetensors",
            .extensions = {"safetensors"},
            .signatures = {"??????\0\0{"sv},
            .read = readSafetensors,
            .list = listSafetensors,
            .write = writeSafetensors};
}

}  // namespace tl
