#include "core/compare/layer_source.h"

#include <cctype>
#include <climits>

#include <fmt/core.h>

#include "core/engine/layer_runner.h"
#include "core/io/common/format.h"

namespace tl {
namespace {

/// Its runs of letters and digits, joined by one sign.
std::string simplified(std::string_view name) {
    std::string simple;
    for (const unsigned char letter : name) {
        if (std::isalnum(letter) != 0 || letter > SCHAR_MAX) {
            simple += static_cast<char>(letter);
        } else if (!simple.empty() && !simple.ends_with('_')) {
            simple += '_';
        }
    }
    return simple.ends_with('_') ? simple.substr(0, simple.size() - 1) : simple;
}

/// Runtimes for phones keep their channels last, and some write flat arrays.
Tensor inShapeOf(const TensorDesc& layer, const Tensor& given, const FileRef& file) {
    const auto longAxesOf = [](Shape shape) {
        std::erase(shape, 1);
        return shape;
    };
    const Shape shape = longAxesOf(given.desc().shape());
    const TensorDesc desc = layer.withType(given.desc().dtype);
    if (shape == longAxesOf(desc.shape()) || shape == Shape{desc.elementCount()}) {
        return given.reinterpreted(desc);
    }
    if (const TensorDesc last = desc.withLayout(Layout::parse("nhwc"));
        desc.layout.name() == "nchw" && shape == longAxesOf(last.shape())) {
        return given.reinterpreted(last).withLayout(desc.layout);
    }
    throw UserError(fmt::format("{} is {}, but that layer is {}", file.text(),
                                formatShape(given.desc().shape()), formatShape(desc.shape())));
}

}  // namespace

LayerSource layersOn(Engine& engine, const std::shared_ptr<const Expansion>& model,
                     const std::vector<Tensor>& inputs, const std::stop_token& stop) {
    std::vector<Result> placed;
    std::ranges::transform(inputs, std::back_inserter(placed),
                           [&](const Tensor& input) { return engine.placeCached(KeyedTensor(input)); });
    return [&engine, model, runner = std::make_shared<LayerRunner>(engine, *model, placed, stop)](
               std::size_t layer) -> std::optional<Tensor> {
        if (model->layers[layer].kind != Layer::Kind::Computed) {
            return std::nullopt;
        }
        const Result result = runner->resultOf(model->layers[layer].node);
        if (!result.tensor) {
            throw DeviceError(fmt::format("on {}, {}", engine.device().info().name, result.deviceError));
        }
        return engine.device().valuesOf(*result.tensor);
    };
}

LayerSources layersOn(Engine& engine, const Record& record, const std::stop_token& stop) {
    return [&engine, &record, stop](int number) {
        const ChainStep& step = record.chain.steps.at(number - 1);
        return layersOn(engine, step.expansion, record.inputsOf(step), stop);
    };
}

LayerDump LayerDump::open(const std::filesystem::path& path) {
    LayerDump dump;
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) {
        // A name with slashes may have become folders.
        for (const auto& entry : std::filesystem::recursive_directory_iterator(
                 path, std::filesystem::directory_options::skip_permission_denied, error)) {
            if (extensionOf(entry.path()) == "npy" || extensionOf(entry.path()) == "pb") {
                dump.files_.emplace(entry.path().lexically_relative(path).replace_extension(),
                                    FileRef{entry.path()});
            }
        }
    } else if (extensionOf(path) == "npz" || extensionOf(path) == "safetensors") {
        for (const FileEntry& entry : listEntries(path)) {
            dump.files_.emplace(entry.name, FileRef{path, entry.name});
        }
    }
    return dump;
}

std::map<std::size_t, FileRef> LayerDump::filesOf(const Expansion& model, std::string_view prefix) const {
    // A simplified name counts only where it stands for one file and one layer.
    std::multimap<std::string, const FileRef*> simpleFiles;
    std::multiset<std::string> simpleLayers;
    std::ranges::for_each(
        files_, [&](const auto& entry) { simpleFiles.emplace(simplified(entry.first), &entry.second); });
    std::ranges::for_each(model.layers,
                          [&](const Layer& layer) { simpleLayers.insert(simplified(layer.name)); });

    std::map<std::size_t, FileRef> found;
    for (std::size_t i = 0; i < model.layers.size(); ++i) {
        const Layer& layer = model.layers[i];
        if (!layer.hasValues() || (layer.kind != Layer::Kind::Computed && layer.kind != Layer::Kind::Input)) {
            continue;
        }
        for (const std::string& name : {fmt::format("{}/{}", prefix, layer.name), layer.name}) {
            if (files_.contains(name)) {
                found.emplace(i, files_.at(name));
            } else if (simpleFiles.count(simplified(name)) == 1 &&
                       simpleLayers.count(simplified(layer.name)) == 1) {
                found.emplace(i, *simpleFiles.find(simplified(name))->second);
            }
        }
    }
    return found;
}

LayerSource LayerDump::sourceFor(const std::shared_ptr<const Expansion>& model,
                                 std::string_view prefix) const {
    return [model, files = filesOf(*model, prefix)](std::size_t layer) -> std::optional<Tensor> {
        if (!files.contains(layer)) {
            return std::nullopt;
        }
        return inShapeOf(model->descAt(model->layers[layer].node), loadTensor(files.at(layer)).tensor,
                         files.at(layer));
    };
}

}  // namespace tl
