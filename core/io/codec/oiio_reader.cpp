#include <algorithm>

#include <OpenImageIO/imageio.h>
#include <fmt/format.h>

#include "core/io/codec/codecs.h"
#include "core/io/codec/oiio_types.h"

namespace tl {
namespace {

using OIIO::ImageSpec;
using OIIO::TypeDesc;

StoredType storedTypeOf(TypeDesc type) {
    const auto* found = std::ranges::find(kOiioTypes, type.basetype, &OiioType::theirs);
    if (found == kOiioTypes.end()) {
        throw UserError(fmt::format("its samples of type '{}' cannot be read", type.c_str()));
    }
    return found->ours;
}

Page describe(const ImageSpec& spec, int index) {
    Page page{.name = std::to_string(index),
              .type = storedTypeOf(spec.format),
              .shape = {spec.height, spec.width, spec.nchannels},
              .hasAlpha = spec.alpha_channel == spec.nchannels - 1,
              .orientation = spec.get_int_attribute("Orientation", 1)};
    if (const OIIO::ParamValue* profile = spec.find_attribute("ICCProfile")) {
        const std::span bytes(static_cast<const std::byte*>(profile->data()), profile->datasize());
        if (profileFits(bytes, spec.nchannels)) {
            page.iccProfile.assign(bytes.begin(), bytes.end());
        }
    }
    return page;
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
            pages.push_back(describe(input_->spec(), index));
        }
        require(!pages.empty());
        input_->geterror();
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        const ImageSpec spec = input_->spec(index, 0);
        require(input_->read_image(index, 0, 0, spec.nchannels, spec.format, target.data()));
    }

private:
    void require(bool succeeded) const {
        if (!succeeded || input_->has_error()) {
            throw damagedImage(input_->geterror());
        }
    }

    std::unique_ptr<OIIO::ImageInput> input_;
};

}  // namespace

std::unique_ptr<PageReader> openWithOiio(const std::filesystem::path& path, const std::string& format) {
    return std::make_unique<OiioReader>(path, format);
}

}  // namespace tl
