#include "core/io/onnx/model_file.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "core/io/common/module.h"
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

Bytes readOnnxMessage(const fs::path& path) {
    InputFile file(path);
    if (file.remaining() > INT_MAX) {
        throw UserError("it is past the 2 GiB that an ONNX file can hold");
    }
    Bytes bytes(file.remaining());
    file.read(bytes.span());
    return bytes;
}

bool isModelFile(const fs::path& path) {
    return extensionOf(path) == "onnx" || path == kSampleModelName;
}

LoadedModel parseModel(std::span<const std::byte> bytes, const std::vector<fs::path>& folders) {
    ExternalWeights external(folders);
    Model model = onnxCodec().parseModel(bytes, std::ref(external));
    sortNodes(model);
    return {std::make_shared<const Model>(std::move(model)), external.digest.then(bytes), external.stamps};
}

std::string withWeightsInside(std::span<const std::byte> bytes, const std::vector<fs::path>& folders) {
    return onnxCodec().embedWeights(bytes, ExternalWeights(folders));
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
                return onnxCodec().parseTensor(readOnnxMessage(file.path).span());
            }};
}

}  // namespace tl
