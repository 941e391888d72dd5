#include <cstring>
#include <fstream>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "core/io/images/codec/codecs.h"

namespace tl {
namespace {

/// Gray and colour maps: P2 and P3 are text, P5 and P6 binary.
class PnmReader : public PageReader {
public:
    PnmReader(std::ifstream file, char kind)
        : file_(std::move(file)),
          isText_(kind < '4'),
          channels_(kind == '3' || kind == '6' ? 3 : 1),
          width_(readNumber()),
          height_(readNumber()),
          white_(readNumber()) {
        if (white_ < 1 || !std::in_range<std::uint16_t>(white_)) {
            throw damagedImage(fmt::format("its largest value is given as {}", white_));
        }
        file_.ignore();
    }

    std::vector<Page> pages() override {
        Page page{.name = "0",
                  .type = isWide() ? StoredType::U16 : StoredType::U8,
                  .shape = {height_, width_, channels_}};
        if (white_ != 255 && white_ != 65535) {
            page.notes.push_back(fmt::format("it stores white as {}{}", white_,
                                             isShallow() ? ", which is scaled to 255" : ""));
        }
        return {page};
    }

    void read(int /*index*/, std::span<std::byte> target) override {
        if (isText_) {
            readText(target);
        } else {
            readBinary(target);
        }
        if (isShallow()) {
            for (std::byte& sample : target) {
                const std::int64_t stored = std::min(std::to_integer<std::int64_t>(sample), white_);
                sample = static_cast<std::byte>((stored * 255 + white_ / 2) / white_);
            }
        }
    }

private:
    bool isWide() const { return white_ > 255; }
    bool isShallow() const { return white_ < 128; }

    std::int64_t readNumber() {
        while ((file_ >> std::ws).peek() == '#') {
            file_.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
        }
        std::int64_t number = 0;
        if (!(file_ >> number)) {
            throw damagedImage("a number is missing");
        }
        return number;
    }

    void readText(std::span<std::byte> target) {
        const std::size_t size = isWide() ? 2 : 1;
        for (std::size_t at = 0; at < target.size(); at += size) {
            const std::int64_t sample = readNumber();
            if (sample < 0 || sample > white_) {
                throw damagedImage(fmt::format("the value {} is not from 0 to {}", sample, white_));
            }
            std::memcpy(&target[at], &sample, size);
        }
    }

    void readBinary(std::span<std::byte> target) {
        if (!file_.read(reinterpret_cast<char*>(target.data()), std::ssize(target))) {
            throw damagedImage("it ends early");
        }
        for (std::size_t at = 0; isWide() && at < target.size(); at += 2) {
            std::swap(target[at], target[at + 1]);
        }
    }

    std::ifstream file_;
    bool isText_;
    std::int64_t channels_;
    // In the header's order, since they are read as they are initialised.
    std::int64_t width_;
    std::int64_t height_;
    std::int64_t white_;
};

}  // namespace

std::unique_ptr<PageReader> openPnm(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    file.imbue(std::locale::classic());
    const char kind = static_cast<char>(file.ignore().get());
    if (std::string_view("2356").find(kind) == std::string_view::npos) {
        return openWithOiio(path, "pnm");
    }
    return std::make_unique<PnmReader>(std::move(file), kind);
}

}  // namespace tl
