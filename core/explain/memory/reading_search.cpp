#include "core/explain/memory/reading_search.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "core/compare/expected_file.h"
#include "core/explain/common/line_sums.h"

namespace tl {
namespace {

constexpr std::size_t kMostReadings = 4;
constexpr std::int64_t kLeastSide = 8;
/// A whole number of pixels, whether they have one, two, three or four channels.
constexpr int kPixelPeriod = 12;

/// Each value's place among all, from 0 to 255. Unlike the values, places make sense of swapped floats too.
using Ranks = std::vector<std::uint8_t>;

Ranks ranksOf(const Tensor& stream) {
    std::vector<double> values = stream.values();
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, HUGE_VAL);
    std::minstd_rand random;
    std::vector<double> edges(255);
    std::ranges::generate(edges, [&] { return values[random() % values.size()]; });
    std::ranges::sort(edges);
    Ranks ranks(values.size());
    std::ranges::transform(values, ranks.begin(), [&](double value) {
        return static_cast<std::uint8_t>(std::ranges::lower_bound(edges, value) - edges.begin());
    });
    return ranks;
}

/// For each lag, the mean difference between values that far apart, in any unit.
std::vector<int> differencesByLag(const Ranks& ranks) {
    std::vector<int> sums(std::min<std::size_t>(ranks.size() / 4, 1 << 15));
    std::minstd_rand random;
    for (int sample = 0; sample < 2000; ++sample) {
        const std::span following = std::span(ranks).subspan(random() % (ranks.size() - sums.size()));
        const int first = following[0];
        for (std::size_t lag = 0; lag < sums.size(); ++lag) {
            sums[lag] += std::abs(following[lag] - first);
        }
    }
    return sums;
}

/// A value resembles the one below it, so the length of a row shows as a sharp dip.
std::vector<std::int64_t> rowLengthsIn(const std::vector<int>& differences) {
    std::vector<std::pair<double, std::int64_t>> dips;
    for (std::int64_t lag = 2L * kPixelPeriod; lag + kPixelPeriod < std::ssize(differences); ++lag) {
        const int around = differences[lag - kPixelPeriod] + differences[lag + kPixelPeriod];
        dips.emplace_back((differences[lag] + 1.0) / (around + 1.0), lag);
    }
    std::ranges::sort(dips);
    std::vector<std::int64_t> lengths;
    for (const auto& [depth, lag] : std::span(dips).first(std::min<std::size_t>(dips.size(), 4))) {
        lengths.push_back(lag);
    }
    return lengths;
}

/// The mean difference between neighbours. Flat areas do not count, or padding would pass for a picture.
double roughnessOf(const DumpReading& reading, const Ranks& ranks) {
    constexpr int kSamples = 6000;
    const Dims& size = reading.size;
    std::minstd_rand random;
    const auto below = [&](std::int64_t count) { return static_cast<std::int64_t>(random()) % count; };
    int present = 0;
    int counted = 0;
    double sum = 0;
    for (int sample = 0; sample < kSamples; ++sample) {
        const Dims at{0, below(size.c), below(size.h - 1), below(size.w - 1)};
        const std::array indices{reading.indexOf(at), reading.indexOf(at + Dims{.h = 1}),
                                 reading.indexOf(at + Dims{.w = 1})};
        if (std::ranges::min(indices) >= 0) {
            const int difference = std::abs(ranks[indices[1]] - ranks[indices[0]]) +
                                   std::abs(ranks[indices[2]] - ranks[indices[0]]);
            ++present;
            counted += difference > 0 ? 1 : 0;
            sum += difference;
        }
    }
    return present * 4 > kSamples && counted > 0 ? sum / counted : HUGE_VAL;
}

/// How far the edges of the first and the last channel coincide, from 0 to 1. Each plane alone can be smooth
/// although they are out of step.
double agreementOf(const DumpReading& reading, const Ranks& ranks) {
    const Dims& size = reading.size;
    std::minstd_rand random;
    const auto below = [&](std::int64_t count) { return static_cast<std::int64_t>(random()) % count; };
    const auto slopeAt = [&](const Dims& at) {
        const std::int64_t upper = reading.indexOf(at);
        const std::int64_t lower = reading.indexOf(at + Dims{.h = 1});
        return std::min(upper, lower) < 0 ? NAN : std::cbrt(ranks[lower] - ranks[upper]);
    };
    LineSums sums;
    for (int sample = 0; sample < 3000; ++sample) {
        const Dims at{0, 0, below(size.h - 1), below(size.w)};
        sums.addIfKnown(slopeAt(at), slopeAt(at + Dims{.c = std::min<std::int64_t>(2, size.c - 1)}));
    }
    return std::min(1.0, std::abs(sums.slope()));
}

/// Whether the first of every four values varies least, as the alpha of ARGB does.
bool hasAlphaFirst(const Ranks& ranks) {
    std::array<std::int64_t, 4> changes{};
    for (std::size_t i = kPixelPeriod; i < ranks.size(); ++i) {
        changes[i % 4] += std::abs(ranks[i] - ranks[i - kPixelPeriod]);
    }
    return std::ranges::min_element(changes) == changes.begin();
}

struct ScoredReading {
    DumpReading reading;
    double score = 0;
};

/// Proposes readings of the file's values in one order. An unusual one must be smoother to be preferred.
class ReadingProposals {
public:
    ReadingProposals(const Tensor& file, const Layout& order, std::vector<ScoredReading>& all)
        : plain_(DumpReading::dense(file.desc(), order, file.desc().size, true)), all_(&all) {
        ranks_ = ranksOf(plain_.streamOf(file));
        std::vector<int> differences = differencesByLag(ranks_);
        if (sizeOf(file.desc().dtype) > 1) {
            plain_.swapsBytes = true;
            Ranks ranks = ranksOf(plain_.streamOf(file));
            std::vector<int> swapped = differencesByLag(ranks);
            const auto least = [](const std::vector<int>& sums) {
                return std::ranges::min(std::span(sums).subspan(1));
            };
            plain_.swapsBytes = least(swapped) < 0.7 * least(differences);
            if (plain_.swapsBytes) {
                ranks_ = std::move(ranks);
                differences = std::move(swapped);
            }
        }
        rowLengths_ = rowLengthsIn(differences);
    }

