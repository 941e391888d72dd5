#include "core/io/images/image_formats.h"

#include "core/io/images/image_reading.h"
#include "core/io/images/image_writing.h"

namespace tl {
namespace {

using std::string_view_literals::operator""sv;

Format readable(ImageFormat codec, const std::string& name, const std::vector<std::string>& extensions,
                const std::vector<std::string_view>& signatures) {
    return {.name = name,
            .kind = FormatKind::Image,
            .extensions = extensions,
            .signatures = signatures,
            .read = [codec](const FileRef& file,
                            const InputOptions& options) { return readImage(file, codec, options); },
            .list = [codec](const std::filesystem::path& path) { return listPages(path, codec); }};
}

Format writable(const std::string& name, const std::vector<std::string>& extensions,
                const std::vector<std::string_view>& signatures, const ImageWriter& writer) {
    Format format = readable(writer.format, name, extensions, signatures);
    format.fidelity = writer.fidelity;
    format.obstacle = std::bind_front(&ImageWriter::obstacle, writer);
    format.writeNotes = std::bind_front(&ImageWriter::notes, writer);
    format.write = [writer](const Tensor& tensor, const std::filesystem::path& path,
                            const SaveOptions& options) {
        const std::vector<unsigned char> file = writer.encode(tensor, options);
        writeAtomically(path, {std::as_bytes(std::span(file))});
    };
    return format;
}

ImageWriter pngWriter() {
    return {ImageFormat::Png, {DType::U8, DType::U16}, {1, 2, 3, 4}};
}

Format dicomFormat() {
    static const std::string kAfterPreamble = std::string(128, '?') + "DICM";
    Format format = readable(ImageFormat::Dicom, "DICOM", {"dcm", "dicom"}, {kAfterPreamble});
    format.mayLackSignature = true;
    return format;
}

}  // namespace

std::vector<Format> imageFormats() {
    using enum DType;
    using enum ImageFormat;
    const std::vector<std::string_view> tiffSignatures(kTiffSignatures.begin(), kTiffSignatures.end());
    return {
        writable("PNG", {"png", "apng"}, {"\x89PNG"}, pngWriter()),
        writable("TIFF", {"tif", "tiff"}, tiffSignatures,
                 {.format = Tiff, .types = {kAllDTypes.begin(), kAllDTypes.end()}, .hasPages = true}),
        writable("OpenEXR", {"exr"}, {"v/1\x01"},
                 {.format = OpenExr, .types = {F16, F32}, .hasProfile = false}),
        // Few programs read the alpha of a BMP.
        writable("BMP", {"bmp"}, {"BM"},
                 {.format = Bmp, .types = {U8}, .channels = {1, 3}, .maxSide = 32767, .hasProfile = false}),
        writable("JPEG", {"jpg", "jpeg", "jpe", "jfif"}, {"\xFF\xD8\xFF"},
                 {.format = Jpeg,
                  .types = {U8},
                  .channels = {1, 3},
                  .maxSide = 65500,
                  .fidelity = Fidelity::Lossy}),
        writable("WebP", {"webp"}, {"RIFF????WEBP"},
                 {.format = Webp,
                  .types = {U8},
                  .channels = {3, 4},
                  .maxSide = 16383,
                  .fidelity = Fidelity::LossyOnRequest}),
        readable(Dng, "DNG", {"dng"}, tiffSignatures),
        readable(Gif, "GIF", {"gif"}, {"GIF87a", "GIF89a"}),
        readable(Netpbm, "Netpbm", {"pnm", "pbm", "pgm", "ppm", "pam"},
                 {"P1", "P2", "P3", "P4", "P5", "P6", "P7"}),
        readable(Pfm, "PFM", {"pfm"}, {"PF", "Pf"}),
        readable(Radiance, "Radiance HDR", {"hdr"}, {"#?RADIANCE", "#?RGBE"}),
        readable(Targa, "Targa", {"tga"}, {}),
        readable(Dpx, "DPX", {"dpx"}, {"SDPX", "XPDS"}),
        readable(Sgi, "SGI", {"sgi"}, {"\x01\xDA"}),
        readable(Photoshop, "Photoshop", {"psd", "psb"}, {"8BPS"}),
        readable(Fits, "FITS", {"fits", "fit", "fts", "fz"}, {"SIMPLE  ="}),
        dicomFormat(),
        readable(Jpeg2000, "JPEG 2000", {"jp2", "j2k", "j2c"}, {"\0\0\0\x0CjP  "sv, "\xFF\x4F\xFF\x51"}),
        readable(Avif, "AVIF", {"avif"}, {"????ftypavif", "????ftypavis"}),
        readable(Heif, "HEIF", {"heic", "heif", "hif"}, {"????ftyphe", "????ftypmif1", "????ftypmsf1"}),
        readable(JpegXl, "JPEG XL", {"jxl"}, {"\0\0\0\x0CJXL "sv, "\xFF\x0A"}),
    };
}

std::vector<unsigned char> encodePngFile(const Tensor& picture) {
    return pngWriter().encode(picture, {});
}

}  // namespace tl
