#include "core/io/input/model_input.h"

#include "core/io/load.h"
#include "core/io/onnx/sample_model.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Bytes> bytesOfModel(const FileRef& file) {
    return file.entry.empty()
               ? namingFile(file.path,
                            [&] { return std::make_shared<const Bytes>(readOnnxMessage(file.path)); })
               : loadTensor(file).tensor.storage();
}

/// The folder that a model is named in, and the one that it really lies in. A download cache links both a
/// model and its weights from the first into the second.
std::vector<fs::path> foldersOf(const FileRef& file) {
    std::error_code ignored;
    return file.entry.empty() ? std::vector{fs::canonical(fs::absolute(file.path).parent_path(), ignored),
                                            fs::canonical(file.path, ignored).parent_path()}
                              : std::vector<fs::path>();
}

}  // namespace

LoadedModel loadModel(const FileRef& file) {
    if (file.path == kSampleModelName) {
        return {std::make_shared<const Model>(sampleModel()), Digest().then(kSampleModelName)};
    }
    const std::shared_ptr<const Bytes> bytes = bytesOfModel(file);
    return namingFile(file.text(), [&] { return parseModel(bytes->span(), foldersOf(file)); });
}

std::string selfContainedModel(const FileRef& file) {
    const std::shared_ptr<const Bytes> bytes = bytesOfModel(file);
    return namingFile(file.text(), [&] { return withWeightsInside(bytes->span(), foldersOf(file)); });
}

}  // namespace tl