    void addForSize(const Dims& size, double penalty) {
        for (const bool isPlanar : {false, true}) {
            const DumpReading dense = denseReading(size, isPlanar);
            if (size.product() <= plain_.file.elementCount()) {
                add(dense, dense.isDense() ? 0.85 * penalty : penalty);
            }
            addWrongStrides(dense, penalty);
        }
        if (size.c == 3) {
            DumpReading fromRgba = denseReading({1, 4, size.h, size.w}, false);
            fromRgba.size = size;
            fromRgba.offset = hasAlphaFirst(ranks_) ? 1 : 0;
            add(fromRgba, 0.9 * penalty);
            DumpReading asRgba = denseReading(size, false);
            asRgba.copied = 3;
            asRgba.copyStride = 4;
            add(asRgba, penalty);
        }
    }

    /// Takes the size from the length of the rows.
    void addForChannels(std::int64_t channels, double penalty) {
        for (const std::int64_t length : rowLengths_) {
            const std::int64_t rows = plain_.file.elementCount() / length;
            const double ragged = plain_.file.elementCount() % length == 0 ? 1 : 1.3;
            DumpReading interleaved = denseReading({1, channels, rows, length / channels}, false);
            interleaved.rowStride = length;
            add(interleaved, penalty * ragged * (interleaved.isDense() ? 1 : 1.1));
            if (channels > 1 && rows % channels == 0) {
                add(denseReading({1, channels, rows / channels, length}, true), penalty * ragged);
            }
        }
    }

private:
    DumpReading denseReading(const Dims& size, bool isPlanar) const {
        DumpReading reading = DumpReading::dense(plain_.file, plain_.order, size, isPlanar);
        reading.swapsBytes = plain_.swapsBytes;
        return reading;
    }

