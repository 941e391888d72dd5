#include "core/io/images/standard/canvas.h"

#include <algorithm>

namespace tl {

Canvas::Canvas(const Page& page, std::byte blank)
    : height_(page.shape[0]),
      width_(page.shape[1]),
      pixelBytes_(page.shape[2] * traitsOf(page.type).size),
      blank_(blank),
      pixels_(byteCountOf(page), blank) {}

void Canvas::draw(const FrameArea& area, const DrawRow& drawRow) {
    if (area.left + area.width > width_ || area.top + area.height > height_) {
        throw damagedImage("a frame lies outside the picture");
    }
    if (lastArea_.disposal == Disposal::RestorePrevious) {
        pixels_.swap(beforeLastFrame_);
    }
    for (std::int64_t row = 0; lastArea_.disposal == Disposal::Clear && row < lastArea_.height; ++row) {
        std::ranges::fill(rowOf(lastArea_, row), blank_);
    }
    if (area.disposal == Disposal::RestorePrevious) {
        beforeLastFrame_ = pixels_;
    }
    for (std::int64_t row = 0; row < area.height; ++row) {
        drawRow(row, rowOf(area, row));
    }
    lastArea_ = area;
    ++framesDrawn_;
}

std::span<std::byte> Canvas::rowOf(const FrameArea& area, std::int64_t row) {
    return std::span(pixels_).subspan(((area.top + row) * width_ + area.left) * pixelBytes_,
                                      area.width * pixelBytes_);
}

}  // namespace tl
