#include "core/io/input/record_archive.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/common/format.h"
#include "core/io/common/streams.h"

namespace tl {
namespace record_archive {
namespace {

namespace fs = std::filesystem;

/// Null where the file has none.
Json readManifest(const fs::path& path) {
    const auto isManifest = [](const FileEntry& entry) {
        return entry.name == kManifest && entry.typeName == "u8";
    };
    if (extensionOf(path) != "npz" || std::ranges::none_of(listEntries(path), isManifest)) {
        return {};
    }
    const Tensor text = loadTensor({path, kManifest}).tensor;
    const std::string_view view(reinterpret_cast<const char*>(text.bytes().data()), text.bytes().size());
    // Anyone's archive may have an array of this name.
    return view.starts_with('{') && view.find(kFormat) != std::string_view::npos
               ? namingFile(path, [&] { return parseJson(view); })
               : Json();
}

/// Version 1 knew only whether there was alpha, and no step weighed by it.
void migrateFromVersion1(Json& manifest) {
    Json& tensors = manifest.at("tensors");
    Json& steps = manifest.at("pipeline").at("steps");
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Json& name = steps[i].at("op");
        if (tensors.at(entryOf(i)).at("alpha").get<bool>() &&
            (name == "gaussian_blur" || name == "unsharp_mask" || name == "resize")) {
            steps[i]["weigh_alpha"] = false;
        }
    }
    for (Json& tensor : tensors) {
        tensor.update({{"alpha", nameOf(tensor.at("alpha").get<bool>() ? Alpha::Straight : Alpha::Unstated)},
                       {"profile", ""},
                       {"layout_ambiguous", false}});
    }
}

}  // namespace

std::string entryOf(std::size_t node) {
    return node == 0 ? "input" : fmt::format("step{}", node);
}

void withManifest(const fs::path& path, const std::function<void(const Json&)>& work) {
    Json manifest = readManifest(path);
    try {
        if (manifest.at("version").get<double>() > kVersion) {
            throw UserError(
                fmt::format("{}: the record has version {}, and this program reads up to {}; update it",
                            path.string(), manifest.at("version").dump(), kVersion));
        }
        if (manifest.at("version") < 2) {
            migrateFromVersion1(manifest);
        }
        work(manifest);
    } catch (const Json::exception& error) {
        throw UserError(fmt::format("{}: the record's manifest is damaged: {}", path.string(), error.what()));
    }
}

Tensor tensorIn(const Json& manifest, const FileRef& file) {
    const Json& entry = manifest.at("tensors").at(file.entry);
    const Tensor tensor = loadTensor(file, {Layout::parse(entry.at("layout").get<std::string>())}).tensor;
    TensorDesc desc = tensor.desc();
    desc.alpha = desc.size.c > 1 ? parseAlpha(entry.at("alpha").get<std::string>()) : Alpha::Unstated;
    desc.isLayoutAmbiguous = entry.at("layout_ambiguous").get<bool>() && desc.layout.rank() > 2;
    if (const std::string profile = entry.at("profile"); !profile.empty()) {
        desc.profile = ColorProfile(loadTensor({file.path, profile}).tensor.bytes());
    }
    return tensor.reinterpreted(desc);
}

}  // namespace record_archive

bool isRecord(const std::filesystem::path& path) {
    return !record_archive::readManifest(path).is_null();
}

Tensor loadRecorded(const FileRef& file) {
    using namespace record_archive;
    const FileRef named{file.path, file.entry.empty() ? entryOf(0) : file.entry};
    std::optional<Tensor> tensor;
    withManifest(file.path, [&](const Json& manifest) {
        tensor = manifest.at("tensors").contains(named.entry) ? tensorIn(manifest, named)
                                                              : loadTensor(named).tensor;
    });
    return *tensor;
}

}  // namespace tl
