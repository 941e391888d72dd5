#include <algorithm>

#include <libheif/heif.h>

#include "core/io/images/extra/codecs.h"

namespace tl {
namespace {

using Handle = Owned<const heif_image_handle>;
using Image = Owned<const heif_image>;

void require(const heif_error& error) {
    if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype) {
        throw UserError(std::string("this kind of HEIF cannot be read (") + error.message +
                        "); convert it to PNG or TIFF");
    }
    if (error.code != heif_error_Ok) {
        throw damagedImage(error.message);
    }
}

ColorProfile profileOf(const heif_image_handle* handle, std::int64_t colors) {
    std::vector<std::byte> profile(heif_image_handle_get_raw_color_profile_size(handle));
    if (!profile.empty()) {
        require(heif_image_handle_get_raw_color_profile(handle, profile.data()));
    }
    return fittingProfile(profile, colors);
}

/// The planes of a decoded picture, in the order of a pixel's samples.
std::vector<heif_channel> channelsOf(const heif_image* image) {
    std::vector channels{heif_channel_Y, heif_channel_R, heif_channel_G, heif_channel_B, heif_channel_Alpha};
    std::erase_if(channels,
                  [image](heif_channel channel) { return heif_image_has_channel(image, channel) == 0; });
    return channels;
}

class HeifReader : public PageReader {
public:
    HeifReader(const std::filesystem::path& path, bool keepsOrientation) : file_(readWholeFile(path)) {
        [[maybe_unused]] static const heif_error startUp = heif_init(nullptr);
        constexpr std::size_t kBrandListBytes = 1024;
        const int headBytes = static_cast<int>(std::min(file_.size(), kBrandListBytes));
        for (const char* brand : {"msf1", "hevc", "hevx", "avis"}) {
            if (heif_has_compatible_brand(file_.data(), headBytes, brand) == 1) {
                throw UserError(
                    "it is an animated HEIF sequence, which cannot be read; extract its frames with ffmpeg");
            }
        }
        require(
            heif_context_read_from_memory_without_copy(context_.get(), file_.data(), file_.size(), nullptr));
        options_->ignore_transformations = keepsOrientation ? 1 : 0;
    }

    /// Only decoding tells gray from colour, so the pictures are decoded to describe them.
    std::vector<Page> pages() override {
        std::vector<heif_item_id> ids(heif_context_get_number_of_top_level_images(context_.get()));
        heif_context_get_list_of_top_level_image_IDs(context_.get(), ids.data(),
                                                     static_cast<int>(ids.size()));
        std::vector<Page> pages;
        for (const heif_item_id id : ids) {
            heif_image_handle* opened = nullptr;
            require(heif_context_get_image_handle(context_.get(), id, &opened));
            const Handle handle(opened, heif_image_handle_release);
            checkedByteCount({heif_image_handle_get_height(opened), heif_image_handle_get_width(opened), 4},
                             2);
            Image image = decode(opened, heif_colorspace_undefined, heif_chroma_undefined);
            if (heif_image_get_chroma_format(image.get()) != heif_chroma_monochrome) {
                image = decode(opened, heif_colorspace_RGB, heif_chroma_444);
            }
            pages.push_back(describe(opened, image.get()));
            images_.push_back(std::move(image));
        }
        if (pages.empty()) {
            throw damagedImage("it has no picture");
        }
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        const heif_image* image = images_[index].get();
        const std::vector<heif_channel> channels = channelsOf(image);
        const std::size_t height = heif_image_get_height(image, channels.front());
        const std::size_t width = heif_image_get_width(image, channels.front());
        const std::size_t size = target.size() / (height * width * channels.size());
        for (std::size_t c = 0; c < channels.size(); ++c) {
            int stride = 0;
            const std::uint8_t* plane = heif_image_get_plane_readonly(image, channels[c], &stride);
            for (std::size_t h = 0; h < height; ++h) {
                const std::span row = std::as_bytes(std::span(plane + h * stride, width * size));
                for (std::size_t w = 0; w < width; ++w) {
                    storeSample(target, (h * width + w) * channels.size() + c, size,
                                static_cast<std::int64_t>(loadSample(row, w, size)));
                }
            }
        }
    }

private:
    Image decode(const heif_image_handle* handle, heif_colorspace space, heif_chroma chroma) const {
        heif_image* image = nullptr;
        require(heif_decode_image(handle, &image, space, chroma, options_.get()));
        return {image, heif_image_release};
    }

    static Page describe(const heif_image_handle* handle, const heif_image* image) {
        const std::vector<heif_channel> channels = channelsOf(image);
        const auto formOf = [image](heif_channel channel) {
            return std::array{heif_image_get_height(image, channel), heif_image_get_width(image, channel),
                              heif_image_get_bits_per_pixel_range(image, channel)};
        };
        if (channels.empty() ||
            std::ranges::count(channels, formOf(channels.front()), formOf) != std::ssize(channels)) {
            throw UserError(
                "HEIF whose channels differ in size or depth cannot be read; convert it to PNG or TIFF");
        }
        const auto [height, width, bits] = formOf(channels.front());
        Page page{.type = integerType(bits, false),
                  .shape = {height, width, std::ssize(channels)},
                  .profile = profileOf(handle, colorsAmong(std::ssize(channels)))};
        if (channels.back() == heif_channel_Alpha) {
            page.alpha = heif_image_handle_is_premultiplied_alpha(handle) != 0 ? Alpha::Premultiplied
                                                                               : Alpha::Straight;
        }
        noteDepth(page, bits);
        return page;
    }

    std::vector<std::uint8_t> file_;
    Owned<heif_context> context_{heif_context_alloc(), heif_context_free};
    Owned<heif_decoding_options> options_{heif_decoding_options_alloc(), heif_decoding_options_free};
    std::vector<Image> images_;
};

}  // namespace

std::unique_ptr<PageReader> openHeif(const std::filesystem::path& path, bool keepsOrientation) {
    return std::make_unique<HeifReader>(path, keepsOrientation);
}

}  // namespace tl
