#include <algorithm>

#include <fmt/core.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/tiff/tiff.h"
#include "core/io/images/tiff/tiff_errors.h"
#include "core/io/images/tiff/tiff_metadata.h"
#include "core/io/images/tiff/tiff_storage.h"

namespace tl {
namespace {

Alpha alphaOf(TIFF* tiff) {
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    // The defaulted field would call a fourth channel unspecified where the tag is missing, as in OpenCV's
    // RGBA.
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    if (extras == 0) {
        return Alpha::Unstated;
    }
    switch (kinds[extras - 1]) {
    case EXTRASAMPLE_ASSOCALPHA: return Alpha::Premultiplied;
    case EXTRASAMPLE_UNASSALPHA: return Alpha::Straight;
    default: return Alpha::Absent;
    }
}

ColorProfile profileOf(TIFF* tiff, const TiffStorage& storage) {
    std::uint32_t count = 0;
    const std::byte* bytes = nullptr;
    TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &count, &bytes);
    const int colors = storage.photometric <= PHOTOMETRIC_MINISBLACK ? 1 : 3;
    return fittingProfile({bytes, count}, storage.colorModel == ColorModel::Cmyk ? 4 : colors);
}

/// What the user must know of samples that are not plain gray or RGB. Empty for the others.
std::string_view photometricNote(const TiffStorage& storage) {
    switch (storage.photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return storage.isInverted() ? "it stores white as 0, so its values are inverted"
                                    : "it stores white as 0, so it looks like a negative";
    case PHOTOMETRIC_SEPARATED:
        return storage.colorModel == ColorModel::Cmyk ? "" : "its channels are inks, and are kept as stored";
    case PHOTOMETRIC_CIELAB: return "Lab is converted to RGB";
    default:
        return storage.isCameraRaw() ? "the camera's raw values are kept as stored: not linearized, scaled, "
                                       "cropped, turned or demosaiced"
                                     : "";
    }
}

/// The page before any palette or profile is applied.
Page describeSamples(TIFF* tiff, const TiffStorage& storage) {
    Page page{.type = storage.sampleType(),
              .shape = {storage.height, storage.width, storage.channels},
              .alpha = alphaOf(tiff),
              // Turning a mosaic would change its colour pattern.
              .orientation = storage.isCameraRaw() ? 1 : fieldOf<std::uint16_t>(tiff, TIFFTAG_ORIENTATION),
              .profile = profileOf(tiff, storage),
              .notes = TiffMetadata(tiff).notes};
    if (page.alpha == Alpha::Premultiplied) {
        page.notes.emplace_back("its colours are premultiplied by alpha, and stay so");
    }
    if (storage.isScaled()) {
        page.notes.push_back(fmt::format("{}-bit values are scaled to 0..255", storage.bits));
    }
    if (const std::string_view note = photometricNote(storage); !note.empty()) {
        page.notes.emplace_back(note);
    }
    return page;
}

void requireReadable(TIFF* tiff, const TiffStorage& storage) {
    if (fieldOf<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH) > 1) {
        throw UserError("it is a volume; save its slices as pages, or as npy");
    }
    if (storage.colorModel == ColorModel::Unreadable) {
        throw UserError(fmt::format(
            "{}-bit samples of TIFF's photometric interpretation {} cannot be read; convert it to RGB",
            storage.bits, storage.photometric));
    }
    if (TIFFIsCODECConfigured(storage.compression) == 0) {
        throw UserError(
            fmt::format("TIFF's compression {} cannot be read; save it uncompressed or with Deflate",
                        storage.compression));
    }
}

class TiffReader : public PageReader {
public:
    // "m": a mapped file that another program shortens would end this one.
    TiffReader(const std::filesystem::path& path, bool loadsIndices, LosslessJpegDecoder decodeLosslessJpeg)
        : loadsIndices_(loadsIndices),
          decodeLosslessJpeg_(std::move(decodeLosslessJpeg)),
          tiff_(TIFFOpenExt(path.c_str(), "rm", errors_.options()), TIFFClose) {
        require(tiff_ != nullptr);
        const std::uint8_t* version = nullptr;
        isDng_ = TIFFGetField(tiff(), TIFFTAG_DNGVERSION, &version) != 0;
    }

