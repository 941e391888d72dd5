#include <algorithm>

#include <dlfcn.h>
#include <fmt/core.h>

#include "core/io/images/codec/image_codec.h"
#include "core/io/images/image_formats.h"

namespace tl {
namespace {

const ImageCodec& loadCodec() {
    std::error_code ignored;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    void* module = dlopen((program.parent_path() / TL_IMAGE_CODEC).lexically_normal().c_str(), RTLD_LAZY);
    void* entry = module ? dlsym(module, "tensorloupeImageCodec") : nullptr;
    if (entry == nullptr) {
        throw UserError(
            fmt::format("images need the image module, which did not load ({}); npy, npz, safetensors, "
                        "raw and CSV files work without it",
                        dlerror()));
    }
    return *reinterpret_cast<decltype(&tensorloupeImageCodec)>(entry)();
}

const ImageCodec& codec() {
    static const ImageCodec& loaded = loadCodec();
    return loaded;
}

Shape uprightShape(const Page& page) {
    const Shape& shape = page.shape;
    return page.orientation >= 5 ? Shape{shape[1], shape[0], shape[2]} : shape;
}

void turnUpright(const Page& page, const std::byte* stored, std::byte* target) {
    const int orientation = page.orientation;
    const bool reversesColumns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool reversesRows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const std::int64_t height = page.shape[0];
    const std::int64_t width = page.shape[1];
    const std::int64_t pixelBytes = page.shape[2] * traitsOf(page.type).size;

    const std::int64_t corner = (reversesRows ? (height - 1) * width : 0) + (reversesColumns ? width - 1 : 0);
    Shape shape{height, width};
    Shape strides{reversesRows ? -width : width, reversesColumns ? -1 : 1};
    if (orientation >= 5) {
        std::ranges::reverse(shape);
        std::ranges::reverse(strides);
    }
    gather(stored + corner * pixelBytes, shape, strides, pixelBytes, target);
}

void readUpright(PageReader& reader, int index, const Page& page, std::span<std::byte> target) {
    if (page.orientation == 1) {
        reader.read(index, target);
        return;
    }
    Bytes stored(target.size());
    reader.read(index, stored.span());
    turnUpright(page, stored.data(), target.data());
}

bool canStack(const std::vector<Page>& pages) {
    return std::ranges::all_of(pages, [&first = pages.front()](const Page& page) {
        return page.type == first.type && uprightShape(page) == uprightShape(first);
    });
}

StoredArray readImage(const FileRef& file, const std::string& format, const InputOptions& options) {
    const std::unique_ptr<PageReader> reader = codec().open(file.path, format);
    std::vector<Page> pages = reader->pages();
    std::vector<std::string> names;
    for (Page& page : pages) {
        names.push_back(page.name);
        if (options.storedOrientation || page.orientation < 2 || page.orientation > 8) {
            page.orientation = 1;
        } else {
            page.notes.push_back(fmt::format("EXIF orientation {} is applied", page.orientation));
        }
    }
    const bool isWhole = file.entry.empty() && canStack(pages);
    const std::size_t first =
        isWhole ? 0 : pickEntry(names, file.entry, file.entry.empty() ? "unlike pages" : "pages");
    const std::size_t count = isWhole ? pages.size() : 1;

    const Page& page = pages[first];
    Shape shape = uprightShape(page);
    if (count > 1) {
        shape.insert(shape.begin(), static_cast<std::int64_t>(count));
    }
    Bytes bytes(checkedByteCount(shape, traitsOf(page.type).size));
    const std::size_t pageBytes = bytes.size() / count;
    for (std::size_t i = 0; i < count; ++i) {
        readUpright(*reader, static_cast<int>(first + i), pages[first + i],
                    bytes.span().subspan(i * pageBytes, pageBytes));
    }
    return {page.type,  shape,      std::move(bytes), Layout::parse(count > 1 ? "nhwc" : "hwc"),
            page.alpha, page.notes, page.iccProfile};
}

std::vector<FileEntry> listPages(const std::filesystem::path& path, const std::string& format) {
    std::vector<FileEntry> entries;
    for (const Page& page : codec().open(path, format)->pages()) {
        entries.push_back({page.name, uprightShape(page), std::string(traitsOf(page.type).name)});
    }
    return entries.size() > 1 ? entries : std::vector<FileEntry>();
}

/// What a format is known to store as it is. The codec would convert anything else without a word.
struct Capacity {
    std::vector<DType> types;
    /// Empty for any count up to `kMaxChannels`.
    std::vector<std::int64_t> channels;
    std::int64_t maxSide = 0;
    bool hasPages = false;
    Fidelity fidelity = Fidelity::Lossless;

