#include <algorithm>

#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/images/oiio/codecs.h"
#include "core/io/images/oiio/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

/// OpenEXR sorts channels by name, so the numbers are padded. Readers put R, G, B, Y and A first, and the
/// channels of a layer, whose names have a dot, last.
std::vector<std::string> channelNames(const TensorDesc& desc) {
    std::vector<std::string> names;
    if (desc.size.c <= 2) {
        names = {"Y"};
    } else if (desc.size.c <= 4 && desc.colorChannels() >= 3) {
        names = {"R", "G", "B"};
    }
    const bool hasUsualColors = !names.empty();
    while (std::ssize(names) < desc.colorChannels()) {
        names.push_back(fmt::format("channel{:04}", names.size()));
    }
    if (std::ssize(names) < desc.size.c) {
        names.emplace_back(hasUsualColors ? "A" : "opacity.A");
    }
    return names;
}

ImageSpec specOf(const TensorDesc& desc, ImageFormat format) {
    const TypeDesc type = std::ranges::find(kOiioTypes, storedTypeOf(desc.dtype), &OiioType::ours)->theirs;
    ImageSpec spec(static_cast<int>(desc.size.w), static_cast<int>(desc.size.h),
                   static_cast<int>(desc.size.c), type);
    spec.channelnames = channelNames(desc);
    spec.alpha_channel = desc.hasAlpha() ? spec.nchannels - 1 : -1;
    if (format == ImageFormat::OpenExr) {
        // It would get the time of day, and equal tensors would give unequal files.
        spec.attribute("DateTime", "1970:01:01 00:00:00");
        if (desc.alpha == Alpha::Straight) {
            spec.attribute(kExrAlphaAttribute, std::string(nameOf(desc.alpha)));
        }
    }
    return spec;
}

}  // namespace

std::vector<unsigned char> encodeWithOiio(const Tensor& image, ImageFormat format,
                                          const SaveOptions& /*options*/) {
    const ImageSpec spec = specOf(image.desc(), format);
    std::vector<unsigned char> file;
    OIIO::Filesystem::IOVecOutput memory(file);
    const std::unique_ptr<OIIO::ImageOutput> output = OIIO::ImageOutput::create(oiioNameOf(format));
    if (!output || !output->set_ioproxy(&memory) || !output->open("image." + oiioNameOf(format), spec) ||
        !output->write_image(spec.format, image.bytes().data()) || !output->close()) {
        throw UserError("cannot be encoded: " + (output ? output->geterror() : OIIO::geterror()));
    }
    return file;
}

}  // namespace tl
