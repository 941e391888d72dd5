#include <csetjmp>
#include <functional>
#include <mutex>

#include <fmt/core.h>
#include <netpbm/pam.h>

#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

/// libnetpbm ends the process on an error, unless it has a place to jump to. That place is global, so calls
/// take turns. The jump leaves `work`, which must therefore own nothing.
void guarded(const std::function<void()>& work) {
    static std::mutex turn;
    static std::string lastError;
    const std::scoped_lock lock(turn);
    std::jmp_buf landing;
    pm_setusererrormsgfn([](const char* message) { lastError = message; });
    pm_setjmpbuf(&landing);
    if (setjmp(landing) != 0) {  // NOLINT(modernize-avoid-setjmp-longjmp): libnetpbm offers no other way.
        throw damagedImage(lastError);
    }
    work();
}

bool isPlain(const pam& image) {
    return image.format == PBM_FORMAT || image.format == PGM_FORMAT || image.format == PPM_FORMAT;
}

bool isBitmap(const pam& image) {
    return std::string_view(image.tuple_type).starts_with(PAM_PBM_TUPLETYPE);
}

Page describe(const pam& image) {
    Page page{
        .type = image.maxval > 255 ? StoredType::U16 : StoredType::U8,
        .shape = {image.height, image.width, image.depth},
        .alpha = std::string_view(image.tuple_type).ends_with("_ALPHA") ? Alpha::Straight : Alpha::Unstated};
    if (isBitmap(image)) {
        page.notes.emplace_back("black is loaded as 0 and white as 255");
    } else if (image.maxval != 255 && image.maxval != 65535) {
        page.notes.push_back(
            fmt::format("it stores white as {}, and its values are kept as stored", image.maxval));
    }
    return page;
}

class NetpbmReader : public PageReader {
public:
    explicit NetpbmReader(const std::filesystem::path& path)
        : contents_(readWholeFile(path)), fileBytes_(std::ssize(contents_)) {
        // libnetpbm wants white space after the last number of a plain file, and editors often leave it out.
        contents_.push_back('\n');
        file_.reset(fmemopen(contents_.data(), contents_.size(), "rb"));
        if (!file_) {
            throw std::bad_alloc();
        }
    }

    std::vector<Page> pages() override {
        std::vector<Page> pages;
        int isAtEnd = 0;
        while (isAtEnd == 0) {
            if (std::ungetc(std::getc(file_.get()), file_.get()) != 'P' && !pages.empty()) {
                pages.back().notes.push_back(
                    fmt::format("{} bytes after the image are ignored", bytesLeft()));
                break;
            }
            pam header{};
            guarded([&] { pnm_readpaminit(file_.get(), &header, sizeof header); });
            images_.push_back({header, std::ftell(file_.get())});
            pages.push_back(describe(header));
            skipPixels(header, static_cast<std::int64_t>(byteCountOf(pages.back())));
            guarded([&] { pm_nextimage(file_.get(), &isAtEnd); });
        }
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        const pam& header = images_[index].header;
        const std::size_t size = header.bytes_per_sample;
        const std::int64_t scale = isBitmap(header) ? 255 : 1;
        std::fseek(file_.get(), images_[index].offset, SEEK_SET);
        std::size_t at = 0;
        forEachRow(header, [&](std::span<const sample> row) {
            for (const sample value : row) {
                storeSample(target, at++, size, static_cast<std::int64_t>(value) * scale);
            }
        });
    }

private:
    struct Image {
        pam header;
        std::int64_t offset;
    };

    std::int64_t bytesLeft() const { return fileBytes_ - std::ftell(file_.get()); }

    void skipPixels(const pam& header, std::int64_t loadedBytes) {
        const std::int64_t leastBytes =
            header.format == RPBM_FORMAT ? (header.width + std::int64_t{7}) / 8 * header.height : loadedBytes;
        if (leastBytes > bytesLeft()) {
            throw damagedImage();
        }
        if (isPlain(header)) {
            forEachRow(header, [](std::span<const sample>) {});
        } else {
            std::fseek(file_.get(), leastBytes, SEEK_CUR);
        }
    }

    template <class Take>
    static void forEachRow(const pam& header, const Take& take) {
        std::vector<sample> samples(static_cast<std::size_t>(header.width) * header.depth);
        std::vector<tuple> pixels(header.width);
        for (std::size_t x = 0; x < pixels.size(); ++x) {
            pixels[x] = &samples[x * header.depth];
        }
        for (int row = 0; row < header.height; ++row) {
            guarded([&] { pnm_readpamrow(&header, pixels.data()); });
            take(samples);
        }
    }

    std::vector<std::uint8_t> contents_;
    std::int64_t fileBytes_;
    Owned<std::FILE> file_{nullptr, [](std::FILE* file) { std::fclose(file); }};
    std::vector<Image> images_;
};

}  // namespace

std::unique_ptr<PageReader> openNetpbm(const std::filesystem::path& path) {
    return std::make_unique<NetpbmReader>(path);
}

}  // namespace tl
