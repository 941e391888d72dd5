#pragma once

#include <filesystem>

#include "core/io/common/input_options.h"
#include "core/io/common/save_options.h"
#include "core/io/common/stored_type.h"
#include "core/tensor/tensor.h"

// The boundary between the program and its image modules. All are built together, so it is plain C++.
// Any thread may call a codec; a reader belongs to one. They throw UserError with the cause.
namespace tl {

/// The formats are grouped by their module.
enum class ImageFormat : std::uint8_t {
    Png,
    Jpeg,
    Tiff,
    Webp,
    Gif,
    Netpbm,
    Pfm,

    OpenExr,
    Bmp,
    Radiance,
    Targa,
    Dpx,
    Sgi,
    Photoshop,

    Fits,
    Dicom,
    Dng,
    Jpeg2000,
    Heif,
    Avif,
    JpegXl,
};

/// One picture in a file, as it is stored.
struct Page {
    /// Neighbours of one name are picked together, as the planes of a FITS extension are. Where the name is
    /// empty, the page is known by its number.
    std::string name;
    StoredType type = StoredType::U8;
    /// Height, width and channels.
    Shape shape;
    Alpha alpha = Alpha::Unstated;
    /// As in EXIF: 1 is upright, and 5 to 8 swap the sides.
    int orientation = 1;
    ColorProfile profile;
    /// The page is a preview, an overview or a mask, and loads only when it is picked.
    bool isAuxiliary = false;
    std::vector<std::string> notes;
};

class PageReader {
public:
    virtual ~PageReader() = default;

    /// Call it once, first. It gives at least one page.
    virtual std::vector<Page> pages() = 0;
    /// Call it with rising indices. `target` has exactly the page's size.
    virtual void read(int index, std::span<std::byte> target) = 0;
};

/// The two functions of a module. They take only that module's formats.
struct ImageCodec {
    std::unique_ptr<PageReader> (*open)(const std::filesystem::path& path, ImageFormat format,
                                        const InputOptions& options);
    /// Takes an nhwc tensor that the format can hold, and gives the file's bytes.
    std::vector<unsigned char> (*encode)(const Tensor& images, ImageFormat format,
                                         const SaveOptions& options);
};

/// Each module's one entry point.
extern "C" ImageCodec tensorloupeImageCodec();

}  // namespace tl
