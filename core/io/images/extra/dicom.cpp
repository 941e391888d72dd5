#include <algorithm>
#include <mutex>

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <fmt/core.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

void require(const OFCondition& result) {
    if (result.bad()) {
        throw damagedImage(result.text());
    }
}

UserError unreadable(const std::string& kind) {
    return UserError{fmt::format("DICOM with {} cannot be read; save pydicom's pixel_array as npy", kind)};
}

int numberOf(DcmItem& item, const DcmTagKey& tag, Uint16 fallback = 0) {
    Uint16 value = 0;
    return item.findAndGetUint16(tag, value).good() ? value : fallback;
}

/// It looks inside sequences too, where an enhanced file keeps what describes its frames.
double decimalOf(DcmItem& item, const DcmTagKey& tag, double fallback) {
    Float64 value = 0;
    return item.findAndGetFloat64(tag, value, 0, OFTrue).good() ? value : fallback;
}

/// How the pixels are stored, once DCMTK has decompressed them.
struct PixelFormat {
    explicit PixelFormat(DcmItem& data)
        : rows(numberOf(data, DCM_Rows)),
          columns(numberOf(data, DCM_Columns)),
          channels(numberOf(data, DCM_SamplesPerPixel, 1)),
          bitsAllocated(numberOf(data, DCM_BitsAllocated)),
          bitsStored(numberOf(data, DCM_BitsStored, bitsAllocated)),
          highBit(numberOf(data, DCM_HighBit, bitsStored - 1)),
          isSigned(numberOf(data, DCM_PixelRepresentation) == 1),
          isPlanar(numberOf(data, DCM_PlanarConfiguration) == 1) {
        OFString text;
        data.findAndGetOFString(DCM_PhotometricInterpretation, text);
        photometric.assign(text.data(), text.size());
    }

    std::int64_t samples() const { return rows * columns * channels; }
    std::int64_t sampleBytes() const { return bitsAllocated / 8; }
    /// Two neighbouring pixels share their chroma, and are stored as Y Y Cb Cr.
    bool isSubsampled() const { return photometric == "YBR_FULL_422"; }
    std::int64_t frameBytes() const {
        return (isSubsampled() ? samples() / 3 * 2 : samples()) * sampleBytes();
    }

    std::int64_t positionOf(std::int64_t pixel, std::int64_t channel) const {
        if (isSubsampled()) {
            return pixel / 2 * 4 + (channel == 0 ? pixel % 2 : channel + 1);
        }
        return isPlanar ? channel * rows * columns + pixel : pixel * channels + channel;
    }

    /// The bits around the stored ones may hold anything, such as an overlay.
    std::int64_t valueOf(std::uint64_t cell) const {
        const std::uint64_t top = cell << (63 - highBit);
        return isSigned ? static_cast<std::int64_t>(top) >> (64 - bitsStored)
                        : static_cast<std::int64_t>(top >> (64 - bitsStored));
    }

    std::int64_t rows;
    std::int64_t columns;
    std::int64_t channels;
    int bitsAllocated;
    int bitsStored;
    int highBit;
    bool isSigned;
    bool isPlanar;
    std::string photometric;
};

Palette paletteOf(DcmItem& data) {
    const auto channel = [&data](const DcmTagKey& descriptor, const DcmTagKey& table) {
        std::array<Uint16, 3> fields{};
        const Uint16* entries = nullptr;
        unsigned long length = 0;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            data.findAndGetUint16(descriptor, fields.at(i), i);
        }
        data.findAndGetUint16Array(table, entries, &length);
        const auto [declared, firstIndex, bits] = fields;
        const std::size_t count = declared == 0 ? 1U << 16U : declared;
        const bool isPacked = bits == 8 && length == (count + 1) / 2;
        if (entries == nullptr || (length != count && !isPacked)) {
            throw UserError(
                "its DICOM palette is segmented, signed or incomplete; load it with --palette-indices");
        }
        const bool isNarrow =
            bits == 8 && std::all_of(entries, entries + length, [](Uint16 entry) { return entry < 256; });
        std::vector<std::uint16_t> colors(firstIndex + count);
        for (std::size_t i = 0; i < colors.size(); ++i) {
            const std::size_t at = i - std::min<std::size_t>(i, firstIndex);
            colors[i] = (isPacked ? reinterpret_cast<const Uint8*>(entries)[at] : entries[at]) *
                        (isPacked || isNarrow ? 257 : 1);
        }
        return colors;
    };
    return Palette({channel(DCM_RedPaletteColorLookupTableDescriptor, DCM_RedPaletteColorLookupTableData),
                    channel(DCM_GreenPaletteColorLookupTableDescriptor, DCM_GreenPaletteColorLookupTableData),
                    channel(DCM_BluePaletteColorLookupTableDescriptor, DCM_BluePaletteColorLookupTableData)});
}

