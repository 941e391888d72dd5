#include <algorithm>
#include <cmath>

#include <jxl/decode.h>
#include <jxl/thread_parallel_runner.h>

#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

void require(JxlDecoderStatus status, JxlDecoderStatus wanted = JXL_DEC_SUCCESS) {
    if (status != wanted) {
        throw damagedImage(status == JXL_DEC_NEED_MORE_INPUT ? "" : "its JPEG XL data cannot be decoded");
    }
}

UserError unreadableJxl(const std::string& kind) {
    return UserError{"JPEG XL with " + kind + " cannot be read; convert it with djxl"};
}

class JpegXlReader : public PageReader {
public:
    explicit JpegXlReader(const std::filesystem::path& path) : file_(readWholeFile(path)) {}

    std::vector<Page> pages() override {
        start(JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME);
        require(JxlDecoderProcessInput(decoder()), JXL_DEC_COLOR_ENCODING);
        require(JxlDecoderGetBasicInfo(decoder(), &info_));
        const Page page = describe();
        byteCountOf(page);
        std::int64_t frames = 0;
        JxlDecoderStatus status = JxlDecoderProcessInput(decoder());
        for (; status == JXL_DEC_FRAME; status = JxlDecoderProcessInput(decoder())) {
            ++frames;
        }
        require(status);
        type_ = page.type;
        start(JXL_DEC_FULL_IMAGE);
        return repeatPage(page, frames);
    }

    void read(int index, std::span<std::byte> target) override {
        JxlDecoderSkipFrames(decoder(), index - nextFrame_);
        nextFrame_ = index + 1;
        if (isFloat()) {
            decode(type_ == StoredType::F16 ? JXL_TYPE_FLOAT16 : JXL_TYPE_FLOAT, target);
        } else if (info_.bits_per_sample % 8 == 0) {
            decode(type_ == StoredType::U8 ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16, target);
        } else {
            // libjxl would stretch other depths to fill their type.
            const std::size_t size = traitsOf(type_).size;
            const auto white = static_cast<float>((1U << info_.bits_per_sample) - 1);
            std::vector<float> fractions(target.size() / size);
            decode(JXL_TYPE_FLOAT, std::as_writable_bytes(std::span(fractions)));
            for (std::size_t i = 0; i < fractions.size(); ++i) {
                storeSample(target, i, size, std::lround(std::clamp(fractions[i], 0.0F, 1.0F) * white));
            }
        }
    }

private:
    JxlDecoder* decoder() const { return decoder_.get(); }
    bool isFloat() const { return info_.exponent_bits_per_sample > 0; }
    bool hasAlpha() const { return info_.alpha_bits > 0; }
    std::uint32_t channels() const { return info_.num_color_channels + (hasAlpha() ? 1 : 0); }

    void start(int events) {
        JxlDecoderReset(decoder());
        require(JxlDecoderSetParallelRunner(decoder(), JxlThreadParallelRunner, threads_.get()));
        require(JxlDecoderSetKeepOrientation(decoder(), JXL_TRUE));
        require(JxlDecoderSubscribeEvents(decoder(), events));
        require(JxlDecoderSetInput(decoder(), file_.data(), file_.size()));
    }

    Page describe() const {
        const int bits = static_cast<int>(info_.bits_per_sample);
        if (info_.num_extra_channels > (hasAlpha() ? 1U : 0U)) {
            throw unreadableJxl("CMYK, or other extra channels than alpha,");
        }
        if (!isFloat() && bits > 16) {
            throw unreadableJxl("integers of more than 16 bits");
        }
        Page page{.type = integerType(bits, false),
                  .shape = {info_.ysize, info_.xsize, channels()},
                  .orientation = info_.orientation,
                  .profile = profile()};
        if (isFloat()) {
            page.type = bits == 16 && info_.exponent_bits_per_sample == 5 ? StoredType::F16 : StoredType::F32;
        }
        if (hasAlpha()) {
            page.alpha = info_.alpha_premultiplied != 0 ? Alpha::Premultiplied : Alpha::Straight;
        }
        if (hasAlpha() && info_.alpha_bits != info_.bits_per_sample) {
            page.notes.emplace_back("its alpha has another depth than its colours, and is scaled to theirs");
        }
        noteDepth(page, bits);
        JxlColorEncoding encoding;
        if (info_.uses_original_profile == 0 &&
            JxlDecoderGetColorAsEncodedProfile(decoder(), nullptr, JXL_COLOR_PROFILE_TARGET_ORIGINAL,
                                               &encoding) != JXL_DEC_SUCCESS) {
            throw unreadableJxl("lossy compression and an ICC profile");
        }
        return page;
    }

    /// Empty for plain sRGB, for which libjxl would make one up.
    ColorProfile profile() const {
        constexpr JxlColorProfileTarget kTarget = JXL_COLOR_PROFILE_TARGET_DATA;
        JxlColorEncoding encoding;
        if (JxlDecoderGetColorAsEncodedProfile(decoder(), nullptr, kTarget, &encoding) == JXL_DEC_SUCCESS &&
            encoding.transfer_function == JXL_TRANSFER_FUNCTION_SRGB &&
            (encoding.color_space == JXL_COLOR_SPACE_GRAY || encoding.primaries == JXL_PRIMARIES_SRGB)) {
            return {};
        }
        std::size_t size = 0;
        require(JxlDecoderGetICCProfileSize(decoder(), nullptr, kTarget, &size));
        std::vector<std::uint8_t> bytes(size);
        require(JxlDecoderGetColorAsICCProfile(decoder(), nullptr, kTarget, bytes.data(), size));
        return fittingProfile(std::as_bytes(std::span(bytes)), info_.num_color_channels);
    }

    void decode(JxlDataType type, std::span<std::byte> target) const {
        const JxlPixelFormat format{channels(), type, JXL_LITTLE_ENDIAN, 0};
        require(JxlDecoderProcessInput(decoder()), JXL_DEC_NEED_IMAGE_OUT_BUFFER);
        require(JxlDecoderSetImageOutBuffer(decoder(), &format, target.data(), target.size()));
        require(JxlDecoderProcessInput(decoder()), JXL_DEC_FULL_IMAGE);
    }

    std::vector<std::uint8_t> file_;
    Owned<void> threads_{
        JxlThreadParallelRunnerCreate(nullptr, JxlThreadParallelRunnerDefaultNumWorkerThreads()),
        JxlThreadParallelRunnerDestroy};
    Owned<JxlDecoder> decoder_{JxlDecoderCreate(nullptr), JxlDecoderDestroy};
    JxlBasicInfo info_{.orientation = JXL_ORIENT_IDENTITY};
    StoredType type_ = StoredType::U8;
    int nextFrame_ = 0;
};

}  // namespace

std::unique_ptr<PageReader> openJpegXl(const std::filesystem::path& path) {
    return std::make_unique<JpegXlReader>(path);
}

}  // namespace tl
