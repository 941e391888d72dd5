#include "ui/files/preview.h"

#include "ui/evaluation/result_inspector.h"

namespace tl::ui {

QImage previewImage(const Tensor& tensor, const Statistics& values, QSize size) {
    const Mosaic mosaic(tensor.desc(), {});
    const Interval range = values.min < values.max ? Interval{values.min, values.max} : Interval();
    return imageOf(render(tensor, {mosaic, Viewport::fitting(mosaic, size.width(), size.height()),
                                   std::vector(tensor.desc().size.c, range)}));
}

}  // namespace tl::ui
