// libpng does not know APNG. Each frame's chunks are therefore made into a still PNG, which libpng decodes.
#include <algorithm>
#include <cmath>

#include <png.h>
#include <zlib.h>

#include "core/io/images/codec/exif.h"
#include "core/io/images/standard/canvas.h"
#include "core/io/images/standard/codecs.h"
#include "core/io/images/standard/png_still.h"

namespace tl {
namespace {

constexpr std::size_t kSignatureBytes = 8;
/// A chunk's length, type and checksum each have this size, and so has a frame's sequence number.
constexpr std::size_t kFieldBytes = 4;

struct Chunk {
    std::string_view type;
    std::string_view data;

    /// A big-endian field. Those of a chunk's own frame, the checksum among them, lie just outside `data`.
    std::uint32_t numberAt(std::size_t offset) const {
        return png_get_uint_32(reinterpret_cast<const png_byte*>(data.data()) + offset);
    }
    std::uint32_t checksum() const {
        const auto add = [](uLong sum, std::string_view part) {
            return crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
        };
        return add(add(0, type), data);
    }
    /// For the chunks that libpng never sees.
    void requireIntact(std::size_t leastBytes) const {
        if (data.size() < leastBytes || checksum() != numberAt(data.size())) {
            throw damagedImage(std::string(type) + ": CRC error");
        }
    }
};

/// Stops at a chunk that is cut short.
std::vector<Chunk> splitChunks(std::string_view file) {
    std::vector<Chunk> chunks;
    file.remove_prefix(std::min(file.size(), kSignatureBytes));
    while (file.size() >= 3 * kFieldBytes && (chunks.empty() || chunks.back().type != "IEND")) {
        const std::size_t length = Chunk{{}, file}.numberAt(0);
        if (length > file.size() - 3 * kFieldBytes) {
            break;
        }
        chunks.push_back({file.substr(kFieldBytes, kFieldBytes), file.substr(2 * kFieldBytes, length)});
        file.remove_prefix(length + 3 * kFieldBytes);
    }
    return chunks;
}

void appendChunk(std::vector<std::uint8_t>& stream, const Chunk& chunk) {
    const auto appendNumber = [&stream](std::uint32_t number) {
        stream.resize(stream.size() + kFieldBytes);
        png_save_uint_32(&stream[stream.size() - kFieldBytes], number);
    };
    appendNumber(chunk.data.size());
    stream.insert(stream.end(), chunk.type.begin(), chunk.type.end());
    stream.insert(stream.end(), chunk.data.begin(), chunk.data.end());
    appendNumber(chunk.checksum());
}

struct Frame {
    FrameArea area;
    bool isBlended = false;
    /// The width and the height, as a header holds them.
    std::string_view size;
    std::vector<std::string_view> data;
};

Frame parseFrameControl(const Chunk& control) {
    constexpr std::size_t kDisposalOffset = 24;
    constexpr std::size_t kBlendOffset = 25;
    control.requireIntact(kBlendOffset + 1);
    const auto disposal = static_cast<Disposal>(control.data[kDisposalOffset]);
    if (disposal > Disposal::RestorePrevious) {
        throw damagedImage("a frame has an unknown disposal");
    }
    return {{control.numberAt(12), control.numberAt(16), control.numberAt(4), control.numberAt(8), disposal},
            control.data[kBlendOffset] != 0,
            control.data.substr(kFieldBytes, 2 * kFieldBytes)};
}

/// The "over" operator, for straight alpha.
template <class Sample>
void blendRow(std::span<const Sample> above, std::span<Sample> below, std::size_t channels) {
    constexpr double kOpaque = std::numeric_limits<Sample>::max();
    for (std::size_t at = 0; at < below.size(); at += channels) {
        const std::size_t last = at + channels - 1;
        const double upper = above[last];
        const double lower = below[last] * (kOpaque - upper) / kOpaque;
        if (upper > 0) {
            for (std::size_t i = at; i < last; ++i) {
                below[i] = std::lround((above[i] * upper + below[i] * lower) / (upper + lower));
            }
            below[last] = std::lround(upper + lower);
        }
    }
}

class PngReader : public PageReader {
public:
    PngReader(const std::filesystem::path& path, bool loadsIndices)
        : file_(readWholeFile(path)),
          loadsIndices_(loadsIndices),
          page_(describePng(file_, loadsIndices)),
          chunks_(splitChunks(asText(file_))) {}

