#include "core/explain/values/value_samples.h"

#include <algorithm>
#include <random>

#include "core/explain/common/line_sums.h"
#include "core/explain/common/tones.h"

namespace tl {
namespace {

constexpr std::size_t kMostMixed = 4;

/// The pixels that any channel of the dump knows, in a random order.
std::vector<int> knownPixelsOf(const Picture& dump) {
    std::vector<int> pixels;
    for (int i = 0; i < std::ssize(dump[0].values); ++i) {
        if (std::ranges::any_of(dump, [=](const Plane& plane) { return isKnown(plane.values[i]); })) {
            pixels.push_back(i);
        }
    }
    std::ranges::shuffle(pixels, std::minstd_rand());
    return pixels;
}

Picture rowOf(const Picture& picture, std::span<const int> pixels) {
    Picture row(picture.size(), Plane::filled(1, static_cast<int>(pixels.size()), 0));
    for (std::size_t c = 0; c < picture.size(); ++c) {
        std::ranges::transform(pixels, row[c].values.begin(), [&](int i) { return picture[c].values[i]; });
    }
    return row;
}

std::vector<int> withoutOutliers(const std::vector<int>& pixels, const Picture& ours, const Picture& dump) {
    const Picture dumped = rowOf(dump, pixels);
    const Picture own = rowOf(ours, pixels);
    const ChannelMatch match = bestChannelOf(dumped, own);
    const Plane mix = mixOf(own, match.weights);
    std::vector<float> errors = Tones(dumped[match.channel]).inUnitsOf(mix).values;
    std::ranges::transform(errors, mix.values, errors.begin(),
                           [](float a, float b) { return isKnown(a) ? std::abs(a - b) : 0; });
    std::vector<float> sorted = errors;
    const double limit = std::max(8.0 * quantileOf(sorted, 0.6), 0.15 * deviationOfKnown(mix.values));
    std::vector<int> kept;
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        if (errors[i] <= limit) {
            kept.push_back(pixels[i]);
        }
    }
    return kept;
}

Tensor samplesOf(const Tensor& ours, std::span<const int> pixels) {
    TensorDesc desc{ours.desc().dtype, Layout::parse("hwc"), {1, ours.desc().size.c, 1, std::ssize(pixels)}};
    desc.alpha = ours.desc().alpha;
    std::vector<double> values;
    for (const int pixel : pixels) {
        for (int c = 0; c < desc.size.c; ++c) {
            values.push_back(ours.at(Dims{0, c, pixel / ours.desc().size.w, pixel % ours.desc().size.w}));
        }
    }
    return Tensor::fromValues(desc, values);
}

/// Only values within `limit` of `earlier` count.
LineSums sumsOf(const Plane& ours, const Plane& dumped, const Interval& range,
                const ChannelLine& earlier = {}, double limit = HUGE_VAL) {
    LineSums inside;
    LineSums all;
    for (std::size_t i = 0; i < ours.values.size(); ++i) {
        const float value = dumped.values[i];
        if (std::abs(earlier.at(ours.values[i]) - value) <= limit) {
            (value > range.low && value < range.high ? inside : all).addIfKnown(ours.values[i], value);
        }
    }
    return inside.count() * 8 > all.count() ? inside : all;
}

/// Where most values lie exactly on a line, this finds that line exactly.
ChannelLine robustLineOf(const Picture& ours, int from, const Plane& dumped, const Interval& range) {
    LineSums sums = sumsOf(ours[from], dumped, range);
    for (int pass = 0; pass < 3; ++pass) {
        const ChannelLine line{from, sums.slope(), sums.offset()};
        std::vector<float> errors;
        for (std::size_t i = 0; i < dumped.values.size(); i += 3) {
            if (const float value = dumped.values[i]; value > range.low && value < range.high) {
                errors.push_back(static_cast<float>(std::abs(line.at(ours[from].values[i]) - value)));
            }
        }
        const double limit = 4 * quantileOf(errors, 0.6) + 1e-6 * range.magnitude();
        const LineSums within = sumsOf(ours[from], dumped, range, line, limit);
        sums = within.count() * 3 > sums.count() ? within : sums;
    }
    return sums.count() > 0 ? ChannelLine{from, sums.slope(), sums.offset()}
                            : ChannelLine{from, 0, range.low};
}

/// A channel keeps its own number unless another is clearly better.
int bestSourceOf(const Picture& ours, std::size_t channel, const Plane& dumped, const Interval& range) {
    const int own = static_cast<int>(std::min(channel, ours.size() - 1));
    int best = own;
    double least = 0.9 * sumsOf(ours[own], dumped, range).residual() - 1e-12 * std::pow(range.width(), 2);
    for (int c = 0; c < std::ssize(ours) && ours.size() <= kMostMixed; ++c) {
        if (const double residual = c == own ? HUGE_VAL : sumsOf(ours[c], dumped, range).residual();
            residual < least) {
            best = c;
            least = residual;
        }
    }
    return best;
}

/// The darkest and the brightest of `pixels` in each channel. Clipping may show nowhere else.
std::vector<int> extremesAmong(std::vector<int> pixels, const Picture& ours) {
    constexpr int kEach = 3;
    std::vector<int> extremes;
    for (const Plane& plane : ours) {
        for (const float sign : {1.0F, -1.0F}) {
            std::ranges::partial_sort(pixels, pixels.begin() + kEach, {}, [&](int i) {
                return isKnown(plane.values[i]) ? sign * plane.values[i] : HUGE_VALF;
            });
            extremes.insert(extremes.end(), pixels.begin(), pixels.begin() + kEach);
        }
    }
    return extremes;
}

std::vector<int> samplePixelsOf(const Tensor& ours, const Picture& dump, bool wantsMany) {
    const std::vector<int> known = knownPixelsOf(dump);
    std::vector pixels(known.begin(), known.begin() + std::min<std::ptrdiff_t>(std::ssize(known),
                                                                               wantsMany ? 100000 : 2000));
    if (wantsMany || std::max<std::size_t>(ours.desc().size.c, dump.size()) > kMostMixed ||
        pixels.size() <= 500) {
        return pixels;
    }
    const Picture picture = pictureOf(ours);
    std::ranges::copy(extremesAmong(known, picture), std::back_inserter(pixels));
    return withoutOutliers(pixels, picture, dump);
}

}  // namespace

