// DCMTK decodes the lossless JPEG. LibRaw 0.20 skips every other row of a picture that is two tiles wide.
#include <dcmtk/dcmjpeg/djcparam.h>
#include <dcmtk/dcmjpeg/djdijg16.h>

#include "core/io/images/extra/codecs.h"
#include "core/io/images/tiff/tiff.h"

namespace tl {
namespace {

/// DCMTK wants a buffer for the samples, and does not say how many it wrote.
std::size_t sampleCountOf(std::span<const std::uint8_t> stream) {
    constexpr int kLosslessFrameMarker = 0xFFC3;
    constexpr std::size_t kFrameHeaderBytes = 10;
    const auto wordAt = [stream](std::size_t at) { return stream[at] << 8U | stream[at + 1]; };
    for (std::size_t at = 2; at + kFrameHeaderBytes <= stream.size(); at += 2 + wordAt(at + 2)) {
        if (wordAt(at) == kLosslessFrameMarker) {
            return checkedByteCount({wordAt(at + 5), wordAt(at + 7), stream[at + 9]}, 2) / 2;
        }
    }
    throw UserError("its raw values are not in lossless JPEG; save it as an uncompressed DNG");
}

std::vector<std::uint16_t> decodeLosslessJpeg(std::span<std::uint8_t> stream) {
    setUpDcmtk();
    std::vector<std::uint16_t> samples(sampleCountOf(stream));
    const DJCodecParameter parameters(ECC_lossyYCbCr, EDC_never, EUC_default, EPC_default);
    DJDecompressIJG16Bit decoder(parameters, OFFalse);
    if (samples.empty() || decoder.init().bad() ||
        decoder
            .decode(stream.data(), stream.size(), reinterpret_cast<Uint8*>(samples.data()),
                    2 * samples.size(), OFFalse)
            .bad()) {
        throw damagedImage("its lossless JPEG data cannot be decoded");
    }
    return samples;
}

}  // namespace

std::unique_ptr<PageReader> openDng(const std::filesystem::path& path) {
    return openTiff(path, false, decodeLosslessJpeg);
}

}  // namespace tl