void noteWhatIsNotApplied(DcmItem& data, const PixelFormat& format, Page& page) {
    if (format.photometric == "MONOCHROME1") {
        page.notes.emplace_back("it is MONOCHROME1, in which 0 is white, so it looks like a negative");
    }
    const double slope = decimalOf(data, DCM_RescaleSlope, 1) * decimalOf(data, DCM_DoseGridScaling, 1);
    const double intercept = decimalOf(data, DCM_RescaleIntercept, 0);
    if (slope != 1 || intercept != 0) {
        page.notes.push_back(fmt::format(
            "its rescale slope of {} and intercept of {} are not applied; the values are kept as stored",
            slope, intercept));
    }
    if (data.tagExists(DCM_ModalityLUTSequence)) {
        page.notes.emplace_back("its modality LUT is not applied; the values are kept as stored");
    }
}

class DicomReader : public PageReader {
public:
    DicomReader(const std::filesystem::path& path, bool loadsIndices) : loadsIndices_(loadsIndices) {
        setUpDcmtk();
        require(file_.loadFile(path.c_str()));
    }

    std::vector<Page> pages() override {
        Sint32 frames = 0;
        if (data().findAndGetSint32(DCM_NumberOfFrames, frames).bad() || frames == 0) {
            frames = 1;
        }
        const PixelFormat declared(data());
        checkedByteCount({frames, declared.rows, declared.columns, declared.channels},
                         std::max(1, declared.bitsAllocated / 8));
        findPixels();
        format_.emplace(data());
        Page page = describe();
        const std::int64_t found =
            codestreams_.empty() ? std::ssize(pixels_) / format_->frameBytes() : std::ssize(codestreams_);
        if (found < frames) {
            throw damagedImage(fmt::format("it declares {} frames, but holds {}", frames, found));
        }
        if (found > frames && std::ssize(pixels_) != frames * format_->frameBytes() + 1) {
            page.notes.push_back(
                fmt::format("it holds pixels for {} frames, but declares {}", found, frames));
        }
        return repeatPage(page, frames);
    }

    void read(int index, std::span<std::byte> target) override {
        const PixelFormat& format = *format_;
        const std::int64_t size = format.sampleBytes();
        const Bytes decoded = codestreams_.empty() ? Bytes() : decodeJpeg2000(index);
        const std::span frame = codestreams_.empty()
                                    ? pixels_.subspan(index * format.frameBytes(), format.frameBytes())
                                    : decoded.span();
        for (std::int64_t i = 0; i < format.samples(); ++i) {
            const std::int64_t value = format.valueOf(
                loadSample(frame, format.positionOf(i / format.channels, i % format.channels), size));
            if (palette_) {
                palette_->storeColor(target, 3 * i, value);
            } else {
                storeSample(target, i, size, value);
            }
        }
        if (format.photometric.starts_with("YBR_FULL")) {
            convertYCbCr(target);
        }
    }

private:
    DcmDataset& data() { return *file_.getDataset(); }

    void findPixels() {
        const DcmXfer syntax(data().getOriginalXfer());
        const Float32* floats = nullptr;
        const Float64* doubles = nullptr;
        const Uint8* bytes = nullptr;
        unsigned long count = 0;
        if (data().findAndGetFloat32Array(DCM_FloatPixelData, floats, &count).good()) {
            pixels_ = std::as_bytes(std::span(floats, count));
            floatType_ = StoredType::F32;
        } else if (data().findAndGetFloat64Array(DCM_DoubleFloatPixelData, doubles, &count).good()) {
            pixels_ = std::as_bytes(std::span(doubles, count));
            floatType_ = StoredType::F64;
        } else if (!data().tagExists(DCM_PixelData)) {
            throw UserError("this DICOM file holds no image, or is truncated before it");
        } else if (syntax.getXfer() == EXS_JPEG2000 || syntax.getXfer() == EXS_JPEG2000LosslessOnly) {
            collectCodestreams();
        } else if (syntax.getByteOrder() == EBO_BigEndian && numberOf(data(), DCM_BitsAllocated) > 16) {
            throw unreadable("big-endian samples of 32 bits");
        } else if (const OFCondition result = data().chooseRepresentation(EXS_LittleEndianExplicit, nullptr);
                   result.bad()) {
            throw unreadable(fmt::format("these pixels in \"{}\" ({})", syntax.getXferName(), result.text()));
        } else {
            require(data().findAndGetUint8Array(DCM_PixelData, bytes, &count));
            pixels_ = std::as_bytes(std::span(bytes, count));
        }
    }

