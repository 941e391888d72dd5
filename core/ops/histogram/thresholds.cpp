#include "core/ops/histogram/thresholds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tl {
namespace {

std::vector<int> usedLevels(Counts counts) {
    std::vector<int> used;
    for (int level = 0; level < std::ssize(counts); ++level) {
        if (counts[level] > 0) {
            used.push_back(level);
        }
    }
    return used;
}

/// In the manner of OpenCV, whose result is one level further along the tail.
int triangleOf(std::vector<std::uint32_t> counts) {
    const std::vector<int> used = usedLevels(counts);
    const int last = static_cast<int>(counts.size()) - 1;
    int tail = std::max(used.front() - 1, 0);
    const int otherTail = std::min(used.back() + 1, last);
    auto peak = static_cast<int>(std::ranges::max_element(counts) - counts.begin());
    const bool isMirrored = peak - tail < otherTail - peak;
    if (isMirrored) {
        std::ranges::reverse(counts);
        tail = last - otherTail;
        peak = last - peak;
    }
    int furthest = tail;
    double greatest = 0;
    for (int level = tail + 1; level <= peak; ++level) {
        if (const double distance =
                static_cast<double>(counts[peak]) * level - static_cast<double>(peak - tail) * counts[level];
            distance > greatest) {
            greatest = distance;
            furthest = level;
        }
    }
    return isMirrored ? last - (furthest - 1) : furthest - 1;
}

/// The usual step between the levels that occur, such as 257 for bytes that were widened to 16 bits.
double spacingOf(const std::vector<int>& used) {
    std::vector<int> gaps(used.size());
    std::adjacent_difference(used.begin(), used.end(), gaps.begin());
    gaps.erase(gaps.begin());
    std::ranges::sort(gaps);
    const int usual = gaps.empty() ? 1 : gaps[gaps.size() / 4];
    std::erase_if(gaps, [=](int gap) { return 4 * std::abs(gap - usual) > usual; });
    constexpr double kWidest = 257;
    return gaps.empty() ? 1
                        : std::min(kWidest, std::reduce(gaps.begin(), gaps.end(), 0.0) /
                                                static_cast<double>(gaps.size()));
}

}  // namespace

int otsuThreshold(Counts counts) {
    double total = 0;
    double moment = 0;
    const std::vector<int> used = usedLevels(counts);
    for (const int level : used) {
        total += counts[level];
        moment += static_cast<double>(level) * counts[level];
    }
    int best = 0;
    double greatest = 0;
    double below = 0;
    double momentBelow = 0;
    for (const int level : used) {
        below += counts[level];
        momentBelow += static_cast<double>(level) * counts[level];
        const double gap = below < total ? momentBelow / below - (moment - momentBelow) / (total - below) : 0;
        if (const double variance = below * (total - below) * gap * gap; variance > greatest) {
            greatest = variance;
            best = level;
        }
    }
    return best;
}

int triangleThreshold(Counts counts) {
    const std::vector<int> used = usedLevels(counts);
    if (used.empty() || counts.size() == 256) {
        return used.empty() ? 0 : triangleOf({counts.begin(), counts.end()});
    }
    // An empty level beside the peak would be the furthest from the line. So 16-bit levels are joined until
    // they follow one another, and the peak stands clear of the noise in the counts.
    constexpr std::uint32_t kClearPeak = 100;
    double width = spacingOf(used);
    for (;; width *= 2) {
        std::vector<std::uint32_t> joined(std::lround(static_cast<double>(counts.size() - 1) / width) + 1);
        std::ranges::for_each(used, [&](int level) { joined[std::lround(level / width)] += counts[level]; });
        if (std::ranges::max(joined) >= kClearPeak || used.back() - used.front() <= 256 * width) {
            return static_cast<int>(std::ceil((triangleOf(joined) + 0.5) * width)) - 1;
        }
    }
}

}  // namespace tl
