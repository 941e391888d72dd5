#include "core/io/images/codec/exif.h"

#include <libexif/exif-data.h>

#include "core/io/images/codec/support.h"

namespace tl {

int exifOrientation(std::string_view exif) {
    constexpr std::string_view kPrefix("Exif\0\0", 6);
    const std::string block = std::string(exif.starts_with(kPrefix) ? "" : kPrefix).append(exif);
    const Owned<ExifData> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
        exif_data_unref);
    const ExifEntry* entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->components == 0) {
        return 1;
    }
    const ExifByteOrder order = exif_data_get_byte_order(data.get());
    switch (entry->format) {
    case EXIF_FORMAT_SHORT: return exif_get_short(entry->data, order);
    case EXIF_FORMAT_LONG: return exif_get_slong(entry->data, order);
    default: return 1;
    }
}

}  // namespace tl
