#include "core/engine/record_file.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/arrays/npz.h"
#include "core/io/common/format.h"
#include "core/io/common/streams.h"
#include "core/pipeline/array_store.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 2;
constexpr const char* kManifest = "manifest";
constexpr const char* kProfile = "profile";
constexpr const char* kFormat = "tensorloupe record";

std::string entryOf(std::size_t stage) {
    return stage == 0 ? "input" : fmt::format("step{}", stage);
}

std::string entryOf(std::size_t stage, std::string_view key) {
    return fmt::format("{}_{}", entryOf(stage), key);
}

std::string checksumOf(const Tensor& tensor) {
    return Digest().then(tensor.bytes()).hex();
}

Json manifestOf(const Record& record) {
    Pipeline pipeline{.view = record.pipeline.view};
    std::ranges::transform(record.pipeline.steps, std::back_inserter(pipeline.steps), &Step::withoutFolders);
    Json tensors = Json::object();
    for (std::size_t stage = 0; stage <= record.steps.size(); ++stage) {
        const TensorDesc& desc = record.at(stage).desc();
        Json& entry = tensors[entryOf(stage)] = {{"layout", desc.layout.name()},
                                                 {"alpha", nameOf(desc.alpha)},
                                                 {"has_profile", !desc.profile.isEmpty()},
                                                 {"layout_ambiguous", desc.isLayoutAmbiguous}};
        if (stage > 0) {
            const RecordedStep& step = record.steps[stage - 1];
            entry.update({{"kernel_ms", step.ms}, {"schedule", step.schedule}, {"fallback", step.fallback}});
        }
    }
    const DeviceInfo& device = record.device;
    return {{"format", kFormat},
            {"version", kVersion},
            {"device",
             {{"name", device.name},
              {"type", nameOf(device.type)},
              {"platform", device.platform},
              {"driver", device.driver}}},
            {"input_checksum", checksumOf(record.input.tensor)},
            {"upload_ms", record.uploadMs},
            {"pipeline", parseJson(formatPipeline(pipeline, {}))},
            {"tensors", tensors}};
}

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
                       {"has_profile", false},
                       {"layout_ambiguous", false}});
    }
}

/// Returns what `work` makes of the manifest.
template <class Work>
auto withManifest(const fs::path& path, Work work) {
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
        return work(manifest);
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
    if (entry.at("has_profile").get<bool>()) {
        desc.profile = ColorProfile(loadTensor({file.path, kProfile}).tensor.bytes());
    }
    return tensor.reinterpreted(desc);
}

DeviceInfo deviceIn(const Json& manifest) {
    const Json& device = manifest.at("device");
    const auto* type = std::ranges::find(kAllDeviceTypes, device.at("type").get<std::string>(),
                                         [](DeviceType each) { return nameOf(each); });
    return {.name = device.at("name"),
            .type = type != kAllDeviceTypes.end() ? *type : DeviceType::Accelerator,
            .platform = device.at("platform"),
            .driver = device.at("driver")};
}

/// Its steps name the record's own copies of their arrays, so it runs on any machine.
Pipeline pipelineIn(const Json& manifest, const fs::path& path) {
    Pipeline pipeline =
        namingFile(path, [&] { return parsePipeline(manifest.at("pipeline").dump(), path.parent_path()); });
    for (std::size_t i = 0; i < pipeline.steps.size(); ++i) {
        Step& step = pipeline.steps[i];
        for (const auto& [key, value] : Values(step.values())) {
            if (const auto* array = std::get_if<ArrayValue>(&value);
                step.isEnabled() && array != nullptr && !array->path.empty()) {
                step.set(key, ArrayValue{fs::absolute(path), entryOf(i + 1, key)});
            }
        }
    }
    return pipeline;
}

Record recordIn(const Json& manifest, const fs::path& path) {
    const Source input(tensorIn(manifest, {path, entryOf(0)}));
    if (checksumOf(input.tensor) != manifest.at("input_checksum").get<std::string>()) {
        throw UserError(path.string() + ": the record's input does not match its checksum");
    }
    ArrayStore arrays;
    const Pipeline pipeline = pipelineIn(manifest, path);
    Record record{deviceIn(manifest), pipeline, Chain::prepare(pipeline, input.tensor.desc(), arrays), input,
                  manifest.at("upload_ms")};
    namingFile(path, [&] { return record.chain.output(); });
    for (std::size_t stage = 1; stage <= pipeline.steps.size(); ++stage) {
        const Tensor output = tensorIn(manifest, {path, entryOf(stage)});
        if (const TensorDesc made = record.chain.outputAfter(stage).value(); output.desc() != made) {
            throw UserError(fmt::format("{}: {} is {}, but that step makes {}", path.string(), entryOf(stage),
                                        output.desc().text(), made.text()));
        }
        const Json& entry = manifest.at("tensors").at(entryOf(stage));
        record.steps.push_back({output, entry.at("kernel_ms"), entry.at("schedule"), entry.at("fallback")});
    }
    return record;
}

}  // namespace

void saveRecord(const Record& record, const fs::path& path) {
    if (extensionOf(path) != "npz") {
        throw UserError(path.string() + ": a record is an npz file, so its name must end in .npz");
    }
    const std::string manifest = manifestOf(record).dump(1, ' ', false, Json::error_handler_t::replace);
    NpzWriter writer;
    writer.add(entryOf(0), record.input.tensor);
    for (const ChainStep& step : record.chain.steps) {
        writer.add(entryOf(step.number), record.at(step.number));
        for (const auto& [key, value] : step.arguments->values()) {
            if (const auto* array = std::get_if<ArrayValue>(&value);
                array != nullptr && array->numbers && !array->path.empty()) {
                writer.add(entryOf(step.number, key), *array->numbers);
            }
        }
    }
    if (const std::span profile = record.input.tensor.desc().profile.bytes(); !profile.empty()) {
        writer.add(kProfile, std::string_view(reinterpret_cast<const char*>(profile.data()), profile.size()));
    }
    writer.add(kManifest, manifest);
    namingFile(path, [&] { writer.write(path); });
}

Record loadRecord(const fs::path& path) {
    return withManifest(path, [&](const Json& manifest) { return recordIn(manifest, path); });
}

bool isRecord(const fs::path& path) {
    return !readManifest(path).is_null();
}

Tensor loadRecorded(const FileRef& file) {
    return withManifest(file.path, [&](const Json& manifest) {
        const FileRef named{file.path, file.entry.empty() ? entryOf(0) : file.entry};
        return manifest.at("tensors").contains(named.entry) ? tensorIn(manifest, named)
                                                            : loadTensor(named).tensor;
    });
}

}  // namespace tl
