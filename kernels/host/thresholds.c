#include <math.h>

#include "histograms.h"

/// The first level that leaves the largest variance between the two classes.
static int otsu_threshold(const uint32_t* counts, int levels) {
    double total = 0;
    double moment = 0;
    for (int level = 0; level < levels; ++level) {
        total += counts[level];
        moment += (double)level * counts[level];
    }
    int best = 0;
    double greatest = 0;
    double below = 0;
    double moment_below = 0;
    for (int level = 0; level < levels; ++level) {
        below += counts[level];
        moment_below += (double)level * counts[level];
        const double gap = counts[level] > 0 && below < total
                               ? moment_below / below - (moment - moment_below) / (total - below)
                               : 0;
        const double variance = below * (total - below) * gap * gap;
        best = variance > greatest ? level : best;
        greatest = fmax(variance, greatest);
    }
    return best;
}

/// The first and the last level that occur, and the commonest.
struct Outline {
    int first;
    int last;
    int peak;
};

static struct Outline outline_of(const uint32_t* counts, int levels) {
    struct Outline outline = {-1, -1, 0};
    for (int level = 0; level < levels; ++level) {
        if (counts[level] > 0) {
            outline.first = outline.first < 0 ? level : outline.first;
            outline.last = level;
            outline.peak = counts[level] > counts[outline.peak] ? level : outline.peak;
        }
    }
    return outline;
}

/// Next to the level that lies furthest below the line from the peak to the end of the longer tail, as in
/// OpenCV.
static int triangle_of(const uint32_t* counts, int levels) {
    const struct Outline outline = outline_of(counts, levels);
    const int below = outline.first > 0 ? outline.first - 1 : 0;
    const int above = outline.last < levels - 1 ? outline.last + 1 : levels - 1;
    const int is_mirrored = outline.peak - below < above - outline.peak;
    const int tail = is_mirrored ? levels - 1 - above : below;
    const int peak = is_mirrored ? levels - 1 - outline.peak : outline.peak;
    int furthest = tail;
    double greatest = 0;
    for (int level = tail + 1; level <= peak; ++level) {
        const uint32_t count = counts[is_mirrored ? levels - 1 - level : level];
        const double distance = (double)counts[outline.peak] * level - (double)(peak - tail) * count;
        furthest = distance > greatest ? level : furthest;
        greatest = fmax(distance, greatest);
    }
    return is_mirrored ? levels - furthest : furthest - 1;
}

/// The usual step between the levels that occur, such as 257 for bytes that were widened to 16 bits.
/// `gaps` is room for `levels` counts, all 0.
static double spacing_of(const uint32_t* counts, int levels, uint32_t* gaps) {
    uint32_t gap_count = 0;
    for (int level = 0, before = -1; level < levels; ++level) {
        if (counts[level] > 0 && before >= 0) {
            ++gaps[level - before];
            ++gap_count;
        }
        before = counts[level] > 0 ? level : before;
    }
    // The usual gap is their lower quartile.
    int usual = 0;
    for (uint32_t seen = 0; gap_count > 0 && seen <= gap_count / 4;) {
        seen += gaps[++usual];
    }
    double sum = 0;
    double count = 0;
    for (int gap = usual - usual / 4; gap <= usual + usual / 4 && gap < levels; ++gap) {
        sum += (double)gap * gaps[gap];
        count += gaps[gap];
    }
    return count > 0 ? fmin(257, sum / count) : 1;
}

static int triangle_threshold(const uint32_t* counts, int levels) {
    const struct Outline outline = outline_of(counts, levels);
    if (outline.first < 0 || levels == 256) {
        return outline.first < 0 ? 0 : triangle_of(counts, levels);
    }
    // An empty level beside the peak would be the furthest from the line. So 16-bit levels are joined until
    // they follow one another, and the peak stands clear of the noise in the counts.
    enum { CLEAR_PEAK = 100, MOST_LEVELS = 65536 };
    uint32_t gaps[MOST_LEVELS] = {0};
    for (double width = spacing_of(counts, levels, gaps);; width *= 2) {
        const int joined_levels = (int)lround((levels - 1) / width) + 1;
        uint32_t joined[MOST_LEVELS] = {0};
        for (int level = outline.first; level <= outline.last; ++level) {
            joined[lround(level / width)] += counts[level];
        }
        if (joined[outline_of(joined, joined_levels).peak] >= CLEAR_PEAK ||
            outline.last - outline.first <= 256 * width) {
            return (int)ceil((triangle_of(joined, joined_levels) + 0.5) * width) - 1;
        }
    }
}

void find_thresholds(const uint32_t* counts, int planes, int levels, int by_triangle, int32_t* thresholds) {
    for (int plane = 0; plane < planes; ++plane, counts += levels) {
        thresholds[plane] = by_triangle ? triangle_threshold(counts, levels) : otsu_threshold(counts, levels);
    }
}
