#pragma once

#include <filesystem>

#include "core/io/common/save_options.h"
#include "core/io/common/stored_type.h"
#include "core/tensor/tensor.h"

// The boundary between the program and its image module. Both are built together, so it is plain C++.
// Any thread may call the codec; a reader belongs to one. They throw UserError with the cause.
namespace tl {

/// One picture in a file, as it is stored.
struct Page {
    std::string name;
    StoredType type = StoredType::U8;
    /// Height, width and channels.
    Shape shape;
    Alpha alpha = Alpha::Unstated;
    /// As in EXIF: 1 is upright, and 5 to 8 swap the sides.
    int orientation = 1;
    std::vector<std::byte> iccProfile;
    std::vector<std::string> notes;
};

class PageReader {
public:
    virtual ~PageReader() = default;

    /// At least one.
    virtual std::vector<Page> pages() = 0;
    /// Call it with rising indices. `target` has exactly the page's size.
    virtual void read(int index, std::span<std::byte> target) = 0;
};

/// Image formats take the last of two or four channels for alpha.
inline bool isWrittenWithAlpha(const TensorDesc& desc) {
    return desc.hasAlpha() || desc.size.c == 2 || desc.size.c == 4;
}

/// `format` is a usual extension, such as "png".
class ImageCodec {
public:
    virtual ~ImageCodec() = default;

    virtual std::unique_ptr<PageReader> open(const std::filesystem::path& path,
                                             const std::string& format) const = 0;
    /// Takes an nhwc tensor that the format can hold, and gives the file's bytes.
    virtual std::vector<unsigned char> encode(const Tensor& images, const std::string& format,
                                              const SaveOptions& options) const = 0;
};

/// The module's one entry point.
extern "C" const ImageCodec* tensorloupeImageCodec();

}  // namespace tl
