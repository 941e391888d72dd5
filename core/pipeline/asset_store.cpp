#include "core/pipeline/asset_store.h"

#include <algorithm>

#include "core/base/memo.h"
#include "core/io/files.h"
#include "core/io/input/input.h"
#include "core/io/input/model_input.h"
#include "core/io/kernel_source.h"
#include "core/tensor/element.h"

namespace tl {
namespace {

/// A record keeps a text as an array of its bytes.
std::string sourceIn(const FileRef& file) {
    constexpr std::int64_t kMostSourceBytes = 16 << 20;
    if (file.entry.empty()) {
        return readText(file.path, kMostSourceBytes);
    }
    std::string text;
    std::ranges::transform(loadArray(file).values, std::back_inserter(text),
                           [](double byte) { return static_cast<char>(encodeElement(DType::U8, byte)); });
    return text;
}

std::vector<std::string> includeFoldersOf(const Step& step) {
    for (const auto& [key, value] : step.values()) {
        if (const auto* folders = std::get_if<Folders>(&value)) {
            return folders->paths;
        }
    }
    return {};
}

/// The keys are those of the `load` operation.
InputOptions optionsOf(const Values& values, const FileRef& file, const InputOptions& ofInput) {
    const auto flag = [&](const char* key, bool usual) {
        return values.contains(key) ? std::get<bool>(values.at(key)) : usual;
    };
    InputOptions options{.storedOrientation = flag("stored_orientation", ofInput.storedOrientation),
                         .paletteIndices = flag("palette_indices", ofInput.paletteIndices)};
    if (values.contains("raw")) {
        options.raw = RawOptions::parse(std::get<std::string>(values.at("raw")));
    } else if (ofInput.raw && isRawFile(file.path)) {
        options.raw = ofInput.raw;
        options.layout = ofInput.layout;
    }
    if (values.contains("layout")) {
        options.layout = Layout::parse(std::get<std::string>(values.at("layout")));
    }
    return options;
}

}  // namespace

Values AssetStore::bind(const Step& step, const InputReading& input) {
    Values values = step.values();
    for (auto& [key, value] : values) {
        auto* asset = std::get_if<Asset>(&value);
        if (asset == nullptr || asset->path.empty() || asset->tensor) {
            continue;
        }
        const FileRef file{asset->path, asset->entry};
        const ParameterKind kind = step.operation().parameter(key).kind;
        *asset = kind == ParameterKind::TensorFile ? loadTensorOf(step, file, input)
                                                   : load({file, kind, {}, includeFoldersOf(step)}).asset;
    }
    return values;
}

Asset AssetStore::loadTensorOf(const Step& step, const FileRef& file, const InputReading& input) {
    Request request{file, ParameterKind::TensorFile, optionsOf(step.values(), file, input.options)};
    const Loaded& loaded = load(request);
    // The layout that the user gave the input is better than a guess at a file that looks like it.
    const TensorDesc& desc = loaded.asset.tensor->values.desc();
    const bool looksLikeInput = desc.shape() == input.desc.shape() ||
                                (desc.isLayoutAmbiguous && desc.layout.rank() == input.desc.layout.rank());
    if (loaded.layoutIsGuessed && input.options.layout && looksLikeInput) {
        request.options.layout = input.options.layout;
        return load(request).asset;
    }
    return loaded.asset;
}

void AssetStore::keepOnly(const Pipeline& pipeline) {
    const std::vector<FileRef> named = filesNamedBy(pipeline);
    std::erase_if(loaded_, [&](const Loaded& each) {
        const auto hasItsFolders = [&](const Step& step) {
            return includeFoldersOf(step) == each.request.includeFolders;
        };
        return std::ranges::count(named, each.request.file) == 0 ||
               std::ranges::none_of(pipeline.steps, hasItsFolders);
    });
}

std::vector<FileStamp> AssetStore::furtherStamps() const {
    std::vector<FileStamp> stamps;
    for (const Loaded& each : loaded_) {
        stamps.insert(stamps.end(), each.furtherStamps.begin(), each.furtherStamps.end());
    }
    return stamps;
}

AssetStore::Loaded AssetStore::read(const Request& request) {
    Loaded loaded{request, FileStamp::of(request.file.path)};
    Asset& asset = loaded.asset;
    if (request.kind == ParameterKind::TensorFile) {
        const LoadedTensor file = loadInput(request.file, request.options);
        TensorAsset tensor{file.tensor};
        std::ranges::transform(file.notes, std::back_inserter(tensor.notes), &Note::text);
        asset.tensor = std::make_shared<const TensorAsset>(std::move(tensor));
        asset.digest = KeyedTensor(file.tensor).key;
        loaded.layoutIsGuessed = file.layoutIsGuessed;
    } else if (request.kind == ParameterKind::ModelFile) {
        const LoadedModel file = loadModel(request.file);
        asset = {.model = file.model, .digest = file.digest, .derived = std::make_shared<Memo>()};
        loaded.furtherStamps = file.weightFiles;
    } else if (request.kind == ParameterKind::SourceFile && request.file.entry.empty()) {
        KernelSource source = readKernelSource(request.file.path, request.includeFolders);
        asset.text = std::make_shared<const std::string>(std::move(source.text));
        asset.digest = Digest().then(*asset.text);
        loaded.furtherStamps = source.stamps;
    } else if (request.kind == ParameterKind::SourceFile || request.kind == ParameterKind::TextFile) {
        asset.text = std::make_shared<const std::string>(sourceIn(request.file));
        asset.digest = Digest().then(*asset.text);
    } else {
        asset = Asset::of(loadArray(request.file));
    }
    asset.path = request.file.path;
    asset.entry = request.file.entry;
    return loaded;
}

const AssetStore::Loaded& AssetStore::load(const Request& request) {
    const auto found = std::ranges::find(loaded_, request, &Loaded::request);
    if (found == loaded_.end()) {
        return loaded_.emplace_back(read(request));
    }
    // A file that cannot be examined matches no stamp, and reading it then says why.
    const auto hasChanged = [](const FileStamp& stamp) { return stamp != FileStamp::of(stamp.path); };
    if (hasChanged(found->stamp) || std::ranges::any_of(found->furtherStamps, hasChanged)) {
        *found = read(request);
    }
    return *found;
}

std::vector<FileRef> filesNamedBy(const Pipeline& pipeline) {
    std::vector<FileRef> files;
    for (const Step& step : pipeline.steps) {
        for (const auto& [key, value] : step.values()) {
            if (const auto* array = std::get_if<Asset>(&value); array && !array->path.empty()) {
                files.push_back({array->path, array->entry});
            }
        }
    }
    return files;
}

}  // namespace tl
