#include "core/explain/located_dump.h"

#include <algorithm>

#include "core/compare/expected_file.h"
#include "core/explain/memory/blank_lines.h"
#include "core/explain/memory/reading_search.h"

namespace tl {
namespace {

double jumpsIn(const Plane& plane) {
    double sum = 0;
    for (std::size_t i = plane.width; i < plane.values.size(); ++i) {
        const float jump = plane.values[i] - plane.values[i - plane.width];
        sum += isKnown(jump) ? jump * jump : 0;
    }
    return sum;
}

/// Bytes with the wrong sign have their two halves in each other's place.
Plane unwrapped(const Plane& plane) {
    const Interval range = rangeOfKnown(plane.values);
    Plane moved = plane;
    for (float& value : moved.values) {
        value += value < range.low + range.width() / 2 ? static_cast<float>(range.width() * 256 / 255) : 0;
    }
    return jumpsIn(moved) < 0.5 * jumpsIn(plane) ? moved : plane;
}

std::vector<float> paddingOf(const Picture& values, const Picture& shown) {
    const int height = values[0].height;
    const int width = values[0].width;
    for (const auto& [y, x] : {std::pair(0, width / 2), {height / 2, 0}, {height / 2, width - 1}, {height - 1, width / 2}}) {
        std::vector<float> padding;
        for (std::size_t c = 0; c < values.size(); ++c) {
            if (!isKnown(shown[c].at(y, x)) && isKnown(values[c].at(y, x))) {
                padding.push_back(values[c].at(y, x));
            }
        }
        if (padding.size() == values.size()) {
            return padding;
        }
    }
    return {};
}

}  // namespace

DumpPicture DumpPicture::of(const Tensor& file, const std::optional<DumpReading>& reading) {
    DumpPicture dump{reading, file.desc().dtype};
    std::vector<Dims> missing;
    const auto note = [&](const Dims& at) {
        missing.push_back(at);
        return 0.0;
    };
    dump.values = pictureOf(reading ? reading->read(file, note) : file);
    for (const Dims& at : missing) {
        dump.values[at.c].at(static_cast<int>(at.h), static_cast<int>(at.w)) = NAN;
    }
    dump.shown = withoutBlankLines(dump.values);
    dump.padding = paddingOf(dump.values, dump.shown);
    std::ranges::transform(dump.shown, std::back_inserter(dump.smooth), unwrapped);
    return dump;
}

std::optional<LocatedDump> locateDump(const Picture& source, const Tensor& file, const Dims& expected,
                                      const std::stop_token& stop) {
    std::vector<LocatedDump> all;
    if (file.desc().size.n == 1) {
        for (const DumpReading& reading : likelyReadings(file, expected, std::ssize(source))) {
            all.push_back({DumpPicture::of(file, reading.isAsStored() ? std::nullopt : std::optional(reading))});
        }
    }
    if (!isFlat(file.desc()) && std::ranges::all_of(all, [](const LocatedDump& each) { return each.dump.reading.has_value(); })) {
        all.push_back({DumpPicture::of(file, std::nullopt)});
    }
    LocatedDump* best = nullptr;
    // Every reading gets the usual crops before the first few get the long search.
    for (const bool isThorough : {false, true}) {
        for (LocatedDump& each : std::span(all).first(std::min<std::size_t>(all.size(), isThorough ? 3 : all.size()))) {
            const Registration found = registerDump(source, each.dump.smooth, isThorough, stop);
            each.registration = found.likeness > each.registration.likeness ? found : each.registration;
            best = best == nullptr || each.registration.likeness > best->registration.likeness + 0.02 ? &each : best;
            if (best->registration.likeness > Registration::kCertain) {
                return *best;
            }
        }
    }
    return best != nullptr && best->registration.likeness > Registration::kRelated ? std::optional(*best) : std::nullopt;
}

}  // namespace tl
