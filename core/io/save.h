#pragma once

#include <filesystem>

#include "core/base/note.h"
#include "core/io/common/save_options.h"
#include "core/tensor/tensor.h"

namespace tl {

struct SavedFiles {
    std::vector<std::filesystem::path> paths;
    /// What the user needs to know to read them back, such as the layout.
    std::vector<Note> notes;
};

/// Writes in the format of the extension, whole or not at all, and makes missing folders. "{n}" in the name
/// gives each image of a batch a file. Throws UserError, also where the format cannot hold the values.
SavedFiles saveTensor(const Tensor& tensor, const std::filesystem::path& path,
                      const SaveOptions& options = {});

/// Writes one npz or safetensors file. Throws UserError.
SavedFiles saveTensors(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path,
                       const SaveOptions& options = {});
/// Throws UserError unless `saveTensors` can write there.
void checkHoldsSeveral(const std::filesystem::path& path);

/// The bytes of a PNG file of one picture. Throws UserError where PNG cannot hold it.
std::string encodeAsPng(const Tensor& picture);

/// Throws UserError unless the extension names a format that can be written.
void checkOutputFormat(const std::filesystem::path& path);
/// The files that `saveTensor` would write: `path`, or one per image where it holds "{n}".
std::vector<std::filesystem::path> outputPaths(const TensorDesc& desc, const std::filesystem::path& path);

struct WritableFormat {
    std::string name;
    /// Lower-case and without the dot; the usual one first.
    std::vector<std::string> extensions;
    Fidelity fidelity = Fidelity::Lossless;
};

/// The formats that can hold such a tensor in one file.
std::vector<WritableFormat> formatsFor(const TensorDesc& desc);

}  // namespace tl