    std::vector<Page> pages() override {
        const std::int64_t stackPlanes = TiffMetadata(tiff()).stackPlanes;
        const std::vector<std::uint64_t> children = childrenOfPreview();
        addPage();
        while (TIFFLastDirectory(tiff()) == 0) {
            require(TIFFReadDirectory(tiff()) != 0);
            addPage();
        }
        for (const std::uint64_t child : children) {
            require(TIFFSetSubDirectory(tiff(), child) != 0);
            addPage();
        }
        if (pages_.empty() || (isDng_ && std::ranges::all_of(pages_, &Page::isAuxiliary))) {
            throw damagedImage("it has previews, but no main image");
        }
        if (pages_.size() == 1 && stackPlanes > 1) {
            requireContiguousPlanes(stackPlanes);
            isContiguousStack_ = true;
            return repeatPage(pages_.front(), stackPlanes);
        }
        if (std::ssize(pages_) < stackPlanes) {
            pages_.front().notes.push_back(
                fmt::format("it describes {} images, but has only {} pages", stackPlanes, pages_.size()));
        }
        // A level of a pyramid that was saved alone keeps its mark.
        if (std::ranges::all_of(pages_, &Page::isAuxiliary)) {
            std::ranges::for_each(pages_, [](Page& page) { page.isAuxiliary = false; });
        }
        return pages_;
    }

    void read(int index, std::span<std::byte> target) override {
        if (const std::uint64_t directory = directories_[isContiguousStack_ ? 0 : index];
            directory != TIFFCurrentDirOffset(tiff())) {
            require(TIFFSetSubDirectory(tiff(), directory) != 0);
        }
        const TiffStorage storage(tiff());
        if (storage.colorModel == ColorModel::RgbByLibtiff) {
            readAsRgb(storage, target);
        } else if (storage.colorModel == ColorModel::Cmyk || appliesPalette(storage)) {
            Bytes samples(storage.byteCount());
            readSamples(storage, index, samples.span());
            if (storage.colorModel == ColorModel::Cmyk) {
                convertCmyk(describeSamples(tiff(), storage), samples.span(), target);
            } else {
                applyPalette(storage, samples.span(), target);
            }
        } else {
            readSamples(storage, index, target);
        }
    }

private:
    TIFF* tiff() const { return tiff_.get(); }
    std::uint64_t fileBytes() const { return TIFFGetSizeProc(tiff())(TIFFClientdata(tiff())); }
    bool appliesPalette(const TiffStorage& storage) const {
        return storage.colorModel == ColorModel::Palette && !loadsIndices_;
    }

    void require(bool succeeded) const {
        if (!succeeded) {
            throw damagedImage(errors_.last());
        }
    }

