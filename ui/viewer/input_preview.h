#pragma once

#include <QImage>

#include "ui/document/snapshot.h"

namespace tl::ui {

/// A coarse picture of an input that takes no kernel, for the seconds in which a driver builds its first. It
/// is null for anything but one picture.
QImage previewOf(const Input& input);

}  // namespace tl::ui
