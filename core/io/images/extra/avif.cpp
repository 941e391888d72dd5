#include <thread>

#include <avif/avif.h>

#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

void require(avifResult result) {
    if (result == AVIF_RESULT_REFORMAT_FAILED) {
        throw UserError("this AVIF's colour matrix cannot be converted to RGB; convert it with ffmpeg");
    }
    if (result != AVIF_RESULT_OK) {
        throw damagedImage(avifResultToString(result));
    }
}

/// An AVIF is turned anticlockwise, and then mirrored.
int orientationOf(const avifImage& image) {
    // The rows are for no mirror, top to bottom, and left to right. The columns are quarter turns.
    constexpr std::array<std::array<int, 4>, 3> kOrientations{{{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}};
    const int mirror = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + image.imir.mode : 0;
    return kOrientations.at(mirror).at((image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle
                                                                                         : 0);
}

class AvifReader : public PageReader {
public:
    explicit AvifReader(const std::filesystem::path& path) : file_(readWholeFile(path)) {
        decoder_->maxThreads = static_cast<int>(std::thread::hardware_concurrency());
        // Older encoders leave out boxes that say nothing about the values.
        decoder_->strictFlags = AVIF_STRICT_DISABLED;
        require(avifDecoderSetIOMemory(decoder_.get(), file_.data(), file_.size()));
        require(avifDecoderParse(decoder_.get()));
    }

    std::vector<Page> pages() override {
        const avifImage& image = *decoder_->image;
        const int colors = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3;
        page_ = {.type = integerType(static_cast<int>(image.depth), false),
                 .shape = {image.height, image.width, colors},
                 .orientation = orientationOf(image),
                 .profile = fittingProfile(std::as_bytes(std::span(image.icc.data, image.icc.size)), colors)};
        if (decoder_->alphaPresent != 0) {
            page_.alpha = image.alphaPremultiplied != 0 ? Alpha::Premultiplied : Alpha::Straight;
            ++page_.shape[2];
        }
        depth_ = image.depth;
        noteDepth(page_, static_cast<int>(depth_));
        if ((image.transformFlags & AVIF_TRANSFORM_CLAP) != 0) {
            page_.notes.emplace_back("the whole picture is loaded, though it asks to be cropped");
        }
        return repeatPage(page_, decoder_->imageCount);
    }

    void read(int index, std::span<std::byte> target) override {
        require(avifDecoderNthImage(decoder_.get(), index));
        const avifImage& image = *decoder_->image;
        if (Shape{image.height, image.width, page_.shape[2]} != page_.shape || image.depth != depth_) {
            throw damagedImage("a frame disagrees with its header");
        }
        avifRGBImage rgba;
        avifRGBImageSetDefaults(&rgba, &image);
        rgba.alphaPremultiplied = image.alphaPremultiplied;
        rgba.rowBytes = rgba.width * avifRGBImagePixelSize(&rgba);
        Bytes pixels(std::size_t{rgba.rowBytes} * rgba.height);
        rgba.pixels = reinterpret_cast<std::uint8_t*>(pixels.data());
        require(avifImageYUVToRGB(&image, &rgba));

        const std::size_t size = traitsOf(page_.type).size;
        const std::size_t channels = page_.shape[2];
        // Gray is in each of red, green and blue. Taking blue puts it next to alpha.
        dropLastChannels(pixels.data() + (channels < 3 ? 2 * size : 0), 4 * size, target, channels * size);
    }

private:
    std::vector<std::uint8_t> file_;
    Owned<avifDecoder> decoder_{avifDecoderCreate(), avifDecoderDestroy};
    Page page_;
    std::uint32_t depth_ = 0;
};

}  // namespace

std::unique_ptr<PageReader> openAvif(const std::filesystem::path& path) {
    return std::make_unique<AvifReader>(path);
}

}  // namespace tl