    void addWrongStrides(const DumpReading& dense, double penalty) {
        for (const std::int64_t length : rowLengths_) {
            for (const bool separatesPlanes : {false, true}) {
                if (length == dense.rowStride || length > 3 * dense.rowStride ||
                    (separatesPlanes && !dense.isPlanar)) {
                    continue;
                }
                DumpReading padded = dense;
                padded.hasSeparatePlanes = separatesPlanes;
                DumpReading miscopied = padded;
                padded.rowStride = length;
                miscopied.copied = dense.rowStride;
                miscopied.copyStride = 2 * dense.rowStride - length;
                // Every second row of a smooth picture is a picture too, and explains only half of the file.
                const bool skipsRows = length % dense.rowStride == 0 && dense.isDense();
                if (length > dense.rowStride && !skipsRows) {
                    add(padded, penalty);
                }
                if (2 * miscopied.copyStride > miscopied.copied) {
                    add(miscopied, penalty);
                }
            }
        }
    }

    void add(const DumpReading& reading, double penalty) {
        DumpReading unswapped = reading;
        unswapped.swapsBytes = false;
        const bool isUsual = unswapped.isAsStored();
        const bool isRepeated =
            (reading.size.c == 1 && reading.isPlanar) || (isUsual && reading.order != reading.file.layout);
        if (!isRepeated && std::min(reading.size.h, reading.size.w) >= kLeastSide) {
            const double misfit = roughnessOf(reading, ranks_) * (1.4 - 0.4 * agreementOf(reading, ranks_));
            all_->push_back({reading, (isUsual ? 0.6 : penalty) * misfit});
        }
    }

    DumpReading plain_;
    std::vector<ScoredReading>* all_;
    Ranks ranks_;
    std::vector<std::int64_t> rowLengths_;
};

bool readsAlike(const DumpReading& a, const DumpReading& b) {
    const Dims last = a.size - Dims{1, 1, 1, 1};
    return a.order == b.order && a.size == b.size &&
           std::ranges::all_of(std::array{Dims{0, last.c, 1, 1}, Dims{0, 0, last.h / 2, last.w}, last},
                               [&](const Dims& at) { return a.indexOf(at) == b.indexOf(at); });
}

/// The readings that are worth a score, the smoothest first.
std::vector<ScoredReading> scoredReadings(const Tensor& file, const Dims& expected,
                                          std::int64_t sourceChannels) {
    const TensorDesc& desc = file.desc();
    std::vector orders{desc.layout};
    if (desc.size.c > 1) {
        orders.push_back(Layout::parse(desc.hasChannelsInnermost() ? "nchw" : "nhwc"));
    }
    const std::int64_t channels = desc.size.c > 1 ? desc.size.c : expected.c;
    std::vector<ScoredReading> all;
    for (const Layout& order : orders) {
        ReadingProposals proposals(file, order, all);
        if (!isFlat(desc)) {
            proposals.addForSize(desc.size, 1);
            proposals.addForSize({1, desc.size.c, desc.size.w, desc.size.h}, 1.02);
        }
        if (desc.size.c == 4) {
            proposals.addForSize({1, 3, desc.size.h, desc.size.w}, 1.1);
        }
        proposals.addForSize({1, channels, expected.h, expected.w}, 1.02);
        for (const std::int64_t count : std::set<std::int64_t>{channels, sourceChannels, 1, 3, 4}) {
            proposals.addForChannels(count, count == channels ? 1.15 : 1.2 + (count == 3 ? 0 : 0.5));
        }
    }
    std::ranges::stable_sort(all, {}, &ScoredReading::score);
    return all;
}

}  // namespace

std::vector<DumpReading> likelyReadings(const Tensor& file, const Dims& expected,
                                        std::int64_t sourceChannels) {
    const TensorDesc& desc = file.desc();
    if (desc.elementCount() < kLeastSide * kLeastSide) {
        return {};
    }
    const std::vector<ScoredReading> all = scoredReadings(file, expected, sourceChannels);
    std::vector<DumpReading> best;
    for (const auto& [reading, score] : all) {
        const auto isKnownAlready = [&, &own = reading](const DumpReading& other) {
            return readsAlike(own, other);
        };
        // Planes taken for pixels make a smooth mosaic of small pictures, which can pass for the right
        // reading.
        const bool isLikely =
            (best.size() < kMostReadings && score < 1.8 * all.front().score) ||
            (reading.isDense() && reading.size == desc.size && score < 4 * all.front().score);
        if (isLikely && std::ranges::none_of(best, isKnownAlready)) {
            best.push_back(reading);
        }
    }
    return best;
}

}  // namespace tl
