#include <algorithm>

#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/images/codec/codecs.h"
#include "core/io/images/codec/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

/// OpenEXR sorts channels by name, so the numbers are padded. Readers put R, G, B, Y and A first.
std::vector<std::string> channelNames(std::int64_t channels) {
    switch (channels) {
    case 1: return {"Y"};
    case 2: return {"Y", "A"};
    case 3: return {"R", "G", "B"};
    case 4: return {"R", "G", "B", "A"};
    default: break;
    }
    std::vector<std::string> names(channels);
    for (std::size_t c = 0; c < names.size(); ++c) {
        names[c] = fmt::format("channel{:04}", c);
    }
    return names;
}

ImageSpec specOf(const TensorDesc& desc, const std::string& format, const SaveOptions& options) {
    const TypeDesc type = std::ranges::find(kOiioTypes, storedTypeOf(desc.dtype), &OiioType::ours)->theirs;
    ImageSpec spec(static_cast<int>(desc.size.w), static_cast<int>(desc.size.h),
                   static_cast<int>(desc.size.c), type);
    spec.channelnames = channelNames(desc.size.c);
    spec.alpha_channel = isWrittenWithAlpha(desc) ? spec.nchannels - 1 : -1;
    spec.attribute("oiio:UnassociatedAlpha", 1);
    const std::vector<std::byte> profile = fittingProfile(desc.profile.bytes(), desc.size.c);
    if (!profile.empty() && (format == "jpg" || format == "png")) {
        spec.attribute("ICCProfile", TypeDesc(TypeDesc::UINT8, static_cast<int>(profile.size())),
                       profile.data());
    }
    if (format == "jpg") {
        spec.attribute("compression", fmt::format("jpeg:{}", options.quality.value_or(95)));
    } else if (format == "exr") {
        // It would get the time of day, and equal tensors would give unequal files.
        spec.attribute("DateTime", "1970:01:01 00:00:00");
    } else if (format == "png") {
        // The defaults take four times as long, for a photograph that is 5% smaller.
        constexpr int kFilterUp = 0x20;
        spec.attribute("png:compressionLevel", 2);
        spec.attribute("png:filter", kFilterUp);
    }
    return spec;
}

}  // namespace

std::vector<unsigned char> encodeWithOiio(const Tensor& image, const std::string& format,
                                          const SaveOptions& options) {
    const ImageSpec spec = specOf(image.desc(), format, options);
    std::vector<unsigned char> file;
    OIIO::Filesystem::IOVecOutput memory(file);
    const std::unique_ptr<OIIO::ImageOutput> output = OIIO::ImageOutput::create(format);
    if (!output || !output->set_ioproxy(&memory) || !output->open("image." + format, spec) ||
        !output->write_image(spec.format, image.bytes().data()) || !output->close()) {
        throw UserError("cannot be encoded: " + (output ? output->geterror() : OIIO::geterror()));
    }
    return file;
}

}  // namespace tl