double whiteOf(DType type) {
    return nominalRange(type == DType::S8 ? DType::U8 : type).high;
}

Picture unitPictureOf(const Tensor& tensor) {
    Picture picture = pictureOf(tensor);
    const double white = whiteOf(tensor.desc().dtype);
    for (Plane& plane : picture) {
        std::ranges::transform(plane.values, plane.values.begin(),
                               [=](float value) { return static_cast<float>(value / white); });
    }
    return picture;
}

ValueSamples::ValueSamples(const Tensor& ours, const DumpPicture& dump, Use use) : ours_(ours) {
    const std::vector<int> pixels =
        samplePixelsOf(ours, dump.smooth, use == Use::Tabulating || use == Use::TabulatingUnwrapped);
    ours_ = samplesOf(ours, pixels);
    dumped_ = rowOf(
        use == Use::FittingUnwrapped || use == Use::TabulatingUnwrapped ? dump.smooth : dump.shown, pixels);
    const Picture own = unitPictureOf(ours_);
    const double deviation = deviationOfKnown(own[std::min<std::size_t>(1, own.size() - 1)].values);
    spread_ = 255 * deviation;
    double widest = 0;
    for (std::size_t c = 0; c < dumped_.size(); ++c) {
        // A channel of one value is blank all over, and yet belongs to the picture.
        if (std::ranges::none_of(dumped_[c].values, isKnown)) {
            dumped_[c] = rowOf({dump.values[c]}, pixels)[0];
        }
        ranges_.push_back(rangeOfKnown(dumped_[c].values));
        levels_.push_back(deviationOfKnown(dumped_[c].values) / deviation / 255);
        widest = std::max(widest, levels_.back());
    }
    std::ranges::transform(levels_, levels_.begin(),
                           [=](double level) { return std::max(level, widest / 4); });
}

LineFit ValueSamples::fitLines(const Tensor& values) const {
    const Picture own = unitPictureOf(values);
    LineFit fit;
    Picture predicted;
    for (std::size_t c = 0; c < dumped_.size(); ++c) {
        const Interval& range = ranges_[c];
        const ChannelLine line =
            robustLineOf(own, bestSourceOf(own, c, dumped_[c], range), dumped_[c], range);
        fit.lines.push_back(line);
        Plane& plane = predicted.emplace_back(own[line.from]);
        std::ranges::transform(plane.values, plane.values.begin(), [&](float x) {
            return static_cast<float>(std::max(range.low, std::min(line.at(x), range.high)));
        });
    }
    fit.error = errorOf(predicted);
    return fit;
}

double ValueSamples::errorOf(const Picture& values) const {
    if (values.size() != dumped_.size()) {
        return HUGE_VAL;
    }
    std::vector<float> squares;
    for (std::size_t c = 0; c < dumped_.size(); ++c) {
        for (std::size_t i = 0; i < dumped_[c].values.size(); ++i) {
            if (const float value = dumped_[c].values[i]; isKnown(value)) {
                const auto error = static_cast<float>((values[c].values[i] - value) / levels_[c]);
                squares.push_back(isKnown(error) ? error * error : HUGE_VALF);
            }
        }
    }
    const float cap = quantileOf(squares, 0.99);
    double sum = 0;
    for (const float square : squares) {
        // What is left out still counts a little, so that an exact fit beats one that is nearly so.
        sum += square <= cap ? square : cap + 0.01 * std::min(square, 1e4F);
    }
    return squares.empty() ? HUGE_VAL : std::sqrt(sum / static_cast<double>(squares.size()));
}

}  // namespace tl
