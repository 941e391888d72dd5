#include <algorithm>

#include <openjpeg.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

constexpr std::string_view kCodestreamStart = "\xFF\x4F\xFF\x51";
constexpr std::string_view kContainerStart("\0\0\0\x0CjP  ", 8);

UserError unreadableJpeg2000(const std::string& kind) {
    return UserError{"JPEG 2000 with " + kind + " cannot be read; convert it with opj_decompress"};
}

struct MemoryStream {
    std::vector<std::uint8_t> bytes;
    std::int64_t position = 0;

    static OPJ_SIZE_T read(void* target, OPJ_SIZE_T count, void* handle) {
        auto& self = *static_cast<MemoryStream*>(handle);
        if (self.position < 0 || self.position >= std::ssize(self.bytes)) {
            return static_cast<OPJ_SIZE_T>(-1);
        }
        count = std::min(count, self.bytes.size() - self.position);
        std::memcpy(target, &self.bytes[self.position], count);
        self.position += static_cast<std::int64_t>(count);
        return count;
    }
    static OPJ_OFF_T skip(OPJ_OFF_T count, void* handle) {
        static_cast<MemoryStream*>(handle)->position += count;
        return count;
    }
    static OPJ_BOOL seek(OPJ_OFF_T position, void* handle) {
        static_cast<MemoryStream*>(handle)->position = position;
        return OPJ_TRUE;
    }
};

class Jpeg2000Reader : public PageReader {
public:
    Jpeg2000Reader(std::vector<std::uint8_t> file, bool loadsIndices)
        : file_{std::move(file)}, loadsIndices_(loadsIndices) {}

    /// A palette changes the channels only as it is applied, so the picture is decoded to describe it.
    std::vector<Page> pages() override {
        const bool hasPalette = decode();
        const std::span components(image_->comps, image_->numcomps);
        const opj_image_comp_t& first = components.front();
        if (std::ranges::any_of(components, [&first](const opj_image_comp_t& other) {
                return other.w != first.w || other.h != first.h || other.prec != first.prec ||
                       other.sgnd != first.sgnd;
            })) {
            throw unreadableJpeg2000("channels that differ in size, depth or sign");
        }
        Page page{.type = integerType(static_cast<int>(first.prec), first.sgnd != 0),
                  .shape = {first.h, first.w, std::ssize(components)},
                  .alpha = alphaOf(components.back()),
                  .profile = fittingProfile(
                      std::as_bytes(std::span(image_->icc_profile_buf, image_->icc_profile_len)),
                      colorsAmong(std::ssize(components)))};
        noteDepth(page, static_cast<int>(first.prec));
        if (hasPalette) {
            page.notes.emplace_back("its palette's colours are loaded, not their indices");
        }
        if (isYCbCr() && page.type == StoredType::U8 && first.prec == 8 && components.size() == 3) {
            page.notes.emplace_back("YCbCr is converted to RGB");
        } else if (image_->color_space >= OPJ_CLRSPC_SYCC) {
            throw unreadableJpeg2000("CMYK, or YCbCr of other than three 8-bit channels,");
        }
        return {page};
    }

    void read(int /*index*/, std::span<std::byte> target) override {
        const std::size_t pixels = std::size_t{image_->comps[0].w} * image_->comps[0].h;
        const std::size_t size = target.size() / pixels / image_->numcomps;
        for (std::size_t c = 0; c < image_->numcomps; ++c) {
            require(image_->comps[c].data != nullptr);
            for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
                storeSample(target, pixel * image_->numcomps + c, size, image_->comps[c].data[pixel]);
            }
        }
        if (isYCbCr()) {
            convertYCbCr(target);
        }
    }

private:
    static Alpha alphaOf(const opj_image_comp_t& component) {
        switch (component.alpha) {
        case 1: return Alpha::Straight;
        case 2: return Alpha::Premultiplied;
        default: return Alpha::Unstated;
        }
    }

    bool isYCbCr() const { return image_->color_space == OPJ_CLRSPC_SYCC; }

    void require(bool succeeded) const {
        if (!succeeded) {
            throw damagedImage(firstError_.substr(0, firstError_.find('\n')));
        }
    }

    static void keepError(const char* message, void* self) {
        if (std::string& first = static_cast<Jpeg2000Reader*>(self)->firstError_; first.empty()) {
            first = message;
        }
    }

    /// Returns whether a palette was applied.
    bool decode() {
        const Owned<opj_stream_t> stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
        opj_stream_set_user_data(stream.get(), &file_, nullptr);
        opj_stream_set_user_data_length(stream.get(), file_.bytes.size());
        opj_stream_set_read_function(stream.get(), MemoryStream::read);
        opj_stream_set_skip_function(stream.get(), MemoryStream::skip);
        opj_stream_set_seek_function(stream.get(), MemoryStream::seek);

        const bool isBare = asText(file_.bytes).starts_with(kCodestreamStart);
        const Owned<opj_codec_t> codec(opj_create_decompress(isBare ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
                                       opj_destroy_codec);
        opj_set_error_handler(codec.get(), keepError, this);
        opj_dparameters_t parameters;
        opj_set_default_decoder_parameters(&parameters);
        require(opj_setup_decoder(codec.get(), &parameters) != 0);
        opj_codec_set_threads(codec.get(), opj_get_num_cpus());

        opj_image_t* image = nullptr;
        const bool hasHeader = opj_read_header(stream.get(), codec.get(), &image) != 0;
        image_.reset(image);
        require(hasHeader && image->numcomps > 0);
        const OPJ_UINT32 storedChannels = image->numcomps;
        checkedByteCount({image->y1 - image->y0, image->x1 - image->x0, storedChannels}, sizeof(OPJ_INT32));
        require(opj_decode(codec.get(), stream.get(), image) != 0 &&
                opj_end_decompress(codec.get(), stream.get()) != 0);
        if (image->numcomps != storedChannels && loadsIndices_) {
            throw UserError(
                "the palette indices of a JPEG 2000 file cannot be loaded; convert it to a palette PNG");
        }
        return image->numcomps != storedChannels;
    }

    MemoryStream file_;
    bool loadsIndices_;
    std::string firstError_;
    Owned<opj_image_t> image_{nullptr, opj_image_destroy};
};

}  // namespace

bool startsJpeg2000(std::span<const std::uint8_t> bytes) {
    return asText(bytes).starts_with(kCodestreamStart) || asText(bytes).starts_with(kContainerStart);
}

std::unique_ptr<PageReader> openJpeg2000(std::vector<std::uint8_t> file, bool loadsIndices) {
    return std::make_unique<Jpeg2000Reader>(std::move(file), loadsIndices);
}

}  // namespace tl
