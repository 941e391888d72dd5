#pragma once

#include <QImage>

#include "core/tensor/tensor.h"

namespace tl::ui {

/// A coarse picture of an input that takes no kernel, for the seconds in which a driver builds its first. It
/// is null for anything but one picture.
QImage previewOf(const Tensor& whole);

}  // namespace tl::ui
