#pragma once

#include <tiffio.h>

#include "core/io/images/tiff/tiff.h"

namespace tl {

template <class T>
T fieldOf(TIFF* tiff, ttag_t tag, T fallback = 0) {
    TIFFGetFieldDefaulted(tiff, tag, &fallback);
    return fallback;
}

/// How a page's samples become the values that load.
enum class ColorModel : std::uint8_t { Stored, Palette, Cmyk, RgbByLibtiff, Unreadable };

/// How the current page is stored: in pieces, which are strips or tiles, of one channel or of all.
struct TiffStorage {
    explicit TiffStorage(TIFF* tiff);

    /// Throws UserError for samples that no type holds.
    StoredType sampleType() const;
    bool isCameraRaw() const {
        constexpr int kLinearRaw = 34892;
        return photometric == PHOTOMETRIC_CFA || photometric == kLinearRaw;
    }
    bool isLosslessJpeg() const { return isCameraRaw() && compression == COMPRESSION_JPEG; }
    bool isScaled() const { return bits < 8 && colorModel != ColorModel::Palette; }
    bool isUnsigned() const { return sampleFormat == SAMPLEFORMAT_UINT || sampleFormat == SAMPLEFORMAT_VOID; }
    bool isInverted() const { return photometric == PHOTOMETRIC_MINISWHITE && isUnsigned(); }
    bool isPacked() const { return bits % 8 != 0; }
    std::int64_t sampleBytes() const { return (bits + 7) / 8; }
    /// The size of the unpacked samples.
    std::int64_t byteCount() const {
        return checkedByteCount({height, width, channels}, static_cast<int>(sampleBytes()));
    }

    std::int64_t height;
    std::int64_t width;
    std::int64_t channels;
    int bits;
    int sampleFormat;
    int photometric;
    int compression;
    bool isTiled;
    std::int64_t pieceHeight;
    std::int64_t pieceWidth;
    std::int64_t pieceChannels;
    ColorModel colorModel;
};

// These write the current page's samples, unpacked and interleaved, and return whether they succeeded.

/// The pieces that a sparse file leaves out are filled with `nodata`.
bool readTiffSamples(TIFF* tiff, const TiffStorage& storage, double nodata, std::byte* page);
bool readLosslessJpegSamples(TIFF* tiff, const TiffStorage& storage, const LosslessJpegDecoder& decode,
                             std::byte* page);
/// Reads one of the uncompressed planes that follow each other from the page's first strip.
bool readContiguousPlane(TIFF* tiff, const TiffStorage& storage, std::int64_t plane, std::byte* page);

}  // namespace tl
