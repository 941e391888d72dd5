#pragma once

#include "core/ops/geometry/homography.h"

// The four corners of the part of its input that a crop or a warp takes.

namespace tl {
struct Operation;
}

namespace tl::ui {

class Document;

bool hasHandles(const Operation& operation);

/// Those of the selected step, in its input's pixels. Nothing while they are not known.
std::optional<Corners> handlesOf(const Document& document);

/// Sets the selected step so that one of the corners that it `had` lies `shift` further. With no `corner`,
/// all move.
void moveHandles(Document& document, const Corners& had, std::optional<std::size_t> corner,
                 const Point& shift);

}  // namespace tl::ui
