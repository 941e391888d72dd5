#include "core/io/tables/cube_file.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/number_text.h"

namespace tl {
namespace {

using Words = std::vector<std::string_view>;

Words wordsOf(std::string_view line) {
    Words words;
    line = line.substr(0, line.find('#'));
    for (std::size_t first = line.find_first_not_of(" \t"); first != std::string_view::npos;
         first = line.find_first_not_of(" \t", first + words.back().size())) {
        words.push_back(line.substr(first, line.find_first_of(" \t", first) - first));
    }
    return words;
}

std::vector<double> numbersOf(std::span<const std::string_view> words, std::size_t count) {
    if (words.size() != count) {
        throw UserError(fmt::format("it has {} numbers in place of {}", words.size(), count));
    }
    std::vector<double> numbers(count);
    for (std::size_t i = 0; i < count; ++i) {
        numbers[i] = numberFrom<double>(words[i]).value_or(NAN);
        if (!std::isfinite(numbers[i])) {
            throw UserError(fmt::format("'{}' is not a number", words[i].substr(0, 40)));
        }
    }
    return numbers;
}

/// Video range has black at 64 and white at 940, of 1023. A table whose domain and entries are expanded from
/// it maps full range to full range.
void expandVideoRange(std::span<double> values) {
    for (double& value : values) {
        value = (1023 * value - 64) / 876;
    }
}

class CubeReader {
public:
    void take(const Words& words) {
        const std::string_view key = words.front();
        const std::span rest = std::span(words).subspan(1);
        if (key == "LUT_1D_SIZE" || key == "LUT_3D_SIZE") {
            setSize(key == "LUT_1D_SIZE", numbersOf(rest, 1).front());
        } else if (key == "LUT_1D_INPUT_RANGE" || key == "LUT_3D_INPUT_RANGE") {
            Cube::Table& table = key == "LUT_1D_INPUT_RANGE" ? cube_.shaper : cube_.grid;
            table.low.fill(numbersOf(rest, 2).front());
            table.high.fill(numbersOf(rest, 2).back());
        } else if (key == "DOMAIN_MIN" || key == "DOMAIN_MAX") {
            (key == "DOMAIN_MIN" ? low_ : high_) = numbersOf(rest, 3);
        } else if (key == "LUT_IN_VIDEO_RANGE" || key == "LUT_OUT_VIDEO_RANGE") {
            (key == "LUT_IN_VIDEO_RANGE" ? takesVideoRange_ : givesVideoRange_) = true;
            numbersOf(rest, 0);
        } else if (key.front() < 'A' || key.front() > 'Z') {
            std::ranges::copy(numbersOf(words, 3), std::back_inserter(entries_));
        } else if (key != "TITLE") {
            throw UserError(fmt::format("'{}' is not a keyword of the format", key.substr(0, 40)));
        }
    }

    Cube finish() {
        const std::int64_t points = cube_.shaper.size + cube_.grid.size * cube_.grid.size * cube_.grid.size;
        if (points == 0) {
            throw UserError("it has no LUT_1D_SIZE or LUT_3D_SIZE line");
        }
        if (std::ssize(entries_) != 3 * points) {
            throw UserError(
                fmt::format("it has {} rows, but its sizes call for {}", entries_.size() / 3, points));
        }
        // Adobe's domain is that of whichever table comes first.
        Cube::Table& first = cube_.shaper.size > 0 ? cube_.shaper : cube_.grid;
        std::ranges::copy(low_, first.low.begin());
        std::ranges::copy(high_, first.high.begin());
        for (const Cube::Table* table : {&cube_.shaper, &cube_.grid}) {
            if (!std::ranges::equal(table->low, table->high, std::less())) {
                throw UserError("its domain's low end is not below its high end");
            }
        }
        cube_.shaper.entries.assign(entries_.begin(), entries_.begin() + 3 * cube_.shaper.size);
        cube_.grid.entries.assign(entries_.begin() + 3 * cube_.shaper.size, entries_.end());
        if (takesVideoRange_) {
            expandVideoRange(first.low);
            expandVideoRange(first.high);
        }
        if (givesVideoRange_) {
            expandVideoRange((cube_.grid.size > 0 ? cube_.grid : cube_.shaper).entries);
        }
        return cube_;
    }

private:
    void setSize(bool isShaper, double size) {
        const std::int64_t limit = isShaper ? Cube::kMostShaperPoints : Cube::kMostGridPoints;
        if (size < 2 || size > static_cast<double>(limit) || size != std::trunc(size)) {
            throw UserError(fmt::format("the size is {}; it must be a whole number from 2 to the limit of {}",
                                        size, limit));
        }
        (isShaper ? cube_.shaper : cube_.grid).size = static_cast<std::int64_t>(size);
    }

    Cube cube_;
    bool takesVideoRange_ = false;
    bool givesVideoRange_ = false;
    std::vector<double> low_;
    std::vector<double> high_;
    std::vector<double> entries_;
};

}  // namespace

Cube parseCube(std::string_view text) {
    CubeReader reader;
    for (std::int64_t number = 1; !text.empty(); ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        try {
            if (const Words words = wordsOf(text.substr(0, end)); !words.empty()) {
                reader.take(words);
            }
        } catch (const UserError& error) {
            throw UserError(fmt::format("line {}: {}", number, error.what()));
        }
        text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
    }
    return reader.finish();
}

}  // namespace tl
