#include "core/explain/geometry/resize_filters.h"

#include <string>

#include "core/ops/geometry/resize_computation.h"
#include "core/pipeline/step_text.h"

namespace tl {

const std::vector<ResizeFilter>& resizeFilters() {
    static const std::vector<ResizeFilter> all = [] {
        std::vector<ResizeFilter> filters{
            {{"preset=pillow_bilinear", "preset=torch_bilinear_antialias", "preset=pillow13_bilinear"}},
            {{"preset=opencv_linear", "preset=torch_bilinear"}},
            {{"preset=pillow_bicubic", "preset=torch_bicubic_antialias", "preset=pillow13_bicubic"}},
            {{"preset=opencv_cubic", "preset=torch_bicubic"}},
            {{"preset=pillow_lanczos", "preset=pillow_lanczos taps=exact", "preset=pillow13_lanczos"}},
            {{"preset=opencv_area", "method=area"}},
            {{"preset=opencv_nearest"}},
            {{"preset=pillow_nearest"}},
            {{"method=nearest taps=torch"}},
            {{"method=nearest nearest=round_up"}},
            {{"method=nearest nearest=round_down"}},
            {{"method=nearest coordinates=asymmetric nearest=floor"}},
            {{"method=nearest coordinates=asymmetric nearest=round_up"}},
            {{"method=nearest coordinates=align_corners nearest=round_up"}},
            {{"method=nearest coordinates=align_corners nearest=floor"}},
            {{"method=linear coordinates=asymmetric"}},
            {{"method=linear coordinates=align_corners"}},
            {{"method=cubic coordinates=asymmetric"}},
            {{"method=cubic coordinates=align_corners"}},
            {{"method=cubic cubic_a=-0.5 edge=renormalize"}},
            {{"method=lanczos"}},
            {{"preset=opencv_lanczos"}},
            {{"preset=pillow_box"}},
            {{"preset=pillow_hamming"}},
            {{"preset=torch_area"}}};
        for (ResizeFilter& filter : filters) {
            const Step step = parseStep("resize " + std::string(filter.settings.front()));
            filter.taps = resamplingOf(Arguments(step.operation(), step.values(), TensorDesc()));
        }
        return filters;
    }();
    return all;
}

}  // namespace tl
