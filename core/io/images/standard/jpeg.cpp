#include <cstdio>

#include <jpeglib.h>
// This header needs the one above.
#include <jerror.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/codec/exif.h"
#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

std::string messageOf(j_common_ptr codec) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    codec->err->format_message(codec, message.data());
    return message.data();
}

[[noreturn]] void failToRead(j_common_ptr codec) {
    const int code = codec->err->msg_code;
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED) {
        throw UserError("12-bit, lossless and hierarchical JPEG cannot be read; convert it to PNG or TIFF");
    }
    throw damagedImage(messageOf(codec));
}

bool isHarmless(const jpeg_error_mgr& warning) {
    if (warning.msg_code == JWRN_EXTRANEOUS_DATA) {
        // Some cameras pad their segments. Before a restart marker or the end, stray bytes do mean damage.
        const int marker = warning.msg_parm.i[1];
        return marker < JPEG_RST0 || marker > JPEG_EOI;
    }
    return warning.msg_code == JWRN_JFIF_MAJOR || warning.msg_code == JWRN_NOT_SEQUENTIAL ||
           warning.msg_code == JWRN_BOGUS_ICC;
}

/// libjpeg only warns of lost data, and fills in gray.
void failOnWarning(j_common_ptr codec, int level) {
    if (level < 0 && !isHarmless(*codec->err)) {
        failToRead(codec);
    }
}

class JpegReader : public PageReader {
public:
    explicit JpegReader(const std::filesystem::path& path) : file_(readWholeFile(path)) {
        decoder_.err = jpeg_std_error(&errors_);
        errors_.error_exit = failToRead;
        errors_.emit_message = failOnWarning;
        jpeg_create_decompress(&decoder_);
    }
    JpegReader(const JpegReader&) = delete;
    JpegReader& operator=(const JpegReader&) = delete;
    ~JpegReader() override { jpeg_destroy_decompress(&decoder_); }

    std::vector<Page> pages() override {
        constexpr unsigned kWholeSegment = 0xFFFF;
        jpeg_mem_src(&decoder_, file_.data(), file_.size());
        jpeg_save_markers(&decoder_, JPEG_APP0 + 1, kWholeSegment);
        jpeg_save_markers(&decoder_, JPEG_APP0 + 2, kWholeSegment);
        jpeg_read_header(&decoder_, TRUE);
        stored_ = {.shape = {decoder_.image_height, decoder_.image_width, decoder_.num_components},
                   .orientation = exifOrientation(findSegment("Exif")),
                   .profile = readProfile()};
        if (!findSegment("MPF").empty()) {
            stored_.notes.emplace_back("it is a multi-picture JPEG, of which the first picture is loaded");
        }
        Page page = stored_;
        if (isCmyk()) {
            describeCmykAsRgb(page);
        }
        return {page};
    }

    void read(int /*index*/, std::span<std::byte> target) override {
        if (!isCmyk()) {
            decode(target);
            return;
        }
        Bytes inks(byteCountOf(stored_));
        decode(inks.span());
        invertInks(stored_, inks.span());
        convertCmyk(stored_, inks.span(), target);
    }

private:
    bool isCmyk() const { return decoder_.out_color_space == JCS_CMYK; }

    std::string_view findSegment(std::string_view name) const {
        for (const jpeg_marker_struct* marker = decoder_.marker_list; marker; marker = marker->next) {
            if (const std::string_view data = asText({marker->data, marker->data_length});
                data.starts_with(name)) {
                return data;
            }
        }
        return {};
    }

    ColorProfile readProfile() {
        JOCTET* bytes = nullptr;
        unsigned count = 0;
        jpeg_read_icc_profile(&decoder_, &bytes, &count);
        const Owned<void> release(bytes, std::free);
        return fittingProfile(std::as_bytes(std::span(bytes, count)), decoder_.num_components);
    }

    void decode(std::span<std::byte> target) {
        jpeg_start_decompress(&decoder_);
        const std::size_t rowBytes = target.size() / decoder_.output_height;
        while (decoder_.output_scanline < decoder_.output_height) {
            auto* row = reinterpret_cast<JSAMPLE*>(&target[decoder_.output_scanline * rowBytes]);
            jpeg_read_scanlines(&decoder_, &row, 1);
        }
    }

    std::vector<std::uint8_t> file_;
    jpeg_error_mgr errors_{};
    jpeg_decompress_struct decoder_{};
    Page stored_;
};

/// Lets libjpeg write into a vector, which grows as it fills.
struct VectorDestination : jpeg_destination_mgr {
    VectorDestination()
        : jpeg_destination_mgr{nullptr, 0, [](j_compress_ptr encoder) { grow(encoder); }, grow,
                               [](j_compress_ptr) {}} {}

    static boolean grow(j_compress_ptr encoder) {
        constexpr std::size_t kStep = 1 << 16;
        auto& self = *static_cast<VectorDestination*>(encoder->dest);
        self.bytes.resize(self.bytes.size() + kStep);
        self.next_output_byte = &self.bytes[self.bytes.size() - kStep];
        self.free_in_buffer = kStep;
        return TRUE;
    }

    std::vector<unsigned char> bytes;
};

}  // namespace

std::unique_ptr<PageReader> openJpeg(const std::filesystem::path& path) {
    return std::make_unique<JpegReader>(path);
}

std::vector<unsigned char> encodeJpeg(const Tensor& image, const SaveOptions& options) {
    const Dims& size = image.desc().size;
    jpeg_error_mgr errors{};
    jpeg_compress_struct encoder{.err = jpeg_std_error(&errors)};
    errors.error_exit = [](j_common_ptr codec) {
        throw UserError("cannot be encoded as JPEG: " + messageOf(codec));
    };
    jpeg_create_compress(&encoder);
    const Owned<jpeg_compress_struct> release(&encoder, jpeg_destroy_compress);
    VectorDestination file;
    encoder.dest = &file;
    encoder.image_width = size.w;
    encoder.image_height = size.h;
    encoder.input_components = static_cast<int>(size.c);
    encoder.in_color_space = size.c == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, options.quality.value_or(95), TRUE);
    jpeg_start_compress(&encoder, TRUE);
    if (const ColorProfile profile = fittingProfile(image.desc().profile.bytes(), size.c);
        !profile.isEmpty()) {
        jpeg_write_icc_profile(&encoder, reinterpret_cast<const JOCTET*>(profile.bytes().data()),
                               profile.bytes().size());
    }
    for (std::int64_t h = 0; h < size.h; ++h) {
        auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(&image.bytes()[h * size.w * size.c]));
        jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    file.bytes.resize(file.bytes.size() - file.free_in_buffer);
    return std::move(file.bytes);
}

}  // namespace tl
