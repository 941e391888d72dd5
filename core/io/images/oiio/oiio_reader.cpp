#include <algorithm>

#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/images/codec/color_models.h"
#include "core/io/images/oiio/codecs.h"
#include "core/io/images/oiio/header_checks.h"
#include "core/io/images/oiio/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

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

ColorProfile profileOf(const ImageSpec& spec, std::int64_t colors) {
    const OIIO::ParamValue* attribute = spec.find_attribute("ICCProfile");
    if (attribute == nullptr) {
        return {};
    }
    return fittingProfile(
        {static_cast<const std::byte*>(attribute->data()), static_cast<std::size_t>(attribute->datasize())},
        colors);
}

Page describe(const ImageSpec& spec) {
    if (spec.deep) {
        throw UserError("it is a deep image; flatten it first");
    }
    return {.type = storedTypeOf(typeToRead(spec)),
            .shape = {spec.height, spec.width, spec.nchannels},
            .alpha = spec.alpha_channel == spec.nchannels - 1 ? Alpha::Straight : Alpha::Unstated,
            .orientation = spec.get_int_attribute("Orientation", 1),
            .profile = profileOf(spec, colorsAmong(spec.nchannels))};
}

void addExrDetails(const ImageSpec& spec, Page& page) {
    page.name = spec.get_string_attribute("name");
    const std::string& last = spec.channelnames.back();
    if (last == "A" || last.ends_with(".A")) {
        const bool isStraight =
            std::string(spec.get_string_attribute(kExrAlphaAttribute)) == nameOf(Alpha::Straight);
        page.alpha = isStraight ? Alpha::Straight : Alpha::Premultiplied;
    } else {
        page.alpha = spec.nchannels == 3 ? Alpha::Unstated : Alpha::Absent;
    }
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

/// Writers disagree on how the other kinds of DPX are packed, and nothing in a file tells them apart.
void addDpxDetails(const ImageSpec& spec, Page& page) {
    const std::string kind = spec.get_string_attribute("dpx:ImageDescriptor");
    const int bits = spec.get_int_attribute("oiio:BitsPerSample", 8 * traitsOf(page.type).size);
    const std::string packing = spec.get_string_attribute("dpx:Packing");
    const bool isUsual = bits % 8 == 0 ? kind == "RGB" || kind == "RGBA" || kind == "Luma"
                                       : kind == "RGB" && packing == "Filled, method A";
    if (!isUsual) {
        throw UserError(fmt::format("DPX of {}-bit {} ({}) cannot be read; convert it to 16-bit RGB", bits,
                                    kind, packing));
    }
    noteDepth(page, bits);
}

class OiioReader : public PageReader {
public:
    OiioReader(const std::filesystem::path& path, ImageFormat format, bool loadsIndices)
        : format_(format),
          file_(checkHeader(path, format, loadsIndices)),
          memory_(file_.contents),
          input_(OIIO::ImageInput::create(oiioNameOf(format))) {
        require(file_.contents.empty() || input_->set_ioproxy(&memory_));
        ImageSpec config;
        config.attribute("oiio:UnassociatedAlpha", 1);
        // A Photoshop file's CMYK is converted through its profile, which OpenImageIO would ignore.
        config.attribute("psd:RawData", 1);
        ImageSpec first;
        require(input_->open(path, first, config));
    }

    std::vector<Page> pages() override {
        if (format_ == ImageFormat::Photoshop) {
            return {describeComposite(input_->spec())};
        }
        std::vector<Page> pages;
        for (int index = 0; input_->seek_subimage(index, 0); ++index) {
            Page& page = pages.emplace_back(describe(input_->spec()));
            page.notes = file_.notes;
            if (file_.channels) {
                page.shape[2] = *file_.channels;
                page.alpha = Alpha::Unstated;
            }
            if (format_ == ImageFormat::OpenExr) {
                addExrDetails(input_->spec(), page);
            } else if (format_ == ImageFormat::Dpx) {
                addDpxDetails(input_->spec(), page);
            }
        }
        // Some readers call it an error to look past the last page.
        if (!pages.empty()) {
            input_->geterror();
        }
        require(!pages.empty());
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        if (!cmyk_) {
            readSamples(index, target);
            return;
        }
        Bytes inks(byteCountOf(*cmyk_));
        readSamples(index, inks.span());
        invertInks(*cmyk_, inks.span());
        convertCmyk(*cmyk_, inks.span(), target);
    }

private:
    /// A decoder that meets a premature end may fill in gray, record an error and still report success.
    void require(bool succeeded) const {
        if (const std::string messages = input_->geterror(); !succeeded || !messages.empty()) {
            throw damagedImage(messages.substr(0, messages.find('\n')));
        }
    }

    /// A Photoshop file's first picture is the blend of its layers.
    Page describeComposite(const ImageSpec& spec) {
        Page page = describe(spec);
        if (spec.nchannels < file_.storedChannels) {
            page.notes.push_back(fmt::format("{} of its channels are masks or spot colours, and are left out",
                                             file_.storedChannels - spec.nchannels));
        }
        if (file_.isCmyk) {
            if (spec.nchannels != 4) {
                throw UserError("Photoshop files in CMYK with transparency cannot be read; save it as TIFF");
            }
            // OpenImageIO takes any fourth channel for alpha, and would divide the other inks by black.
            const_cast<ImageSpec&>(spec).alpha_channel = -1;
            page.alpha = Alpha::Unstated;
            page.profile = profileOf(spec, 4);
            cmyk_ = page;
            describeCmykAsRgb(page);
        } else if (page.alpha == Alpha::Straight) {
            page.notes.emplace_back("the white that Photoshop blends into translucent pixels is taken out");
        }
        return page;
    }

    void readSamples(int index, std::span<std::byte> target) {
        const ImageSpec spec = input_->spec(index, 0);
        require(input_->read_image(index, 0, 0, file_.channels.value_or(spec.nchannels), typeToRead(spec),
                                   target.data()));
        if (mixesIntegersWithFloats(spec)) {
            rereadIntegerChannels(index, spec, viewAs<double>(target));
        } else if (spec.format == TypeDesc::UINT16) {
            restoreDepth(viewAs<std::uint16_t>(target), spec.get_int_attribute("oiio:BitsPerSample", 16));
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

    ImageFormat format_;
    CheckedFile file_;
    OIIO::Filesystem::IOMemReader memory_;
    std::unique_ptr<OIIO::ImageInput> input_;
    /// Set where the stored samples are inks.
    std::optional<Page> cmyk_;
};

}  // namespace

std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, ImageFormat format,
                                         const InputOptions& options) {
    // The caller checks sizes against the program's own limits before any pixel is read.
    [[maybe_unused]] static const bool hasNoOwnLimits =
        OIIO::attribute("limits:imagesize_MB", 0) && OIIO::attribute("limits:channels", 0);
    return std::make_unique<OiioReader>(path, format, options.paletteIndices);
}

}  // namespace tl