    std::vector<Page> pages() override {
        if (const Chunk* exif = find("eXIf")) {
            page_.orientation = exifOrientation(exif->data);
        }
        const Chunk* animation = find("acTL");
        if (animation == nullptr) {
            return {page_};
        }
        animation->requireIntact(kFieldBytes);
        collectFrames();
        if (frames_.size() != animation->numberAt(0)) {
            throw damagedImage("it does not have the frames that it declares");
        }
        Page frame = page_;
        noteLimitsOfFrames(frame);
        std::vector<Page> pages = repeatPage(frame, std::ssize(frames_));
        if (hasSeparateStill_) {
            pages.push_back(page_);
            pages.back().name = "still";
            pages.back().isAuxiliary = true;
        }
        return pages;
    }

    void read(int index, std::span<std::byte> target) override {
        if (index == std::ssize(frames_)) {
            decodePng(file_, loadsIndices_, target);
            return;
        }
        if (!canvas_) {
            canvas_.emplace(page_, std::byte{0});
        }
        while (canvas_->framesDrawn() <= index) {
            draw(frames_[canvas_->framesDrawn()], canvas_->framesDrawn() == 0);
        }
        std::ranges::copy(canvas_->pixels(), target.begin());
    }

private:
    const Chunk* find(std::string_view type) const {
        const auto found = std::ranges::find(chunks_, type, &Chunk::type);
        return found == chunks_.end() ? nullptr : &*found;
    }

    void collectFrames() {
        for (const Chunk& chunk : chunks_) {
            const bool isData = chunk.type == "IDAT" || chunk.type == "fdAT";
            if (chunk.type == "fcTL") {
                frames_.push_back(parseFrameControl(chunk));
            } else if (isData && frames_.empty()) {
                hasSeparateStill_ = true;
            } else if (isData) {
                const std::size_t sequenceBytes = chunk.type == "fdAT" ? kFieldBytes : 0;
                chunk.requireIntact(sequenceBytes);
                frames_.back().data.push_back(chunk.data.substr(sequenceBytes));
            }
        }
    }

    void noteLimitsOfFrames(Page& page) const {
        if (page.alpha == Alpha::Straight) {
            return;
        }
        // Only a load of indices leaves a file with transparency without alpha.
        if (find("tRNS") != nullptr && frames_.size() > 1 &&
            std::ranges::any_of(std::span(frames_).subspan(1), &Frame::isBlended)) {
            throw UserError("its frames are blended, so their pixels have no palette indices");
        }
        if (std::ranges::any_of(frames_,
                                [](const Frame& frame) { return frame.area.disposal == Disposal::Clear; })) {
            page.notes.emplace_back("it has no alpha, so areas that the animation clears are 0");
        }
    }

    std::vector<std::uint8_t> stillOf(const Frame& frame) const {
        std::vector<std::uint8_t> stream(file_.begin(), file_.begin() + kSignatureBytes);
        appendChunk(stream,
                    {"IHDR", std::string(frame.size).append(find("IHDR")->data.substr(frame.size.size()))});
        for (const Chunk* chunk : {find("PLTE"), find("tRNS")}) {
            if (chunk) {
                appendChunk(stream, *chunk);
            }
        }
        for (const std::string_view data : frame.data) {
            appendChunk(stream, {"IDAT", data});
        }
        return stream;
    }

    void draw(const Frame& frame, bool isFirst) {
        const std::int64_t channels = page_.shape[2];
        Bytes pixels(
            checkedByteCount({frame.area.height, frame.area.width, channels}, traitsOf(page_.type).size));
        decodePng(stillOf(frame), loadsIndices_, pixels.span());
        canvas_->draw(frame.area, [&](std::int64_t row, std::span<std::byte> below) {
            const std::span above = pixels.span().subspan(row * below.size(), below.size());
            if (!frame.isBlended || isFirst || page_.alpha != Alpha::Straight) {
                std::ranges::copy(above, below.begin());
            } else if (page_.type == StoredType::U8) {
                blendRow<std::uint8_t>(viewAs<std::uint8_t>(above), viewAs<std::uint8_t>(below), channels);
            } else {
                blendRow<std::uint16_t>(viewAs<std::uint16_t>(above), viewAs<std::uint16_t>(below), channels);
            }
        });
    }

    std::vector<std::uint8_t> file_;
    bool loadsIndices_;
    Page page_;
    std::vector<Chunk> chunks_;
    std::vector<Frame> frames_;
    /// The picture that programs without APNG show is not one of the frames.
    bool hasSeparateStill_ = false;
    std::optional<Canvas> canvas_;
};

}  // namespace

std::unique_ptr<PageReader> openPng(const std::filesystem::path& path, bool loadsIndices) {
    return std::make_unique<PngReader>(path, loadsIndices);
}

}  // namespace tl