    static constexpr std::int64_t kMaxChannels = 1024;

    std::string obstacle(const TensorDesc& desc) const {
        const Dims& size = desc.size;
        if (std::ranges::count(types, desc.dtype) == 0) {
            return fmt::format("{} values", nameOf(desc.dtype));
        }
        if (channels.empty() ? size.c > kMaxChannels : std::ranges::count(channels, size.c) == 0) {
            return size.c == 1 ? "a single channel" : fmt::format("{} channels", size.c);
        }
        if (std::max(size.h, size.w) > maxSide) {
            return fmt::format("more than {} pixels a side", maxSide);
        }
        return size.n > 1 && !hasPages ? fmt::format("a batch of {} images", size.n) : "";
    }
};

/// With no `codecFormat`, each file's own extension tells the codec what to expect.
Format readable(const std::string& name, const std::vector<std::string>& extensions,
                const std::vector<std::string_view>& signatures, const std::string& codecFormat) {
    const auto formatOf = [codecFormat](const std::filesystem::path& path) {
        return codecFormat.empty() ? extensionOf(path) : codecFormat;
    };
    return {
        .name = name,
        .kind = FormatKind::Image,
        .extensions = extensions,
        .signatures = signatures,
        .read = [formatOf](
                    const FileRef& file,
                    const InputOptions& options) { return readImage(file, formatOf(file.path), options); },
        .list = [formatOf](const std::filesystem::path& path) { return listPages(path, formatOf(path)); }};
}

Format writable(const std::string& name, const std::vector<std::string>& extensions,
                const std::vector<std::string_view>& signatures, const Capacity& capacity) {
    Format format = readable(name, extensions, signatures, extensions.front());
    format.fidelity = capacity.fidelity;
    format.obstacle = [capacity](const TensorDesc& desc) { return capacity.obstacle(desc); };
    format.write = [codecFormat = extensions.front()](const Tensor& tensor, const std::filesystem::path& path,
                                                      const SaveOptions& options) {
        const std::vector<unsigned char> file = encodeImage(tensor, codecFormat, options);
        writeAtomically(path, {std::as_bytes(std::span(file))});
    };
    format.reloadNote = [](const TensorDesc& desc) {
        return !desc.hasAlpha() && isWrittenWithAlpha(desc) ? "the last channel is written as alpha" : "";
    };
    return format;
}

}  // namespace

std::vector<unsigned char> encodeImage(const Tensor& tensor, const std::string& format,
                                       const SaveOptions& options) {
    tensor.desc().requireKnownLayout("an image file");
    return codec().encode(tensor.withLayout(Layout::parse("nhwc")), format, options);
}

std::vector<Format> imageFormats() {
    using enum DType;
    using std::string_view_literals::operator""sv;
    constexpr std::int64_t kMillion = 1'000'000;
    return {
        writable("PNG", {"png"}, {"\x89PNG"}, {{U8, U16}, {1, 2, 3, 4}, kMillion}),
        writable("TIFF", {"tif", "tiff"}, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                 {.types = {kAllDTypes.begin(), kAllDTypes.end()}, .maxSide = kMillion, .hasPages = true}),
        writable("OpenEXR", {"exr"}, {"v/1\x01"}, {.types = {F16, F32}, .maxSide = kMillion}),
        // Few programs read the alpha of a BMP.
        writable("BMP", {"bmp"}, {"BM"}, {{U8}, {1, 3}, 32767}),
        writable("JPEG", {"jpg", "jpeg", "jpe", "jfif"}, {"\xFF\xD8\xFF"},
                 {.types = {U8}, .channels = {1, 3}, .maxSide = 65500, .fidelity = Fidelity::Lossy}),
        writable("WebP", {"webp"}, {"RIFF????WEBP"},
                 {.types = {U8}, .channels = {3, 4}, .maxSide = 16383, .fidelity = Fidelity::LossyOnRequest}),
        readable("PNM", {"pnm", "pbm", "pgm", "ppm", "pfm"}, {"P1", "P2", "P3", "P4", "P5", "P6", "PF", "Pf"},
                 "pnm"),
        readable("Radiance HDR", {"hdr"}, {"#?RADIANCE", "#?RGBE"}, "hdr"),
        readable("GIF", {"gif"}, {"GIF8"}, "gif"),
        otherImageFormat(),
    };
}

Format otherImageFormat() {
    return readable("image",
                    {"avif", "cin", "dcm", "dds", "dpx", "fits", "heic", "heif", "ico", "j2k", "jp2", "psd",
                     "sgi", "tga"},
                    {}, "");
}

}  // namespace tl
