#include "core/explain/memory/blank_lines.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace tl {
namespace {

constexpr int kLeastLine = 8;

bool isSame(float a, float b) {
    return a == b || (!isKnown(a) && !isKnown(b));
}

void hideBlankRows(Plane& plane) {
    for (int y = 0; y < plane.height; ++y) {
        const Interval range = rangeOfKnown(plane.row(y));
        if (range.low == range.high && std::ranges::count_if(plane.row(y), isKnown) >= kLeastLine) {
            std::ranges::fill(plane.row(y), NAN);
        }
    }
}

/// Padding that repeats the picture's first or last row.
void hideRepeatedRows(Plane& plane) {
    constexpr int kFewestRepeats = 4;
    for (const auto& [edge, inwards] : {std::pair(0, 1), {plane.height - 1, -1}}) {
        int repeats = 0;
        while (repeats < plane.height / 2 &&
               std::ranges::equal(plane.row(edge), plane.row(edge + (repeats + 1) * inwards))) {
            ++repeats;
        }
        const bool isPadding = repeats >= kFewestRepeats && repeats < plane.height / 2;
        for (int i = 0; isPadding && i < repeats; ++i) {
            std::ranges::fill(plane.row(edge + i * inwards), NAN);
        }
    }
}

/// Stale memory is far rougher than the picture's own rows, and as wild as its whole range.
void hideNoisyRows(Plane& plane) {
    std::vector<float> roughness(plane.height);
    for (int y = 0; y < plane.height; ++y) {
        for (int x = 1; x < plane.width; ++x) {
            const float step = std::abs(plane.at(y, x) - plane.at(y, x - 1));
            roughness[y] += isKnown(step) ? step / static_cast<float>(plane.width) : 0;
        }
    }
    std::vector<float> sorted = roughness;
    std::erase(sorted, 0.0F);
    const double limit = std::max(4.0 * quantileOf(sorted, 0.6), 0.6 * deviationOfKnown(plane.values));
    for (int y = 0; y < plane.height; ++y) {
        if (roughness[y] > limit) {
            std::ranges::fill(plane.row(y), NAN);
        }
    }
}

/// Elements first..end of a plane, counted row by row, that all hold `value`.
struct BlankRun {
    int first = 0;
    int end = 0;
    float value = 0;
};

/// The runs of at least a row that `ours` lacks. They are then copied into `ours`.
std::vector<BlankRun> takeBlankRuns(Plane& ours, const Plane& dump, double slack) {
    const int count = static_cast<int>(dump.values.size());
    const auto differs = [&](int first, int end) {
        for (int i = first; i < end; ++i) {
            if (!isSame(ours.values[i], dump.values[i]) &&
                !(std::abs(ours.values[i] - dump.values[i]) <= slack)) {
                return true;
            }
        }
        return false;
    };
    std::vector<BlankRun> runs;
    for (int first = 0, end = 0; first < count && dump.width >= kLeastLine; first = end) {
        while (end < count && isSame(dump.values[end], dump.values[first])) {
            ++end;
        }
        // Part of a row belongs to the run only where it differs, and not where it merely has that value.
        const int wholeFirst = (first + dump.width - 1) / dump.width * dump.width;
        const int wholeEnd = end / dump.width * dump.width;
        if (wholeFirst < wholeEnd && differs(wholeFirst, wholeEnd)) {
            const BlankRun& run =
                runs.emplace_back(BlankRun{differs(first, wholeFirst) ? first : wholeFirst,
                                           differs(wholeEnd, end) ? end : wholeEnd, dump.values[first]});
            std::fill(ours.values.begin() + run.first, ours.values.begin() + run.end, run.value);
        }
    }
    return runs;
}

/// Puts runs into words and into a formula. `line` counts the plane's rows, and `place` the places in one.
struct RunWriter {
    const char* noun;
    char line;
    char place;
    int lines;
    int length;
    std::set<std::string>* descriptions;

    bool repeats(const std::vector<BlankRun>& runs) const {
        return runs.size() > 3 && runs[0].first % length == 0 && runs[0].end % length == 0 &&
               std::ranges::adjacent_find(runs, [&](const BlankRun& a, const BlankRun& b) {
                   return b.first - a.first != runs[1].first - runs[0].first || !isSame(a.value, b.value);
               }) == runs.end();
    }

    std::string conditionFor(const BlankRun& run) const {
        const bool isWhole = run.first % length == 0 && run.end % length == 0;
        const int unit = isWhole ? length : 1;
        const std::string index =
            isWhole ? std::string(1, line) : fmt::format("{} * {} + {}", line, length, place);
        descriptions->insert(fmt::format("{} {} to {}", noun, run.first / length, (run.end - 1) / length));
        return run.end == lines * length
                   ? fmt::format("{} >= {}", index, run.first / unit)
                   : fmt::format("{} <= {} < {}", run.first / unit, index, run.end / unit);
    }

    /// As "y >= 200 ? 0 : ".
    std::string choicesFor(const std::vector<BlankRun>& runs) const {
        constexpr std::size_t kMostRuns = 6;
        if (repeats(runs)) {
            const int period = (runs[1].first - runs[0].first) / length;
            const int count = (runs[0].end - runs[0].first) / length;
            descriptions->insert(fmt::format("{} of every {} {}", count, period, noun));
            return fmt::format("({} - {}) % {} < {} ? {} : ", line, runs[0].first / length, period, count,
                               runs[0].value);
        }
        std::string text;
        for (const BlankRun& run : std::span(runs).first(runs.size() > kMostRuns ? 0 : runs.size())) {
            text += fmt::format("{} ? {} : ", conditionFor(run), run.value);
        }
        return text;
    }
};

}  // namespace

Picture withoutBlankLines(Picture picture) {
    for (Plane& plane : picture) {
        // Blank rows of one value hide blank columns of another, and the reverse.
        for (int pass = 0; pass < 4; ++pass) {
            hideBlankRows(plane);
            hideRepeatedRows(plane);
            hideNoisyRows(plane);
            plane = plane.transposed();
        }
    }
    return picture;
}

std::optional<Finding> unwrittenLines(const Picture& ours, const Picture& dump, DType type, double slack) {
    std::set<std::string> descriptions;
    std::vector<std::string> choices;
    for (std::size_t c = 0; c < dump.size(); ++c) {
        const Plane& plane = dump[c];
        Plane mended = ours[c];
        const RunWriter rows{"rows", 'y', 'x', plane.height, plane.width, &descriptions};
        const RunWriter columns{"columns", 'x', 'y', plane.width, plane.height, &descriptions};
        choices.push_back(rows.choicesFor(takeBlankRuns(mended, plane, slack)));
        mended = mended.transposed();
        choices.back() += columns.choicesFor(takeBlankRuns(mended, plane.transposed(), slack));
    }
    if (descriptions.empty()) {
        return std::nullopt;
    }
    const bool isAlike = std::ranges::count(choices, choices[0]) == std::ssize(choices);
    choices.resize(isAlike ? 1 : choices.size());
    for (std::size_t c = 0; c < choices.size(); ++c) {
        choices[c] += isAlike ? "a" : fmt::format("a[{}]", c);
    }
    return Finding::of(fmt::format("put a constant in {}, which were never written or were filled",
                                   fmt::join(descriptions, " and ")),
                       {fmt::format("formula to={} expression={}", nameOf(type), fmt::join(choices, "; "))});
}

}  // namespace tl
