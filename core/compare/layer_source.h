// Where the other side of a comparison has a model's layers.
#pragma once

#include "core/compare/record.h"

namespace tl {

/// A layer's values in the model's order of axes, or nothing where that side lacks it. It is asked for the
/// layers in their order. Throws UserError, DeviceError and Cancelled.
using LayerSource = std::function<std::optional<Tensor>(std::size_t layer)>;

/// The source for the model with that number in the chain.
using LayerSources = std::function<LayerSource(int step)>;

/// Computes them. The engine must outlive the source.
LayerSource layersOn(Engine& engine, const std::shared_ptr<const Expansion>& model,
                     const std::vector<Tensor>& inputs, const std::stop_token& stop = {});
/// The same for each model of a record, which must outlive the sources too.
LayerSources layersOn(Engine& engine, const Record& record, const std::stop_token& stop = {});

/// The tensors that another runtime has written: the arrays of an npz or safetensors file, or the files of a
/// folder.
class LayerDump {
public:
    /// Empty for any other file. Throws UserError.
    static LayerDump open(const std::filesystem::path& path);

    /// For each layer that the dump has, where. A name may have `prefix` and a slash in front, and may have
    /// other signs in the place of those that a file's name cannot hold.
    std::map<std::size_t, FileRef> filesOf(const Expansion& model, std::string_view prefix) const;
    LayerSource sourceFor(const std::shared_ptr<const Expansion>& model, std::string_view prefix) const;
    std::size_t size() const { return files_.size(); }

private:
    std::map<std::string, FileRef, std::less<>> files_;
};

}  // namespace tl
