#include "core/compare/record_file.h"

#include <algorithm>
#include <list>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/arrays/npz.h"
#include "core/io/common/format.h"
#include "core/io/common/streams.h"
#include "core/io/input/model_input.h"
#include "core/io/onnx/sample_model.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/value_json.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

using namespace record_archive;

std::string arrayEntryOf(std::size_t node, std::string_view key) {
    return fmt::format("{}_{}", entryOf(node), key);
}

std::string checksumOf(const Tensor& tensor) {
    return Digest().then(tensor.bytes()).hex();
}

/// The entry that holds a node's colour profile, or nothing. Only the input and a load can bring a new one.
std::string profileEntryOf(const Record& record, std::size_t node) {
    const ColorProfile& profile = record.at(node).desc().profile;
    std::size_t first = 0;
    while (record.at(first).desc().profile != profile) {
        ++first;
    }
    return profile.isEmpty() ? "" : arrayEntryOf(first, "profile");
}

Json manifestOf(const Record& record) {
    Pipeline pipeline{.view = record.pipeline.view};
    std::ranges::transform(record.pipeline.steps, std::back_inserter(pipeline.steps), &Step::withoutFolders);
    Json tensors = Json::object();
    for (std::size_t node = 0; node <= record.steps.size(); ++node) {
        const TensorDesc& desc = record.at(node).desc();
        Json& entry = tensors[entryOf(node)] = {{"layout", desc.layout.name()},
                                                {"alpha", nameOf(desc.alpha)},
                                                {"profile", profileEntryOf(record, node)},
                                                {"layout_ambiguous", desc.isLayoutAmbiguous}};
        if (node > 0) {
            const RecordedStep& step = record.steps[node - 1];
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
        const Operation& operation = step.operation();
        for (const auto& [key, value] : Values(step.values())) {
            if (const auto* array = std::get_if<Asset>(&value); step.isEnabled() && array != nullptr &&
                                                                !array->path.empty() &&
                                                                array->path != kSampleModelName) {
                // What a load read is its output.
                const bool isTensor = operation.parameter(key).kind == ParameterKind::TensorFile;
                step.set(key,
                         Asset{fs::absolute(path), isTensor ? entryOf(i + 1) : arrayEntryOf(i + 1, key)});
            } else if (step.isEnabled() && operation.mostInputs == 0) {
                // The other keys of a load say how to read the file that it had.
                step.reset(key);
            }
        }
    }
    return pipeline;
}

Record recordIn(const Json& manifest, const fs::path& path) {
    const KeyedTensor input(tensorIn(manifest, {path, entryOf(0)}));
    if (checksumOf(input.tensor) != manifest.at("input_checksum").get<std::string>()) {
        throw UserError(path.string() + ": the record's input does not match its checksum");
    }
    AssetStore assets;
    const Pipeline pipeline = pipelineIn(manifest, path);
    Record record{deviceIn(manifest), pipeline, Chain::prepare(pipeline, input.tensor.desc(), assets), input,
                  manifest.at("upload_ms")};
    namingFile(path, [&] { return record.chain.output(); });
    for (std::size_t node = 1; node <= pipeline.steps.size(); ++node) {
        const Tensor output = tensorIn(manifest, {path, entryOf(node)});
        if (const TensorDesc made = record.chain.outputAfter(node).value(); output.desc() != made) {
            throw UserError(fmt::format("{}: {} is {}, but that step makes {}", path.string(), entryOf(node),
                                        output.desc().text(), made.text()));
        }
        const Json& entry = manifest.at("tensors").at(entryOf(node));
        record.steps.push_back({output, entry.at("kernel_ms"), entry.at("schedule"), entry.at("fallback")});
    }
    return record;
}

}  // namespace

void saveRecord(const Record& record, const fs::path& path, const LayerSources& layers) {
    if (extensionOf(path) != "npz") {
        throw UserError(path.string() + ": a record is an npz file, so its name must end in .npz");
    }
    const std::string manifest = manifestOf(record).dump(1, ' ', false, Json::error_handler_t::replace);
    NpzWriter writer;
    // The writer copies nothing.
    std::list<std::string> models;
    std::list<Tensor> layerValues;
    writer.add(entryOf(0), record.input.tensor);
    for (const ChainStep& step : record.chain.steps) {
        writer.add(entryOf(step.number), record.at(step.number));
        for (const auto& [key, value] : step.arguments->values()) {
            const auto* asset = std::get_if<Asset>(&value);
            if (asset != nullptr && asset->numbers && !asset->path.empty()) {
                writer.add(arrayEntryOf(step.number, key), *asset->numbers);
            } else if (asset != nullptr && asset->text) {
                writer.add(arrayEntryOf(step.number, key), *asset->text);
            } else if (asset != nullptr && asset->model && asset->path != kSampleModelName) {
                writer.add(arrayEntryOf(step.number, key),
                           models.emplace_back(selfContainedModel({asset->path, asset->entry})));
            }
        }
        const LayerSource source = step.expansion ? layers(step.number) : LayerSource();
        for (std::size_t i = 0; source && i < step.expansion->layers.size(); ++i) {
            if (const std::optional<Tensor> values =
                    step.expansion->layers[i].hasValues() ? source(i) : std::nullopt) {
                writer.add(entryOf(step.number) + "/" + step.expansion->layers[i].name,
                           layerValues.emplace_back(*values));
            }
        }
    }
    for (std::size_t node = 0; node <= record.steps.size(); ++node) {
        if (const std::string entry = arrayEntryOf(node, "profile"); profileEntryOf(record, node) == entry) {
            const std::span profile = record.at(node).desc().profile.bytes();
            writer.add(entry,
                       std::string_view(reinterpret_cast<const char*>(profile.data()), profile.size()));
        }
    }
    writer.add(kManifest, manifest);
    namingFile(path, [&] { writer.write(path); });
}

LayerSources layersIn(const fs::path& path, const Record& record) {
    return [path, steps = record.chain.steps](int number) {
        const std::shared_ptr<const Expansion>& model = steps.at(number - 1).expansion;
        return [model, source = LayerDump::open(path).sourceFor(model, entryOf(number))](std::size_t layer) {
            // The record's own entries may be named like a model's input.
            return model->layers[layer].kind == Layer::Kind::Computed ? source(layer) : std::nullopt;
        };
    };
}

Record loadRecord(const fs::path& path) {
    std::optional<Record> record;
    withManifest(path, [&](const Json& manifest) { record = recordIn(manifest, path); });
    return std::move(*record);
}

}  // namespace tl
