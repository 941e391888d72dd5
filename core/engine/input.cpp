#include "core/engine/input.h"

#include "core/engine/record_file.h"
#include "core/engine/sample.h"

namespace tl {

LoadedTensor loadInput(const FileRef& file, const InputOptions& options) {
    if (file.text() != kSampleName) {
        return options == InputOptions() && isRecord(file.path) ? LoadedTensor{loadRecorded(file)}
                                                                : loadTensor(file, options);
    }
    static const Tensor sample = drawSample();
    if (options.layout && *options.layout != sample.desc().layout) {
        const TensorDesc& desc = sample.desc();
        return {sample.reinterpreted(TensorDesc::fromShape(desc.dtype, *options.layout, desc.shape()))};
    }
    return {sample};
}

Source::Source(Tensor values)
    : tensor(std::move(values)),
      key(Digest()
              .then(tensor.desc().text())
              .then(tensor.desc().hasAlpha ? "alpha" : "")
              .then(tensor.bytes())) {}

Source Source::derived(Tensor values, std::string_view how) const {
    Source result = *this;
    result.tensor = std::move(values);
    result.key = key.then(how);
    return result;
}

}  // namespace tl
