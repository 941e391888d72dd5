#pragma once

#include <functional>

#include "core/io/images/codec/support.h"

namespace tl {

/// What becomes of a frame's area before the next is drawn. The values are those of APNG.
enum class Disposal : std::uint8_t { Keep, Clear, RestorePrevious };

struct FrameArea {
    std::int64_t left = 0;
    std::int64_t top = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
    Disposal disposal = Disposal::Keep;
};

/// The picture on which the frames of a GIF or an APNG are drawn, one after another.
class Canvas {
public:
    /// Draws one of the frame's rows over the part of the canvas that it covers.
    using DrawRow = std::function<void(std::int64_t row, std::span<std::byte> pixels)>;

    /// Every byte of an empty canvas is `blank`.
    Canvas(const Page& page, std::byte blank);

    /// Disposes of the last frame first. Throws where the area is not inside the canvas.
    void draw(const FrameArea& area, const DrawRow& drawRow);
    int framesDrawn() const { return framesDrawn_; }
    std::span<const std::byte> pixels() const { return pixels_; }

private:
    std::span<std::byte> rowOf(const FrameArea& area, std::int64_t row);

    std::int64_t height_;
    std::int64_t width_;
    std::int64_t pixelBytes_;
    std::byte blank_;
    std::vector<std::byte> pixels_;
    std::vector<std::byte> beforeLastFrame_;
    FrameArea lastArea_;
    int framesDrawn_ = 0;
};

}  // namespace tl
