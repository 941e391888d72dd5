#include "core/io/onnx/model_file.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "core/io/common/module.h"
#include "core/io/load.h"
#include "core/io/onnx/node_order.h"
#include "core/io/onnx/onnx_codec.h"
#include "core/io/onnx/sample_model.h"

namespace tl {
namespace {

namespace fs = std::filesystem;

const OnnxCodec& onnxCodec() {
    static const OnnxCodec codec = reinterpret_cast<decltype(&tensorloupeOnnxCodec)>(
        moduleEntry("libtensorloupe_onnx.so", "tensorloupeOnnxCodec", "ONNX files need the ONNX module"))();
    return codec;
}

Bytes readMessage(const fs::path& path) {
    InputFile file(path);
    if (file.remaining() > INT_MAX) {
        throw UserError("it is past the 2 GiB that an ONNX file can hold");
    }
    Bytes bytes(file.remaining());
    file.read(bytes.span());
    return bytes;
}

std::shared_ptr<const Bytes> bytesOfModel(const FileRef& file) {
    return file.entry.empty()
               ? namingFile(file.path, [&] { return std::make_shared<const Bytes>(readMessage(file.path)); })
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

class ExternalWeights {
public:
    explicit ExternalWeights(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

    Bytes operator()(const std::string& location, std::int64_t offset, std::int64_t length) {
        return namingFile("its weights in '" + location + "'", [&] {
            const fs::path path = pathOf(location);
            InputFile file(path);
            if (std::ranges::count(stamps, path, &FileStamp::path) == 0) {
                stamps.push_back(FileStamp::of(path));
                allowance_ += 4 * file.remaining();
            }
            file.skip(offset);
            file.require(length);
            if (allowance_ -= length; allowance_ < 0) {
                throw UserError("the model reads the same bytes over and over");
            }
            Bytes bytes(length);
            file.read(bytes.span());
            digest = digest.then(bytes.span());
            return bytes;
        });
    }

    std::vector<FileStamp> stamps;
    Digest digest;

private:
    fs::path pathOf(const fs::path& location) const {
        const auto leadsOut = [](const fs::path& relative) {
            return relative.empty() || *relative.begin() == "..";
        };
        if (!folders_.empty() && location.is_relative() && !leadsOut(location.lexically_normal())) {
            std::error_code ignored;
            fs::path path = fs::weakly_canonical(folders_.front() / location, ignored);
            if (std::ranges::any_of(folders_, [&](const fs::path& folder) {
                    return !leadsOut(path.lexically_relative(folder));
                })) {
                return path;
            }
        }
        throw UserError("they must lie in the model's own folder, or below it");
    }

    std::vector<fs::path> folders_;
    std::int64_t allowance_ = 0;
};

}  // namespace

bool isModelFile(const fs::path& path) {
    return extensionOf(path) == "onnx" || path == kSampleModelName;
}

LoadedModel parseModel(std::span<const std::byte> bytes, const std::vector<fs::path>& folders) {
    ExternalWeights external(folders);
    Model model = onnxCodec().parseModel(bytes, std::ref(external));
    sortNodes(model);
    return {std::make_shared<const Model>(std::move(model)), external.digest.then(bytes), external.stamps};
}

LoadedModel loadModel(const FileRef& file) {
    if (file.path == kSampleModelName) {
        return {std::make_shared<const Model>(sampleModel()), Digest().then(kSampleModelName)};
    }
    const std::shared_ptr<const Bytes> bytes = bytesOfModel(file);
    return namingFile(file.text(), [&] { return parseModel(bytes->span(), foldersOf(file)); });
}

std::string selfContainedModel(const FileRef& file) {
    const std::shared_ptr<const Bytes> bytes = bytesOfModel(file);
    return namingFile(file.text(), [&] {
        return onnxCodec().embedWeights(bytes->span(), ExternalWeights(foldersOf(file)));
    });
}

std::string formatModel(const Model& model, const std::string& description) {
    return onnxCodec().serialize(model, description);
}

Model withOpset(const Model& model, std::int64_t opset) {
    return model.opset == opset ? model
                                : *parseModel(bytesOf(onnxCodec().serializeInOpset(model, opset)), {}).model;
}

Format tensorProtoFormat() {
    return {.name = "ONNX TensorProto",
            .extensions = {"pb"},
            .read = [](const FileRef& file, const InputOptions& /*options*/) {
                return onnxCodec().parseTensor(readMessage(file.path).span());
            }};
}

}  // namespace tl
