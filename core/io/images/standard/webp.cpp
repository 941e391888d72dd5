#include <algorithm>

#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "core/io/images/codec/exif.h"
#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

std::span<const std::uint8_t> findChunk(const WebPDemuxer* demuxer, const char* name) {
    WebPChunkIterator iterator;
    if (WebPDemuxGetChunk(demuxer, name, 1, &iterator) == 0) {
        return {};
    }
    const WebPData chunk = iterator.chunk;
    WebPDemuxReleaseChunkIterator(&iterator);
    return {chunk.bytes, chunk.size};
}

class WebpReader : public PageReader {
public:
    explicit WebpReader(const std::filesystem::path& path) : file_(readWholeFile(path)) {
        const WebPData data{file_.data(), file_.size()};
        decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
        if (!decoder_ || WebPGetFeatures(data.bytes, data.size, &features_) != VP8_STATUS_OK) {
            throw damagedImage("its WebP chunks are incomplete");
        }
    }

    std::vector<Page> pages() override {
        const WebPDemuxer* demuxer = WebPAnimDecoderGetDemuxer(decoder_.get());
        Page page{.shape = {features_.height, features_.width, channels()},
                  .alpha = channels() == 4 ? Alpha::Straight : Alpha::Unstated,
                  .orientation = exifOrientation(asText(findChunk(demuxer, "EXIF"))),
                  .profile = fittingProfile(std::as_bytes(findChunk(demuxer, "ICCP")), 3)};
        return repeatPage(page, WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT));
    }

    /// A still image is an animation of one frame. Each frame is painted over the one before.
    void read(int index, std::span<std::byte> target) override {
        std::uint8_t* rgba = nullptr;
        for (int timestamp = 0; nextFrame_ <= index; ++nextFrame_) {
            if (WebPAnimDecoderGetNext(decoder_.get(), &rgba, &timestamp) == 0) {
                throw damagedImage("its WebP data cannot be decoded");
            }
        }
        if (channels() == 4) {
            std::memcpy(target.data(), rgba, target.size());
        } else {
            dropLastChannels(reinterpret_cast<const std::byte*>(rgba), 4, target, 3);
        }
    }

private:
    int channels() const { return features_.has_alpha != 0 ? 4 : 3; }

    std::vector<std::uint8_t> file_;
    WebPBitstreamFeatures features_{};
    Owned<WebPAnimDecoder> decoder_{nullptr, WebPAnimDecoderDelete};
    int nextFrame_ = 0;
};

void require(bool succeeded) {
    if (!succeeded) {
        throw UserError("cannot be encoded as WebP; try a lower quality or a smaller image");
    }
}

std::vector<unsigned char> withProfile(const WebPData& image, std::span<const std::byte> profile) {
    const Owned<WebPMux> mux(WebPMuxCreate(&image, 0), WebPMuxDelete);
    const WebPData chunk{reinterpret_cast<const std::uint8_t*>(profile.data()), profile.size()};
    WebPData assembled{};
    require(WebPMuxSetChunk(mux.get(), "ICCP", &chunk, 0) == WEBP_MUX_OK &&
            WebPMuxAssemble(mux.get(), &assembled) == WEBP_MUX_OK);
    const Owned<WebPData> release(&assembled, WebPDataClear);
    return {assembled.bytes, assembled.bytes + assembled.size};
}

}  // namespace

std::unique_ptr<PageReader> openWebp(const std::filesystem::path& path) {
    return std::make_unique<WebpReader>(path);
}

std::vector<unsigned char> encodeWebp(const Tensor& image, const SaveOptions& options) {
    const Dims& size = image.desc().size;
    WebPConfig config;
    WebPPicture picture;
    require(WebPConfigInit(&config) != 0 && WebPPictureInit(&picture) != 0);
    if (options.quality) {
        config.quality = static_cast<float>(*options.quality);
    } else {
        // Higher levels take several times as long, for a file that is a few percent smaller.
        require(WebPConfigLosslessPreset(&config, 1) != 0);
        picture.use_argb = 1;
    }
    config.exact = 1;  // Keeps the colour under transparent pixels.

    WebPMemoryWriter memory;
    WebPMemoryWriterInit(&memory);
    const Owned<WebPMemoryWriter> releaseMemory(&memory, WebPMemoryWriterClear);
    const Owned<WebPPicture> releasePicture(&picture, WebPPictureFree);
    picture.width = static_cast<int>(size.w);
    picture.height = static_cast<int>(size.h);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &memory;

    const auto importPixels = size.c == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
    const auto* pixels = reinterpret_cast<const std::uint8_t*>(image.bytes().data());
    require(importPixels(&picture, pixels, static_cast<int>(size.w * size.c)) != 0 &&
            WebPEncode(&config, &picture) != 0);
    if (const auto profile = fittingProfile(image.desc().profile.bytes(), 3); !profile.isEmpty()) {
        return withProfile({memory.mem, memory.size}, profile.bytes());
    }
    return {memory.mem, memory.mem + memory.size};
}

}  // namespace tl
