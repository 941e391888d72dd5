#include "core/io/input/input.h"

#include <algorithm>

#include "core/io/input/practice_samples.h"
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

const Tensor& stillLife() {
    static const Tensor sample = drawSample();
    return sample;
}

struct Sample {
    std::string_view name;
    std::string_view title;
    Tensor (*draw)();
};

constexpr std::array<Sample, 6> kSamples{
    {{kSampleName, "Built-in sample", [] { return stillLife(); }},
     {"@sample_nv12", "Built-in NV12 frame", [] { return sampleAsNv12(stillLife()); }},
     {"@sample_raw10", "Built-in RAW10 frame", [] { return sampleAsMosaic(stillLife()); }},
     {"@sample_noisy", "Built-in noisy picture", [] { return sampleWithNoise(stillLife()); }},
     {"@sample_cells", "Built-in cells", drawCells},
     {"@sample_page", "Built-in page", drawPage}}};

}  // namespace

std::string_view titleOfSample(const std::filesystem::path& path) {
    const auto* found = std::ranges::find(kSamples, path.native(), &Sample::name);
    return found != kSamples.end() ? found->title : std::string_view();
}

LoadedTensor loadInput(const FileRef& file, const InputOptions& options, LoadPurpose purpose) {
    if (isSample(file.text())) {
        return {
            inLayout(std::ranges::find(kSamples, file.path.native(), &Sample::name)->draw(), options.layout)};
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
