#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/arrays/array_formats.h"

namespace tl {
namespace {

using Json = nlohmann::json;

constexpr int kLengthBytes = 8;
constexpr std::int64_t kMaxJsonBytes = 100'000'000;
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

struct Contents {
    std::vector<Entry> entries;
    std::map<std::string, std::string> metadata;
};

/// In a file of several tensors, each one's keys end with its name.
std::string keySuffix(const std::string& name, std::size_t tensorCount) {
    return tensorCount == 1 ? "" : "." + name;
}

Contents parseContents(const Json& json) {
    Contents header;
    for (const auto& [name, value] : json.items()) {
        if (name != kMetadata) {
            header.entries.push_back({name, value.at("dtype"), value.at("shape"), value.at("data_offsets")});
            continue;
        }
        for (const auto& [key, text] : value.items()) {
            if (key.starts_with("tensorloupe.")) {
                header.metadata[key] = text.get<std::string>();
            }
        }
    }
    return header;
}

Contents readContents(InputFile& file) {
    const std::int64_t length = file.readLength(kLengthBytes);
    if (length > kMaxJsonBytes) {
        throw UserError(fmt::format("its header declares {} bytes; the limit is 100 MB", length));
    }
    try {
        Contents header = parseContents(Json::parse(file.readString(length)));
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
    Contents header = readContents(file);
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
    const std::string suffix = keySuffix(entry.name, names.size());
    const auto layout = header.metadata.find(kLayoutKey + suffix);
    if (layout != header.metadata.end() && Layout::parse(layout->second).rank() == entry.shape.size()) {
        array.layout = Layout::parse(layout->second);
        const char* usual = header.metadata[kAlphaKey + suffix] == "true" ? "straight" : "unstated";
        array.alpha = parseAlpha(header.metadata.try_emplace(kAlphaKindKey + suffix, usual).first->second);
    }
    return array;
}

std::vector<FileEntry> listSafetensors(const std::filesystem::path& path) {
    InputFile file(path);
    std::vector<FileEntry> entries;
    for (const Entry& entry : readContents(file).entries) {
        const StoredTraits* traits = findStoredType(&StoredTraits::safetensorsCode, entry.typeCode);
        entries.push_back({entry.name, entry.shape, traits ? std::string(traits->name) : entry.typeCode});
    }
    return entries;
}

void writeNamedSafetensors(const std::vector<NamedTensor>& named, const std::filesystem::path& path) {
    // Readers map the values in place and allow no gaps, so the widest elements go first to stay aligned.
    std::vector<NamedTensor> tensors = named;
    std::ranges::stable_sort(tensors, std::greater(),
                             [](const NamedTensor& each) { return sizeOf(each.tensor.desc().dtype); });
    Json json;
    std::vector<std::span<const std::byte>> parts(2);
    std::int64_t offset = 0;
    for (const auto& [name, tensor] : tensors) {
        if (name == kMetadata) {
            throw UserError(fmt::format("safetensors keeps the name {} for itself", name));
        }
        const TensorDesc& desc = tensor.desc();
        json[name] = {{"dtype", traitsOf(storedTypeOf(desc.dtype)).safetensorsCode},
                      {"shape", desc.shape()},
                      {"data_offsets", {offset, offset + desc.byteCount()}}};
        offset += desc.byteCount();
        parts.push_back(tensor.bytes());

        const std::string suffix = keySuffix(name, tensors.size());
        if (!desc.isLayoutAmbiguous) {
            json[kMetadata][kLayoutKey + suffix] = desc.layout.name();
            json[kMetadata][kAlphaKey + suffix] = desc.hasAlpha() ? "true" : "false";
        }
        if (desc.alpha == Alpha::Absent || desc.alpha == Alpha::Premultiplied) {
            json[kMetadata][kAlphaKindKey + suffix] = nameOf(desc.alpha);
        }
    }
    std::string header = json.dump();
    header.append(kLengthBytes - header.size() % kLengthBytes, ' ');
    const std::uint64_t length = header.size();
    parts[0] = std::as_bytes(std::span(&length, 1));
    parts[1] = bytesOf(header);
    writeAtomically(path, parts);
}

void writeSafetensors(const Tensor& tensor, const std::filesystem::path& path,
                      const SaveOptions& /*options*/) {
    writeNamedSafetensors({{"tensor", tensor}}, path);
}

}  // namespace

Format safetensorsFormat() {
    using std::string_view_literals::operator""sv;
    return {.name = "safetensors",
            .extensions = {"safetensors"},
            .signatures = {"??????\0\0{"sv},
            .read = readSafetensors,
            .list = listSafetensors,
            .write = writeSafetensors,
            .writeNamed = writeNamedSafetensors};
}

}  // namespace tl
