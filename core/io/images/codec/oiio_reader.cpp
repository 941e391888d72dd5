#include <algorithm>
#include <sstream>

#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/images/codec/codecs.h"
#include "core/io/images/codec/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

template <class T>
std::span<T> viewAs(std::span<std::byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// As in an EXR with an object ID. OpenImageIO would scale the integers to 0..1.
bool mixesIntegersWithFloats(const ImageSpec& spec) {
    return spec.format.is_floating_point() &&
           !std::ranges::all_of(spec.channelformats, &TypeDesc::is_floating_point);
}

TypeDesc typeToRead(const ImageSpec& spec) {
    return mixesIntegersWithFloats(spec) ? TypeDesc::DOUBLE : spec.format;
}

StoredType storedTypeOf(const TypeDesc& type) {
    const auto* found = std::ranges::find(kOiioTypes, type.basetype, &OiioType::theirs);
    if (found == kOiioTypes.end()) {
        throw UserError(fmt::format("its samples of type '{}' cannot be read", type.c_str()));
    }
    return found->ours;
}

std::vector<std::byte> profileOf(const ImageSpec& spec) {
    const OIIO::ParamValue* attribute = spec.find_attribute("ICCProfile");
    if (attribute == nullptr) {
        return {};
    }
    const std::span profile(static_cast<const std::byte*>(attribute->data()), attribute->datasize());
    return fittingProfile(profile, spec.nchannels);
}

Page describe(const ImageSpec& spec, int index) {
    if (spec.deep) {
        throw UserError("it is a deep image; flatten it first");
    }
    if (spec.depth > 1) {
        throw volumeError();
    }
    Page page{
        .name = std::to_string(index),
        .type = storedTypeOf(typeToRead(spec)),
        .shape = {spec.height, spec.width, spec.nchannels},
        .alpha = spec.alpha_channel == spec.nchannels - 1 || spec.channel_name(spec.nchannels - 1) == "A"
                     ? Alpha::Straight
                     : Alpha::Unstated,
        .orientation = spec.get_int_attribute("Orientation", 1),
        .iccProfile = profileOf(spec)};
    const std::string colorSpace =
        spec.get_string_attribute("jpeg:ColorSpace", spec.get_string_attribute("tiff:ColorSpace"));
    if (colorSpace == "CMYK" || colorSpace == "YCbCrK") {
        page.notes.emplace_back("CMYK is converted to RGB, without its colour profile");
    }
    return page;
}

void addExrDetails(const ImageSpec& spec, Page& page) {
    page.name = spec.get_string_attribute("name", page.name);
    const std::string channels = fmt::format("{}", fmt::join(spec.channelnames, ", "));
    if (channels != "R, G, B" && channels != "R, G, B, A" && channels != "Y") {
        page.notes.push_back("the channels are " + channels);
    }
    if (spec.roi() != spec.roi_full()) {
        page.notes.push_back(
            fmt::format("its data window is loaded, which starts at x {}, y {} of a {}×{} picture",
                        spec.x - spec.full_x, spec.y - spec.full_y, spec.full_height, spec.full_width));
    }
}

/// OpenImageIO stretches depths such as 12 bits to fill their type, by repeating the bits.
void restoreDepth(std::span<std::uint16_t> samples, int bits) {
    const int shift = 16 - bits;
    if (bits > 8 && shift > 0) {
        std::ranges::transform(samples, samples.begin(),
                               [shift](std::uint16_t sample) { return sample >> shift; });
    }
}

/// Some cameras pad the segments of a JPEG. Before a restart marker, d0 to d7, stray bytes do mean damage.
bool isAboutHarmlessPadding(std::string_view message) {
    constexpr std::string_view kPhrase = "extraneous bytes before marker 0x";
    const std::size_t at = message.find(kPhrase);
    if (at == std::string_view::npos) {
        return false;
    }
    const std::string_view marker = message.substr(at + kPhrase.size(), 2);
    return marker < "d0" || marker >= "da";
}

class OiioReader : public PageReader {
public:
    OiioReader(const std::filesystem::path& path, const std::string& format)
        : input_(OIIO::ImageInput::create(format)) {
        if (!input_) {
            OIIO::geterror();
            throw UserError("its format is unknown; if it has no header, describe it with --raw");
        }
        ImageSpec config;
        config.attribute("oiio:UnassociatedAlpha", 1);
        ImageSpec first;
        require(input_->open(path, first, config));
    }

    std::vector<Page> pages() override {
        std::vector<Page> pages;
        for (int index = 0; input_->seek_subimage(index, 0); ++index) {
            Page& page = pages.emplace_back(describe(input_->spec(), index));
            if (is("openexr")) {
                addExrDetails(input_->spec(), page);
            } else if (is("heif")) {
                page.notes.emplace_back("HEIF and AVIF are decoded to 8 bits");
            }
        }
        // Some readers call it an error to look past the last page. In a GIF, it means a lost frame.
        if (!is("gif") && !pages.empty()) {
            input_->geterror();
        }
        require(!pages.empty());
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        const ImageSpec spec = input_->spec(index, 0);
        require(input_->read_image(index, 0, 0, spec.nchannels, typeToRead(spec), target.data()));
        if (mixesIntegersWithFloats(spec)) {
            rereadIntegerChannels(index, spec, viewAs<double>(target));
        } else if (spec.format == TypeDesc::UINT16) {
            restoreDepth(viewAs<std::uint16_t>(target), spec.get_int_attribute("oiio:BitsPerSample", 16));
        }
    }

private:
    bool is(std::string_view format) const { return input_->format_name() == format; }

    /// A decoder that meets a premature end may fill in gray, record an error and still report success.
    void require(bool succeeded) const {
        std::istringstream messages(input_->geterror());
        for (std::string message; std::getline(messages, message);) {
            if (!isAboutHarmlessPadding(message)) {
                throw damagedImage(message);
            }
        }
        if (!succeeded) {
            throw damagedImage({});
        }
    }

    void rereadIntegerChannels(int index, const ImageSpec& spec, std::span<double> samples) {
        std::vector<std::uint32_t> plane(spec.image_pixels());
        for (int c = 0; c < spec.nchannels; ++c) {
            if (spec.channelformat(c) == TypeDesc::UINT32) {
                require(input_->read_image(index, 0, c, c + 1, TypeDesc::UINT32, plane.data()));
                for (std::size_t pixel = 0; pixel < plane.size(); ++pixel) {
                    samples[pixel * spec.nchannels + c] = plane[pixel];
                }
            }
        }
    }

    std::unique_ptr<OIIO::ImageInput> input_;
};

}  // namespace

std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, const std::string& format) {
    // The caller checks sizes against the program's own limits before any pixel is read.
    [[maybe_unused]] static const bool hasNoOwnLimits =
        OIIO::attribute("limits:imagesize_MB", 0) && OIIO::attribute("limits:channels", 0);
    return std::make_unique<OiioReader>(path, format);
}

}  // namespace tl
