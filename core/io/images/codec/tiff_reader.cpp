#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "core/io/images/codec/codecs.h"
#include "core/io/images/codec/tiff_errors.h"

namespace tl {
namespace {

template <class T>
T fieldOf(TIFF* tiff, ttag_t tag, T fallback = 0) {
    TIFFGetFieldDefaulted(tiff, tag, &fallback);
    return fallback;
}

/// How the current page is stored: in pieces, which are strips or tiles, of one channel or of all.
struct Storage {
    explicit Storage(TIFF* tiff)
        : height(fieldOf<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH)),
          width(fieldOf<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
          channels(fieldOf<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)),
          bits(fieldOf<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
          sampleFormat(fieldOf<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)),
          photometric(fieldOf<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
          isTiled(TIFFIsTiled(tiff) != 0),
          pieceHeight(fieldOf<std::uint32_t>(tiff, isTiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP)),
          pieceWidth(isTiled ? fieldOf<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width),
          pieceChannels(
              fieldOf<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : channels) {}

    /// CMYK, LogLuv and the like stand for a picture that OpenImageIO works out.
    bool needsConversion() const {
        return photometric > PHOTOMETRIC_RGB && photometric != PHOTOMETRIC_CFA && !hasPalette() && !isYCbCr();
    }
    bool isYCbCr() const {
        return photometric == PHOTOMETRIC_YCBCR && channels == 3 && bits == 8 && isUnsigned();
    }
    bool hasPalette() const { return photometric == PHOTOMETRIC_PALETTE && channels == 1 && bits <= 16; }
    bool isScaled() const { return bits < 8 && !hasPalette(); }
    bool isUnsigned() const { return sampleFormat == SAMPLEFORMAT_UINT || sampleFormat == SAMPLEFORMAT_VOID; }
    bool isInverted() const { return photometric == PHOTOMETRIC_MINISWHITE && isUnsigned(); }
    bool isPacked() const { return bits % 8 != 0; }
    std::int64_t sampleBytes() const { return (bits + 7) / 8; }

    std::int64_t height;
    std::int64_t width;
    std::int64_t channels;
    int bits;
    int sampleFormat;
    int photometric;
    bool isTiled;
    std::int64_t pieceHeight;
    std::int64_t pieceWidth;
    std::int64_t pieceChannels;
};

StoredType typeOf(const Storage& storage) {
    char kind = storage.isUnsigned() ? 'u' : '?';
    if (storage.sampleFormat == SAMPLEFORMAT_INT || storage.sampleFormat == SAMPLEFORMAT_IEEEFP) {
        kind = storage.sampleFormat == SAMPLEFORMAT_INT ? 's' : 'f';
    }
    const std::int64_t bits =
        storage.isUnsigned() && storage.bits < 16 ? 8 * storage.sampleBytes() : storage.bits;
    const StoredTraits* traits = findStoredType(&StoredTraits::name, fmt::format("{}{}", kind, bits));
    if (traits == nullptr) {
        throw UserError(fmt::format("its {}-bit samples of TIFF sample format {} cannot be read",
                                    storage.bits, storage.sampleFormat));
    }
    return traits->type;
}

Page describePage(TIFF* tiff, const Storage& storage) {
    Page page{.type = storage.hasPalette() ? StoredType::U8 : typeOf(storage),
              .shape = {storage.height, storage.width, storage.hasPalette() ? 3 : storage.channels},
              .orientation = fieldOf<std::uint16_t>(tiff, TIFFTAG_ORIENTATION)};

    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    if (extras > 0) {
        page.alpha = kinds[extras - 1] == EXTRASAMPLE_UNSPECIFIED ? Alpha::Absent : Alpha::Straight;
    }
    if (extras > 0 && kinds[extras - 1] == EXTRASAMPLE_ASSOCALPHA) {
        page.alpha = Alpha::Premultiplied;
        page.notes.emplace_back("its colours are premultiplied by alpha, and stay so");
    }
    if (storage.isScaled()) {
        page.notes.push_back(fmt::format("{}-bit values are scaled to 0..255", storage.bits));
    }
    if (storage.photometric == PHOTOMETRIC_MINISWHITE) {
        page.notes.emplace_back(storage.isInverted() ? "it stores white as 0, so its values are inverted"
                                                     : "it stores white as 0, so it looks like a negative");
    }

    std::uint32_t profileBytes = 0;
    const std::byte* profile = nullptr;
    TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &profileBytes, &profile);
    page.iccProfile = fittingProfile({profile, profileBytes}, page.shape[2]);
    return page;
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
void placeRow(const Storage& storage, const std::byte* row, std::int64_t pixels, std::int64_t firstChannel,
              std::byte* target) {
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

class TiffReader : public PageReader {
public:
    // "m": a mapped file that another program shortens would end this one.
    explicit TiffReader(const std::filesystem::path& path)
        : path_(path), tiff_(TIFFOpenExt(path.c_str(), "rm", errors_.options()), TIFFClose) {
        require(tiff_ != nullptr);
    }

    std::vector<Page> pages() override {
        std::vector<Page> pages;
        do {
            const int index = static_cast<int>(pages.size());
            turnTo(index);
            if (fieldOf<std::uint32_t>(tiff(), TIFFTAG_IMAGEDEPTH) > 1) {
                throw volumeError();
            }
            const Storage storage(tiff());
            pages.push_back(storage.needsConversion() ? convertedPage(index) : describePage(tiff(), storage));
            pages.back().name = std::to_string(index);
            checkedByteCount(pages.back().shape, traitsOf(pages.back().type).size);
            requireAllPieces();
        } while (TIFFLastDirectory(tiff()) == 0);
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        turnTo(index);
        const Storage storage(tiff());
        if (storage.needsConversion()) {
            converter_->read(index, target);
        } else if (storage.isYCbCr()) {
            readYCbCr(storage, target);
        } else if (storage.hasPalette()) {
            readThroughPalette(storage, target);
        } else {
            readSamples(storage, target.data());
        }
    }

private:
    TIFF* tiff() const { return tiff_.get(); }

    void require(bool succeeded) const {
        if (!succeeded) {
            throw damagedImage(errors_.last());
        }
    }

    void turnTo(int index) {
        // Setting a directory walks there from the first.
        if (index != current_) {
            require((index == current_ + 1 ? TIFFReadDirectory(tiff()) : TIFFSetDirectory(tiff(), index)) !=
                    0);
        }
        current_ = index;
    }

    void requireAllPieces() const {
        const std::uint64_t fileBytes = TIFFGetSizeProc(tiff())(TIFFClientdata(tiff()));
        const std::uint32_t pieces =
            TIFFIsTiled(tiff()) != 0 ? TIFFNumberOfTiles(tiff()) : TIFFNumberOfStrips(tiff());
        for (std::uint32_t i = 0; i < pieces; ++i) {
            const std::uint64_t offset = TIFFGetStrileOffset(tiff(), i);
            if (offset > fileBytes || TIFFGetStrileByteCount(tiff(), i) > fileBytes - offset) {
                throw damagedImage(
                    fmt::format("the pixels of page {} run past the end of the file", current_));
            }
        }
    }

    Page convertedPage(int index) {
        if (!converter_) {
            converter_ = openWithOiio(path_, "tif");
            convertedPages_ = converter_->pages();
        }
        if (index >= std::ssize(convertedPages_)) {
            throw UserError(fmt::format("the colours of page {} cannot be converted to RGB", index));
        }
        return convertedPages_[index];
    }

    void readYCbCr(const Storage& storage, std::span<std::byte> target) const {
        std::vector<std::uint32_t> rgba(target.size() / 3);
        // Asked for the page's own orientation, libtiff flips nothing.
        require(TIFFReadRGBAImageOriented(tiff(), storage.width, storage.height, rgba.data(),
                                          fieldOf<std::uint16_t>(tiff(), TIFFTAG_ORIENTATION), 1) != 0);
        dropAlpha(std::as_bytes(std::span(rgba)).data(), target);
    }

    void readThroughPalette(const Storage& storage, std::span<std::byte> target) const {
        std::array<const std::uint16_t*, 3> palette{};
        require(TIFFGetField(tiff(), TIFFTAG_COLORMAP, palette.data(), &palette[1], &palette[2]) != 0);
        const std::size_t size = storage.sampleBytes();
        Bytes indices(target.size() / 3 * size);
        readSamples(storage, indices.data());
        for (std::size_t i = 0; i < target.size(); ++i) {
            std::uint16_t index = 0;
            std::memcpy(&index, indices.data() + i / 3 * size, size);
            // Writers widen 8-bit colours by 256 or by 257. The high byte undoes both.
            target[i] = static_cast<std::byte>(palette.at(i % 3)[index] >> 8U);
        }
    }

    void readSamples(const Storage& storage, std::byte* page) const {
        Bytes piece(checkedByteCount({storage.isTiled ? TIFFTileSize(tiff()) : TIFFStripSize(tiff())}, 1));
        require(piece.size() > 0);
        std::uint32_t number = 0;
        for (std::int64_t c = 0; c < storage.channels; c += storage.pieceChannels) {
            for (std::int64_t h = 0; h < storage.height; h += storage.pieceHeight) {
                for (std::int64_t w = 0; w < storage.width; w += storage.pieceWidth) {
                    readPiece(storage, number++, {.c = c, .h = h, .w = w}, piece.span(), page);
                }
            }
        }
    }

    void readPiece(const Storage& storage, std::uint32_t number, const Dims& origin,
                   std::span<std::byte> piece, std::byte* page) const {
        const auto decode = storage.isTiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        const std::int64_t rowBytes = (storage.pieceWidth * storage.pieceChannels * storage.bits + 7) / 8;
        const std::int64_t rows = std::min(storage.pieceHeight, storage.height - origin.h);
        const std::int64_t pixels = std::min(storage.pieceWidth, storage.width - origin.w);
        require(decode(tiff(), number, piece.data(), std::ssize(piece)) >= rows * rowBytes);
        for (std::int64_t row = 0; row < rows; ++row) {
            const std::int64_t first =
                ((origin.h + row) * storage.width + origin.w) * storage.channels + origin.c;
            placeRow(storage, &piece[row * rowBytes], pixels, origin.c, page + first * storage.sampleBytes());
        }
    }

    std::filesystem::path path_;
    TiffErrors errors_;
    Tiff tiff_;
    int current_ = 0;
    std::unique_ptr<PageReader> converter_;
    std::vector<Page> convertedPages_;
};

}  // namespace

std::unique_ptr<PageReader> openTiff(const std::filesystem::path& path) {
    return std::make_unique<TiffReader>(path);
}

}  // namespace tl
