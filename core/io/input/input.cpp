#include "core/io/input/input.h"

#include "core/io/input/record_archive.h"
#include "core/io/input/sample.h"
#include "core/tensor/layout_guess.h"

namespace tl {

namespace {

Tensor inLayout(const Tensor& tensor, const std::optional<Layout>& layout) {
    const TensorDesc& desc = tensor.desc();
    return layout && (*layout != desc.layout || desc.isLayoutAmbiguous)
               ? tensor.reinterpreted(describeArray(desc.dtype, desc.shape(), layout))
               : tensor;
}

}  // namespace

LoadedTensor loadInput(const FileRef& file, const InputOptions& options, LoadPurpose purpose) {
    if (isSample(file.text())) {
        static const Tensor sample = drawSample();
        return {inLayout(file.path == kSampleFrameName ? sampleAsNv12(sample) : sample, options.layout)};
    }
    if (!options.raw && isRecord(file.path)) {
        return {inLayout(loadRecorded(file), options.layout)};
    }
    return loadTensor(file, options, purpose);
}

KeyedTensor::KeyedTensor(Tensor values)
    : tensor(std::move(values)),
      valuesKey(Digest()
                    .then(tensor.desc().asImages().text())
                    .then(tensor.desc().hasAlpha() ? "alpha" : "")
                    .then(tensor.bytes())),
      key(valuesKey.then(tensor.desc().text())
              .then(nameOf(tensor.desc().alpha))
              .then(tensor.desc().profile.bytes())
              .then(tensor.desc().isLayoutAmbiguous ? "ambiguous" : "")) {}

KeyedTensor KeyedTensor::derived(Tensor values, std::string_view how) const {
    KeyedTensor result = *this;
    result.tensor = std::move(values);
    result.valuesKey = valuesKey.then(how);
    result.key = key.then(how);
    return result;
}

}  // namespace tl
