#include <algorithm>

#include <gif_lib.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/standard/canvas.h"
#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

UserError gifError(int code) {
    const char* message = GifErrorString(code);
    return damagedImage(message ? message : "");
}

Disposal disposalOf(const GraphicsControlBlock& control) {
    switch (control.DisposalMode) {
    case DISPOSE_BACKGROUND: return Disposal::Clear;
    case DISPOSE_PREVIOUS: return Disposal::RestorePrevious;
    default: return Disposal::Keep;
    }
}

bool haveSameColors(const ColorMapObject& a, const ColorMapObject& b) {
    return std::memcmp(a.Colors, b.Colors, sizeof(GifColorType) * std::min(a.ColorCount, b.ColorCount)) == 0;
}

class GifReader : public PageReader {
public:
    GifReader(const std::filesystem::path& path, bool loadsIndices) : loadsIndices_(loadsIndices) {
        int code = 0;
        gif_.reset(DGifOpenFileName(path.c_str(), &code));
        if (!gif_) {
            throw gifError(code);
        }
        if (DGifSlurp(gif_.get()) != GIF_OK) {
            throw gifError(gif_->Error);
        }
    }

    std::vector<Page> pages() override {
        page_ = {.shape = {gif_->SHeight, gif_->SWidth, loadsIndices_ ? 1 : 4},
                 .alpha = loadsIndices_ ? Alpha::Unstated : Alpha::Straight,
                 .notes = {paletteNote(loadsIndices_)}};
        for (int index = 0; index < gif_->ImageCount; ++index) {
            if (loadsIndices_ && !haveSameColors(paletteOf(0), paletteOf(index))) {
                throw UserError("its frames have different palettes, so an index has no one meaning");
            }
        }
        return repeatPage(page_, gif_->ImageCount);
    }

    void read(int index, std::span<std::byte> target) override {
        if (!canvas_) {
            const int transparent = controlOf(0).TransparentColor;
            const int blankIndex = transparent == NO_TRANSPARENT_COLOR ? gif_->SBackGroundColor : transparent;
            canvas_.emplace(page_, static_cast<std::byte>(loadsIndices_ ? blankIndex : 0));
        }
        while (canvas_->framesDrawn() <= index) {
            draw(canvas_->framesDrawn());
        }
        std::ranges::copy(canvas_->pixels(), target.begin());
    }

private:
    const ColorMapObject& paletteOf(int index) const {
        const ColorMapObject* local = gif_->SavedImages[index].ImageDesc.ColorMap;
        if (local == nullptr && gif_->SColorMap == nullptr) {
            throw damagedImage("a frame has no palette");
        }
        return local ? *local : *gif_->SColorMap;
    }

    GraphicsControlBlock controlOf(int index) const {
        GraphicsControlBlock control{};
        // A frame without such a block gets the defaults.
        DGifSavedExtensionToGCB(gif_.get(), index, &control);
        return control;
    }

    void draw(int index) {
        const SavedImage& frame = gif_->SavedImages[index];
        const GifImageDesc& place = frame.ImageDesc;
        const GraphicsControlBlock control = controlOf(index);
        const ColorMapObject& palette = paletteOf(index);
        const auto drawRow = [&](std::int64_t row, std::span<std::byte> pixels) {
            for (std::int64_t x = 0; x < place.Width; ++x) {
                const int entry = frame.RasterBits[row * place.Width + x];
                if (entry == control.TransparentColor) {
                    continue;
                }
                if (loadsIndices_) {
                    pixels[x] = static_cast<std::byte>(entry);
                } else if (entry < palette.ColorCount) {
                    std::memcpy(&pixels[4 * x], &palette.Colors[entry], 3);
                    pixels[4 * x + 3] = std::byte{255};
                } else {
                    throw damagedImage("a pixel's index is not in its palette");
                }
            }
        };
        canvas_->draw({place.Left, place.Top, place.Width, place.Height, disposalOf(control)}, drawRow);
    }

    bool loadsIndices_;
    Owned<GifFileType> gif_{nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
    Page page_;
    std::optional<Canvas> canvas_;
};

}  // namespace

std::unique_ptr<PageReader> openGif(const std::filesystem::path& path, bool loadsIndices) {
    return std::make_unique<GifReader>(path, loadsIndices);
}

}  // namespace tl
