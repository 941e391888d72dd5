#pragma once

#include <QImage>

#include "core/tensor/summary.h"

namespace tl::ui {

/// The tensor at most this large, from its smallest value to its largest. It is drawn on the host, so keep
/// it off the GUI thread.
QImage previewImage(const Tensor& tensor, const Statistics& values, QSize size);

}  // namespace tl::ui