    bool isAuxiliary() const {
        const auto kind = fieldOf<std::uint32_t>(tiff(), TIFFTAG_SUBFILETYPE);
        const bool isMask = fieldOf<std::uint16_t>(tiff(), TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MASK;
        return isDng_ ? kind != 0 : isMask || (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    }

    /// DNG and TIFF/EP start with a preview, and keep the main image in one of its SubIFDs.
    std::vector<std::uint64_t> childrenOfPreview() const {
        std::uint16_t count = 0;
        const std::uint64_t* offsets = nullptr;
        if (isDng_ || isAuxiliary()) {
            TIFFGetField(tiff(), TIFFTAG_SUBIFD, &count, &offsets);
        }
        return {offsets, offsets + count};
    }

    void addPage() {
        try {
            pages_.push_back(describePage());
            directories_.push_back(TIFFCurrentDirOffset(tiff()));
        } catch (const UserError&) {
            // A preview that cannot be read must not keep the main image from loading.
            if (!isAuxiliary()) {
                throw;
            }
        }
    }

    Page describePage() const {
        const TiffStorage storage(tiff());
        requireReadable(tiff(), storage);
        Page page = describeSamples(tiff(), storage);
        page.isAuxiliary = isAuxiliary();
        if (storage.colorModel == ColorModel::Cmyk) {
            describeCmykAsRgb(page);
        } else if (storage.colorModel == ColorModel::Palette) {
            describePalette(storage, page);
        }
        byteCountOf(page);
        requireAllPieces();
        return page;
    }

    void describePalette(const TiffStorage& storage, Page& page) const {
        page.notes.push_back(paletteNote(loadsIndices_));
        if (loadsIndices_) {
            page.profile = {};
            return;
        }
        page.type = paletteOf(storage).type();
        page.shape[2] += 2;
        if (storage.channels > 1 && storage.bits != 8 * traitsOf(page.type).size) {
            throw UserError(
                "its palette and its other channels differ in depth; load it with --palette-indices");
        }
        if (page.type == StoredType::U16) {
            page.notes.emplace_back("its palette has 16-bit colours");
        }
    }

    void requireAllPieces() const {
        const std::uint64_t end = fileBytes();
        const std::uint32_t pieces =
            TIFFIsTiled(tiff()) != 0 ? TIFFNumberOfTiles(tiff()) : TIFFNumberOfStrips(tiff());
        for (std::uint32_t i = 0; i < pieces; ++i) {
            const std::uint64_t offset = TIFFGetStrileOffset(tiff(), i);
            if (offset > end || TIFFGetStrileByteCount(tiff(), i) > end - offset) {
                throw damagedImage(
                    fmt::format("the pixels of page {} run past the end of the file", pages_.size()));
            }
        }
    }

    void requireContiguousPlanes(std::int64_t planes) const {
        const TiffStorage storage(tiff());
        if (storage.compression != COMPRESSION_NONE || storage.isTiled || storage.isPacked() ||
            storage.colorModel == ColorModel::RgbByLibtiff) {
            throw UserError(
                fmt::format("it describes a stack of {} images, but has one page, which is compressed, tiled "
                            "or packed; save it again with a page for each",
                            planes));
        }
        if ((fileBytes() - TIFFGetStrileOffset(tiff(), 0)) / planes <
            static_cast<std::uint64_t>(storage.byteCount())) {
            throw damagedImage(
                fmt::format("it describes a stack of {} images, but ends before the last", planes));
        }
    }

    void readSamples(const TiffStorage& storage, int index, std::span<std::byte> target) const {
        if (isContiguousStack_) {
            require(readContiguousPlane(tiff(), storage, index, target.data()));
        } else if (storage.isLosslessJpeg()) {
            if (!decodeLosslessJpeg_) {
                throw UserError("it holds a compressed raw image; end its name in .dng");
            }
            require(readLosslessJpegSamples(tiff(), storage, decodeLosslessJpeg_, target.data()));
        } else {
            require(readTiffSamples(tiff(), storage, TiffMetadata(tiff()).nodata, target.data()));
        }
    }

    void readAsRgb(const TiffStorage& storage, std::span<std::byte> target) const {
        std::vector<std::uint32_t> rgba(target.size() / 3);
        // Asked for the page's own orientation, libtiff flips nothing.
        require(TIFFReadRGBAImageOriented(tiff(), storage.width, storage.height, rgba.data(),
                                          fieldOf<std::uint16_t>(tiff(), TIFFTAG_ORIENTATION), 1) != 0);
        dropLastChannels(std::as_bytes(std::span(rgba)).data(), 4, target, 3);
    }

    Palette paletteOf(const TiffStorage& storage) const {
        const std::uint16_t* red = nullptr;
        const std::uint16_t* green = nullptr;
        const std::uint16_t* blue = nullptr;
        require(TIFFGetField(tiff(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0);
        const auto copy = [&storage](const std::uint16_t* first) {
            return std::vector(first, first + (1U << storage.bits));
        };
        return Palette({copy(red), copy(green), copy(blue)});
    }

    void applyPalette(const TiffStorage& storage, std::span<const std::byte> samples,
                      std::span<std::byte> target) const {
        const Palette palette = paletteOf(storage);
        const std::int64_t size = storage.sampleBytes();
        for (std::int64_t pixel = 0; pixel < storage.height * storage.width; ++pixel) {
            const std::int64_t from = pixel * storage.channels;
            const std::int64_t to = pixel * (storage.channels + 2);
            palette.storeColor(target, to, loadSample(samples, from, size));
            for (std::int64_t c = 1; c < storage.channels; ++c) {
                std::memcpy(&target[(to + 2 + c) * size], &samples[(from + c) * size], size);
            }
        }
    }

    bool loadsIndices_;
    LosslessJpegDecoder decodeLosslessJpeg_;
    TiffErrors errors_;
    Tiff tiff_;
    bool isDng_ = false;
    bool isContiguousStack_ = false;
    std::vector<Page> pages_;
    /// Where each page's IFD lies in the file.
    std::vector<std::uint64_t> directories_;
};

}  // namespace

std::unique_ptr<PageReader> openTiff(const std::filesystem::path& path, bool loadsIndices,
                                     LosslessJpegDecoder decodeLosslessJpeg) {
    return std::make_unique<TiffReader>(path, loadsIndices, std::move(decodeLosslessJpeg));
}

}  // namespace tl