    /// DCMTK has no decoder of JPEG 2000. A frame may be split over several fragments, after a table of
    /// offsets.
    void collectCodestreams() {
        DcmElement* element = nullptr;
        DcmPixelSequence* fragments = nullptr;
        require(data().findAndGetElement(DCM_PixelData, element));
        auto* pixelData = dynamic_cast<DcmPixelData*>(element);
        require(pixelData
                    ? pixelData->getEncapsulatedRepresentation(data().getOriginalXfer(), nullptr, fragments)
                    : EC_InvalidVR);
        for (unsigned long i = 1; i < fragments->card(); ++i) {
            DcmPixelItem* fragment = nullptr;
            Uint8* first = nullptr;
            require(fragments->getItem(fragment, i));
            require(fragment->getUint8Array(first));
            const std::span bytes(first, fragment->getLength());
            if (codestreams_.empty() || startsJpeg2000(bytes)) {
                codestreams_.emplace_back();
            }
            codestreams_.back().insert(codestreams_.back().end(), bytes.begin(), bytes.end());
        }
    }

    Page describe() {
        PixelFormat& format = *format_;
        const int bits = format.bitsAllocated;
        if (format.samples() == 0 || format.bitsStored < 1 || format.highBit < format.bitsStored - 1 ||
            format.highBit >= bits) {
            throw damagedImage("its size and its counts of bits do not agree");
        }
        if (floatType_ ? bits != 8 * traitsOf(*floatType_).size : bits != 8 && bits != 16 && bits != 32) {
            throw unreadable(fmt::format("{}-bit samples", bits));
        }
        Page page{.type = floatType_.value_or(integerType(bits, format.isSigned)),
                  .shape = {format.rows, format.columns, format.channels}};
        if (!codestreams_.empty()) {
            // The decoder gives interleaved values from bit 0, and undoes its own colour transforms.
            format.isPlanar = false;
            format.highBit = format.bitsStored - 1;
            if (format.photometric == "YBR_RCT" || format.photometric == "YBR_ICT") {
                format.photometric = "RGB";
            }
        }
        noteDepth(page, format.bitsStored);
        describeColors(page);
        noteWhatIsNotApplied(data(), format, page);
        return page;
    }

    void describeColors(Page& page) {
        const PixelFormat& format = *format_;
        const std::string& name = format.photometric;
        const bool hasWholePairs = format.columns % 2 == 0 && codestreams_.empty();
        if (name == "PALETTE COLOR" && format.channels == 1) {
            page.notes.push_back(paletteNote(loadsIndices_));
            if (!loadsIndices_) {
                page.type = palette_.emplace(paletteOf(data())).type();
                page.shape[2] = 3;
            }
        } else if ((name == "YBR_FULL" || (format.isSubsampled() && hasWholePairs)) && format.channels == 3 &&
                   page.type == StoredType::U8) {
            page.notes.emplace_back("YCbCr is converted to RGB");
        } else if (!name.starts_with("MONOCHROME") && name != "RGB" && !name.empty()) {
            throw unreadable(fmt::format("{}-bit colours in {}", format.bitsStored, name));
        }
        const Uint8* profile = nullptr;
        unsigned long count = 0;
        data().findAndGetUint8Array(DCM_ICCProfile, profile, &count);
        page.profile = fittingProfile(std::as_bytes(std::span(profile, count)), page.shape[2]);
    }

    Bytes decodeJpeg2000(int index) {
        const std::unique_ptr<PageReader> reader = openJpeg2000(std::move(codestreams_[index]), false);
        const Page page = reader->pages().front();
        if (page.shape != Shape{format_->rows, format_->columns, format_->channels} ||
            traitsOf(page.type).size != format_->sampleBytes()) {
            throw unreadable("JPEG 2000 frames that disagree with its header");
        }
        Bytes frame(byteCountOf(page));
        reader->read(0, frame.span());
        return frame;
    }

    bool loadsIndices_;
    DcmFileFormat file_;
    std::optional<PixelFormat> format_;
    std::optional<StoredType> floatType_;
    std::optional<Palette> palette_;
    /// A file has either plain pixels or a codestream for each frame.
    std::span<const std::byte> pixels_;
    std::vector<std::vector<std::uint8_t>> codestreams_;
};

}  // namespace

void setUpDcmtk() {
    static std::once_flag once;
    std::call_once(once, [] {
        OFLog::configure(OFLogger::OFF_LOG_LEVEL);
        DcmRLEDecoderRegistration::registerCodecs();
        DJDecoderRegistration::registerCodecs();
        DJLSDecoderRegistration::registerCodecs();
    });
}

std::unique_ptr<PageReader> openDicom(const std::filesystem::path& path, bool loadsIndices) {
    return std::make_unique<DicomReader>(path, loadsIndices);
}

}  // namespace tl
