#include "core/io/images/tiff/tiff_storage.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/tensor/element.h"

namespace tl {
namespace {

ColorModel colorModelOf(TIFF* tiff, const TiffStorage& storage) {
    const bool hasBytes = storage.bits == 8 && storage.isUnsigned();
    const bool isInterleavedJpeg =
        storage.compression == COMPRESSION_JPEG && storage.pieceChannels == storage.channels;
    switch (storage.photometric) {
    case PHOTOMETRIC_PALETTE: return storage.bits <= 16 ? ColorModel::Palette : ColorModel::Unreadable;
    case PHOTOMETRIC_SEPARATED: {
        const bool hasInks =
            fieldOf<std::uint16_t>(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK && storage.channels >= 4;
        return hasInks && storage.isUnsigned() && (storage.bits == 8 || storage.bits == 16)
                   ? ColorModel::Cmyk
                   : ColorModel::Stored;
    }
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
        if (!hasBytes || storage.channels != 3) {
            return ColorModel::Unreadable;
        }
        return storage.photometric == PHOTOMETRIC_YCBCR && isInterleavedJpeg ? ColorModel::Stored
                                                                             : ColorModel::RgbByLibtiff;
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_MASK: return ColorModel::Stored;
    default: return storage.isCameraRaw() ? ColorModel::Stored : ColorModel::Unreadable;
    }
}

/// Samples of an odd depth follow each other without gaps, high bit first.
std::uint64_t unpackSample(const std::byte* row, std::int64_t index, int bits) {
    const std::int64_t end = (index + 1) * bits;
    std::uint64_t window = 0;
    for (std::int64_t at = index * bits / 8; at * 8 < end; ++at) {
        window = window << 8U | std::to_integer<std::uint64_t>(row[at]);
    }
    return window >> ((8 - end % 8) % 8) & ((1U << bits) - 1);
}

/// Copies one row of a piece to where its first sample belongs.
void placeRow(const TiffStorage& storage, const std::byte* row, std::int64_t pixels,
              std::int64_t firstChannel, std::byte* target) {
    const std::int64_t size = storage.sampleBytes();
    const std::int64_t samples = pixels * storage.pieceChannels;
    const std::int64_t step = storage.channels / storage.pieceChannels;
    if (step == 1 && !storage.isPacked() && !storage.isInverted()) {
        std::memcpy(target, row, samples * size);
        return;
    }
    const std::uint64_t white = ~std::uint64_t{0} >> (64 - storage.bits);
    for (std::int64_t i = 0; i < samples; ++i) {
        std::uint64_t sample = 0;
        if (storage.isPacked()) {
            sample = unpackSample(row, i, storage.bits);
        } else {
            std::memcpy(&sample, row + i * size, size);
        }
        if (storage.isInverted() && firstChannel + i % storage.pieceChannels == 0) {
            sample = white - sample;
        }
        if (storage.isScaled()) {
            sample = (sample * 255 + white / 2) / white;
        }
        std::memcpy(target + i * step * size, &sample, size);
    }
}

/// `samplesOf` gives the bytes of the piece with a number, and too few where it fails.
bool placePieces(const TiffStorage& storage, std::byte* page,
                 const std::function<std::span<const std::byte>(std::uint32_t)>& samplesOf) {
    const std::int64_t rowBytes = (storage.pieceWidth * storage.pieceChannels * storage.bits + 7) / 8;
    const auto place = [&](std::span<const std::byte> piece, const Dims& origin) {
        const std::int64_t rows = std::min(storage.pieceHeight, storage.height - origin.h);
        const std::int64_t pixels = std::min(storage.pieceWidth, storage.width - origin.w);
        const bool isWhole = std::ssize(piece) >= rows * rowBytes;
        for (std::int64_t row = 0; isWhole && row < rows; ++row) {
            const std::int64_t first =
                ((origin.h + row) * storage.width + origin.w) * storage.channels + origin.c;
            placeRow(storage, &piece[row * rowBytes], pixels, origin.c, page + first * storage.sampleBytes());
        }
        return isWhole;
    };
    std::uint32_t number = 0;
    for (std::int64_t c = 0; c < storage.channels; c += storage.pieceChannels) {
        for (std::int64_t h = 0; h < storage.height; h += storage.pieceHeight) {
            for (std::int64_t w = 0; w < storage.width; w += storage.pieceWidth) {
                if (!place(samplesOf(number++), {.c = c, .h = h, .w = w})) {
                    return false;
                }
            }
        }
    }
    return true;
}

/// GDAL leaves out the pieces that hold nothing but zeros or its nodata value.
void fillSparsePiece(const TiffStorage& storage, double nodata, std::span<std::byte> piece) {
    std::ranges::fill(piece, std::byte{0});
    if (nodata == 0) {
        return;
    }
    const StoredType type = storage.sampleType();
    if (type == StoredType::F64) {
        std::ranges::fill(viewAs<double>(piece), nodata);
    } else if (type <= StoredType::F32 && !storage.isPacked()) {
        for (std::int64_t i = 0; i < std::ssize(piece) / storage.sampleBytes(); ++i) {
            storeElement(static_cast<DType>(type), piece.data(), i, nodata);
        }
    } else {
        throw UserError(
            "it is sparse, with a nodata value in samples of an odd size; write it without SPARSE_OK");
    }
}

}  // namespace

TiffStorage::TiffStorage(TIFF* tiff) {
    height = fieldOf<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
    width = fieldOf<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
    channels = fieldOf<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
    bits = fieldOf<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
    sampleFormat = fieldOf<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
    photometric = fieldOf<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    compression = fieldOf<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
    isTiled = TIFFIsTiled(tiff) != 0;
    pieceHeight = fieldOf<std::uint32_t>(tiff, isTiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    pieceWidth = isTiled ? fieldOf<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
    pieceChannels =
        fieldOf<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : channels;
    colorModel = colorModelOf(tiff, *this);
    if (compression == COMPRESSION_JPEG) {
        // libjpeg then converts YCbCr, and libtiff gives the sizes of RGB.
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    if (isLosslessJpeg()) {
        // Its decoder gives unpacked samples of this size, whatever their depth.
        bits = 16;
    }
}

StoredType TiffStorage::sampleType() const {
    char kind = isUnsigned() ? 'u' : '?';
    if (sampleFormat == SAMPLEFORMAT_INT || sampleFormat == SAMPLEFORMAT_IEEEFP) {
        kind = sampleFormat == SAMPLEFORMAT_INT ? 's' : 'f';
    }
    const std::int64_t loadedBits = isUnsigned() && bits < 16 ? 8 * sampleBytes() : bits;
    const StoredTraits* traits = findStoredType(&StoredTraits::name, fmt::format("{}{}", kind, loadedBits));
    if (traits == nullptr) {
        throw UserError(
            fmt::format("its {}-bit samples of TIFF sample format {} cannot be read; save it with 8, 16 or "
                        "32-bit integers, or floats",
                        bits, sampleFormat));
    }
    return traits->type;
}

bool readTiffSamples(TIFF* tiff, const TiffStorage& storage, double nodata, std::byte* page) {
    const auto decode = storage.isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    Bytes piece(checkedByteCount({storage.isTiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff)}, 1));
    return placePieces(storage, page, [&](std::uint32_t number) {
        if (TIFFGetStrileByteCount(tiff, number) == 0) {
            fillSparsePiece(storage, nodata, piece.span());
            return piece.span();
        }
        // libtiff would read the file's header as the pixels of a piece at offset 0.
        const tmsize_t filled = TIFFGetStrileOffset(tiff, number) == 0
                                    ? 0
                                    : decode(tiff, number, piece.data(), std::ssize(piece.span()));
        return piece.span().first(std::max<tmsize_t>(filled, 0));
    });
}

bool readLosslessJpegSamples(TIFF* tiff, const TiffStorage& storage, const LosslessJpegDecoder& decode,
                             std::byte* page) {
    const auto readRaw = storage.isTiled ? TIFFReadRawTile : TIFFReadRawStrip;
    std::vector<std::uint16_t> samples;
    return placePieces(storage, page, [&](std::uint32_t number) {
        std::vector<std::uint8_t> stream(TIFFGetStrileByteCount(tiff, number));
        samples = readRaw(tiff, number, stream.data(), std::ssize(stream)) > 0 ? decode(stream)
                                                                               : std::vector<std::uint16_t>();
        return std::as_bytes(std::span(samples));
    });
}

bool readContiguousPlane(TIFF* tiff, const TiffStorage& storage, std::int64_t plane, std::byte* page) {
    const std::int64_t size = storage.sampleBytes();
    Bytes stored(storage.byteCount());
    const std::uint64_t offset = TIFFGetStrileOffset(tiff, 0) + plane * stored.size();
    const thandle_t file = TIFFClientdata(tiff);
    if (TIFFGetSeekProc(tiff)(file, offset, SEEK_SET) != offset ||
        TIFFGetReadProc(tiff)(file, stored.data(), storage.byteCount()) != storage.byteCount()) {
        return false;
    }
    for (std::size_t at = 0; TIFFIsByteSwapped(tiff) != 0 && at < stored.size(); at += size) {
        std::ranges::reverse(stored.span().subspan(at, size));
    }
    const std::int64_t pixels = storage.height * storage.width;
    for (std::int64_t c = 0; c < storage.channels; c += storage.pieceChannels) {
        placeRow(storage, stored.data() + c * pixels * size, pixels, c, page + c * size);
    }
    return true;
}

}  // namespace tl
