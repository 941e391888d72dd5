#include <algorithm>

#include <OpenImageIO/filesystem.h>
#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/codec/codecs.h"
#include "core/io/codec/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

/// OpenEXR sorts channels by name, so the numbers are padded. Readers put R, G, B, Y and A first.
std::vector<std::string> channelNames(const TensorDesc& desc) {
    switch (desc.size.c) {
    case 1: return {"Y"};
    case 2: return {"Y", "A"};
    case 3: return {"R", "G", "B"};
    case 4: return {"R", "G", "B", "A"};
    default: break;
    }
    std::vector<std::string> names(desc.size.c);
    for (std::size_t c = 0; c < names.size(); ++c) {
        names[c] = fmt::format("channel{:04}", c);
    }
    return names;
}

ImageSpec specOf(const TensorDesc& desc, const std::string& format, const SaveOptions& options) {
    const TypeDesc type = std::ranges::find(kOiioTypes, storedTypeOf(desc.dtype), &OiioType::ours)->theirs;
    ImageSpec spec(static_cast<int>(desc.size.w), static_cast<int>(desc.size.h),
                   static_cast<int>(desc.size.c), type);
    spec.channelnames = channelNames(desc);
    spec.alpha_channel = isWrittenWithAlpha(desc) ? spec.nchannels - 1 : -1;
    spec.attribute("oiio:UnassociatedAlpha", 1);
    if (profileFits(options.iccProfile, desc.size.c)) {
        spec.attribute("ICCProfile", TypeDesc(TypeDesc::UINT8, static_cast<int>(options.iccProfile.size())),
                       options.iccProfile.data());
    }
    if (format == "jpg") {
        spec.attribute("compression", fmt::format("jpeg:{}", options.quality));
    } else if (format == "tif") {
        spec.attribute("tiff:half", 1);
    }
    return spec;
}

}  // namespace

std::vector<unsigned char> encodeWithOiio(const Tensor& images, const std::string& format,
                                          const SaveOptions& options) {
    const TensorDesc& desc = images.desc();
    const ImageSpec spec = specOf(desc, format, options);
    std::vector<unsigned char> file;
    OIIO::Filesystem::IOVecOutput memory(file);
    const std::unique_ptr<OIIO::ImageOutput> output = OIIO::ImageOutput::create(format);
    if (!output) {
        throw UserError("cannot be encoded: " + OIIO::geterror());
    }
    const auto require = [&output](bool succeeded) {
        if (!succeeded) {
            throw UserError("cannot be encoded: " + output->geterror());
        }
    };
    for (std::int64_t n = 0; n < desc.size.n; ++n) {
        require(output->set_ioproxy(&memory));
        require(output->open("image." + format, spec,
                             n == 0 ? OIIO::ImageOutput::Create : OIIO::ImageOutput::AppendSubimage));
        require(output->write_image(spec.format, images.bytes().data() + n * spec.image_bytes()));
    }
    require(output->close());
    return file;
}

}  // namespace tl
