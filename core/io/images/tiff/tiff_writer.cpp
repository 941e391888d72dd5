#include <algorithm>
#include <cstring>

#include "core/io/images/tiff/tiff.h"
#include "core/io/images/tiff/tiff_errors.h"

namespace tl {
namespace {

/// libtiff seeks and reads back as it links pages.
struct MemoryFile {
    std::vector<unsigned char> bytes;
    std::size_t position = 0;

    static MemoryFile& of(thandle_t handle) { return *static_cast<MemoryFile*>(handle); }

    static tmsize_t read(thandle_t handle, void* target, tmsize_t count) {
        MemoryFile& file = of(handle);
        if (file.position + count > file.bytes.size()) {
            return 0;
        }
        std::memcpy(target, file.bytes.data() + file.position, count);
        file.position += count;
        return count;
    }

    static tmsize_t write(thandle_t handle, void* source, tmsize_t count) {
        MemoryFile& file = of(handle);
        file.bytes.resize(std::max(file.bytes.size(), file.position + count));
        std::memcpy(file.bytes.data() + file.position, source, count);
        file.position += count;
        return count;
    }

    static toff_t seek(thandle_t handle, toff_t offset, int whence) {
        MemoryFile& file = of(handle);
        if (whence != SEEK_CUR) {
            file.position = whence == SEEK_END ? file.bytes.size() : 0;
        }
        return file.position += offset;
    }

    static int close(thandle_t /*handle*/) { return 0; }
    static toff_t size(thandle_t handle) { return of(handle).bytes.size(); }
};

int sampleFormatOf(DType type) {
    if (isFloat(type)) {
        return SAMPLEFORMAT_IEEEFP;
    }
    return isSigned(type) ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

/// Where there is a profile, it says what the first channels are.
bool isWrittenAsRgb(const TensorDesc& desc) {
    const bool hasRgbProfile = !fittingProfile(desc.profile.bytes(), 3).isEmpty();
    return desc.colorChannels() >= 3 && (desc.profile.isEmpty() ? desc.size.c <= 4 : hasRgbProfile);
}

std::uint16_t extraSampleOf(Alpha alpha) {
    switch (alpha) {
    case Alpha::Straight: return EXTRASAMPLE_UNASSALPHA;
    case Alpha::Premultiplied: return EXTRASAMPLE_ASSOCALPHA;
    default: return EXTRASAMPLE_UNSPECIFIED;
    }
}

/// Uncompressed: it is the fastest, and the one form that every reader takes for every type.
void describePage(TIFF* tiff, const TensorDesc& desc, std::span<const std::byte> profile) {
    const auto set = [tiff](ttag_t tag, std::int64_t value) {
        TIFFSetField(tiff, tag, static_cast<std::uint32_t>(value));
    };
    const bool isRgb = isWrittenAsRgb(desc);
    set(TIFFTAG_IMAGELENGTH, desc.size.h);
    set(TIFFTAG_IMAGEWIDTH, desc.size.w);
    set(TIFFTAG_SAMPLESPERPIXEL, desc.size.c);
    set(TIFFTAG_BITSPERSAMPLE, std::int64_t{8} * sizeOf(desc.dtype));
    set(TIFFTAG_SAMPLEFORMAT, sampleFormatOf(desc.dtype));
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, isRgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));

    std::vector<std::uint16_t> extras(desc.size.c - (isRgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
    if (!extras.empty()) {
        extras.back() = extraSampleOf(desc.alpha);
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
    }
    if (!profile.empty()) {
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
    }
}

bool writePage(TIFF* tiff, std::span<const std::byte> pixels) {
    const tmsize_t stripBytes = TIFFStripSize(tiff);
    for (std::uint32_t strip = 0; !pixels.empty(); ++strip) {
        const tmsize_t count = std::min(stripBytes, std::ssize(pixels));
        if (TIFFWriteRawStrip(tiff, strip, const_cast<std::byte*>(pixels.data()), count) <= 0) {
            return false;
        }
        pixels = pixels.subspan(count);
    }
    return TIFFWriteDirectory(tiff) != 0;
}

}  // namespace

std::vector<unsigned char> encodeTiff(const Tensor& images) {
    const TensorDesc& desc = images.desc();
    const ColorProfile fitting = fittingProfile(desc.profile.bytes(), isWrittenAsRgb(desc) ? 3 : 1);
    const std::span<const std::byte> profile = fitting.bytes();
    // Generous for the tags and strip tables: growing inside a callback of C code must not throw.
    const std::size_t pageBytes = desc.byteCount() / desc.size.n;
    const std::size_t mostBytes =
        desc.size.n * (pageBytes + pageBytes / 128 + profile.size() + 16 * desc.size.c + 512);
    MemoryFile file;
    file.bytes.reserve(mostBytes);

    TiffErrors errors;
    const char* mode = mostBytes > std::numeric_limits<std::uint32_t>::max() ? "w8" : "w";
    Tiff tiff(TIFFClientOpenExt("image", mode, &file, MemoryFile::read, MemoryFile::write, MemoryFile::seek,
                                MemoryFile::close, MemoryFile::size, nullptr, nullptr, errors.options()),
              TIFFClose);
    for (std::int64_t n = 0; n < desc.size.n; ++n) {
        if (tiff) {
            describePage(tiff.get(), desc, profile);
        }
        if (!tiff || !writePage(tiff.get(), images.bytes().subspan(n * pageBytes, pageBytes))) {
            throw UserError("cannot be encoded: " + errors.last());
        }
    }
    tiff.reset();
    return std::move(file.bytes);
}

}  // namespace tl
