// libnetpbm does not read PFM, and OpenImageIO multiplies the values by the header's scale.
#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/core.h>

#include "core/base/number_text.h"
#include "core/io/images/standard/codecs.h"

namespace tl {
namespace {

class PfmReader : public PageReader {
public:
    explicit PfmReader(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

    std::vector<Page> pages() override {
        const std::string kind = readWord();
        const auto width = numberFrom<std::uint32_t>(readWord());
        height_ = numberFrom<std::uint32_t>(readWord()).value_or(0);
        scale_ = numberFrom<double>(readWord()).value_or(0);
        if ((kind != "PF" && kind != "Pf") || !width || height_ == 0 || !std::isnormal(scale_)) {
            throw damagedImage("its header is not a kind, a width, a height and a scale");
        }
        Page page{.type = StoredType::F32, .shape = {height_, *width, kind == "PF" ? 3 : 1}};
        // The last line of the header may end in one character or in two. Only the size of the file tells.
        const std::int64_t headerEnd = file_.tellg();
        const std::int64_t gap =
            file_.seekg(0, std::ios::end).tellg() - headerEnd - static_cast<std::int64_t>(byteCountOf(page));
        const bool endsInCrLf = file_.seekg(headerEnd).get() == '\r' && file_.peek() == '\n';
        if (gap < 1) {
            throw damagedImage();
        }
        const std::int64_t lineEnd = endsInCrLf && gap > 1 ? 2 : 1;
        file_.seekg(headerEnd + lineEnd);
        if (gap > lineEnd) {
            throw damagedImage(fmt::format("it has {} bytes more than its header declares", gap - lineEnd));
        }
        if (std::abs(scale_) != 1) {
            page.notes.push_back(fmt::format("its scale of {} is not applied; the values are kept as stored",
                                             std::abs(scale_)));
        }
        return {page};
    }

    /// The rows run upwards, and a positive scale means big-endian values.
    void read(int /*index*/, std::span<std::byte> target) override {
        const std::int64_t rowBytes = std::ssize(target) / height_;
        for (std::int64_t row = height_ - 1; row >= 0; --row) {
            if (!file_.read(reinterpret_cast<char*>(&target[row * rowBytes]), rowBytes)) {
                throw damagedImage();
            }
        }
        for (std::size_t at = 0; scale_ > 0 && at < target.size(); at += sizeof(float)) {
            std::ranges::reverse(target.subspan(at, sizeof(float)));
        }
    }

private:
    std::string readWord() {
        constexpr int kLongestWord = 64;
        std::string word;
        file_.width(kLongestWord);
        file_ >> word;
        return word;
    }

    std::ifstream file_;
    std::int64_t height_ = 0;
    double scale_ = 0;
};

}  // namespace

std::unique_ptr<PageReader> openPfm(const std::filesystem::path& path) {
    return std::make_unique<PfmReader>(path);
}

}  // namespace tl
