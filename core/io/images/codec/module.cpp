#include "core/io/images/codec/codecs.h"

namespace tl {
namespace {

class Codec : public ImageCodec {
public:
    std::unique_ptr<PageReader> open(const std::filesystem::path& path,
                                     const std::string& format) const override {
        if (format == "tif") {
            return openTiff(path);
        }
        if (format == "pnm") {
            return openPnm(path);
        }
        return format == "webp" ? openWebp(path) : openWithOiio(path, format);
    }

    std::vector<unsigned char> encode(const Tensor& images, const std::string& format,
                                      const SaveOptions& options) const override {
        if (format == "tif") {
            return encodeTiff(images, options);
        }
        return format == "webp" ? encodeWebp(images, options) : encodeWithOiio(images, format, options);
    }
};

}  // namespace

const ImageCodec* tensorloupeImageCodec() {
    static const Codec codec;
    return &codec;
}

}  // namespace tl
