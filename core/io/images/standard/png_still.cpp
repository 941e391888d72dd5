#include "core/io/images/standard/png_still.h"

#include <fmt/core.h>
#include <png.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

void ignoreWarning(png_struct* /*png*/, const char* /*message*/) {}

/// libpng's state for one stream. Its errors leave the library as exceptions.
struct PngState {
    enum class Direction : std::uint8_t { Reading, Writing };

    explicit PngState(Direction chosen) : direction(chosen) {
        if (direction == Direction::Reading) {
            const auto fail = [](png_struct*, const char* message) { throw damagedImage(message); };
            png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignoreWarning);
        } else {
            const auto fail = [](png_struct*, const char* message) {
                throw UserError(fmt::format("cannot be encoded as PNG: {}", message));
            };
            png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignoreWarning);
        }
        info = png_create_info_struct(png);
        // libpng would otherwise drop some widely used sRGB profiles as incorrect.
        png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    }
    PngState(const PngState&) = delete;
    PngState& operator=(const PngState&) = delete;
    ~PngState() {
        if (direction == Direction::Reading) {
            png_destroy_read_struct(&png, &info, nullptr);
        } else {
            png_destroy_write_struct(&png, &info);
        }
    }

    Direction direction;
    png_struct* png = nullptr;
    png_info* info = nullptr;
};

void takeBytes(png_struct* png, png_byte* target, std::size_t count) {
    auto& rest = *static_cast<std::span<const std::uint8_t>*>(png_get_io_ptr(png));
    if (count > rest.size()) {
        throw damagedImage();
    }
    std::memcpy(target, rest.data(), count);
    rest = rest.subspan(count);
}

void appendBytes(png_struct* png, png_byte* source, std::size_t count) {
    auto& file = *static_cast<std::vector<unsigned char>*>(png_get_io_ptr(png));
    file.insert(file.end(), source, source + count);
}

/// Reads up to the pixels, and sets libpng to give them as the page describes them. `rest` must outlive
/// `state`.
Page readHeader(const PngState& state, std::span<const std::uint8_t>& rest, bool loadsIndices) {
    png_struct* png = state.png;
    png_set_read_fn(png, &rest, takeBytes);
    png_read_info(png, state.info);
    const bool hasPalette = png_get_color_type(png, state.info) == PNG_COLOR_TYPE_PALETTE;
    const int bits = png_get_bit_depth(png, state.info);
    if (hasPalette && loadsIndices) {
        png_set_packing(png);
    } else {
        png_set_expand(png);
    }
    png_set_swap(png);
    png_set_interlace_handling(png);
    png_read_update_info(png, state.info);

    const int channels = png_get_channels(png, state.info);
    Page page{
        .type = integerType(bits, false),
        .shape = {png_get_image_height(png, state.info), png_get_image_width(png, state.info), channels},
        .alpha = channels % 2 == 0 ? Alpha::Straight : Alpha::Unstated};
    if (hasPalette) {
        page.notes.push_back(paletteNote(loadsIndices));
    } else if (bits < 8) {
        page.notes.push_back(fmt::format("{}-bit values are scaled to 0..255", bits));
    }
    char* name = nullptr;
    int compression = 0;
    png_byte* profile = nullptr;
    png_uint_32 profileBytes = 0;
    png_get_iCCP(png, state.info, &name, &compression, &profile, &profileBytes);
    page.profile = fittingProfile(std::as_bytes(std::span(profile, profileBytes)), colorsAmong(channels));
    return page;
}

std::vector<png_byte*> rowsOf(std::span<const std::byte> pixels, std::size_t height) {
    std::vector<png_byte*> rows(height);
    for (std::size_t row = 0; row < height; ++row) {
        rows[row] =
            reinterpret_cast<png_byte*>(const_cast<std::byte*>(&pixels[pixels.size() / height * row]));
    }
    return rows;
}

}  // namespace

Page describePng(std::span<const std::uint8_t> stream, bool loadsIndices) {
    return readHeader(PngState(PngState::Direction::Reading), stream, loadsIndices);
}

void decodePng(std::span<const std::uint8_t> stream, bool loadsIndices, std::span<std::byte> target) {
    const PngState state(PngState::Direction::Reading);
    const Page page = readHeader(state, stream, loadsIndices);
    if (byteCountOf(page) != target.size()) {
        throw damagedImage("its frames differ in their channels");
    }
    png_read_image(state.png, rowsOf(target, page.shape[0]).data());
}

std::vector<unsigned char> encodePng(const Tensor& image) {
    constexpr std::array kColorTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                     PNG_COLOR_TYPE_RGB_ALPHA};
    const TensorDesc& desc = image.desc();
    const PngState state(PngState::Direction::Writing);
    png_struct* png = state.png;
    std::vector<unsigned char> file;
    png_set_write_fn(png, &file, appendBytes, [](png_struct*) {});
    png_set_IHDR(png, state.info, desc.size.w, desc.size.h, 8 * sizeOf(desc.dtype),
                 kColorTypes.at(desc.size.c - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    // The defaults take four times as long, for a photograph that is 5% smaller.
    png_set_compression_level(png, 2);
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_UP);
    if (const ColorProfile profile = fittingProfile(desc.profile.bytes(), colorsAmong(desc.size.c));
        !profile.isEmpty()) {
        // Many profiles have harmless flaws, which libpng takes for errors when it writes.
        png_set_benign_errors(png, 1);
        png_set_iCCP(png, state.info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                     reinterpret_cast<const png_byte*>(profile.bytes().data()), profile.bytes().size());
    }
    png_write_info(png, state.info);
    png_set_swap(png);
    png_write_image(png, rowsOf(image.bytes(), desc.size.h).data());
    png_write_end(png, nullptr);
    return file;
}

}  // namespace tl
