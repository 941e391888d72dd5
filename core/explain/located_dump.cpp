#include "core/explain/located_dump.h"

#include <algorithm>

#include "core/compare/expected_file.h"
#include "core/explain/memory/reading_search.h"

namespace tl {

namespace {

/// Where the fault came before the normalising, the channels' constants lie over the picture as a pattern.
/// The values from one channel of the file are free of it.
Registration registerReading(const Picture& source, const DumpPicture& dump, bool isThorough,
                             const std::stop_token& stop) {
    const Registration whole = registerDump(source, dump.smooth, isThorough, stop);
    if (whole.likeness > Registration::kCertain || !dump.reading || !dump.reading->mixesChannels()) {
        return whole;
    }
    const Registration part =
        registerDump(source, dump.reading->inOneChannelOfFile(dump.smooth), isThorough, stop);
    return part.likeness > whole.likeness ? part : whole;
}

std::vector<LocatedDump> picturesOf(const Picture& source, const Tensor& file, const Dims& expected) {
    std::vector<LocatedDump> all;
    if (file.desc().size.n == 1) {
        for (const DumpReading& reading : likelyReadings(file, expected, std::ssize(source))) {
            all.push_back(
                {DumpPicture::of(file, reading.isAsStored() ? std::nullopt : std::optional(reading))});
        }
    }
    if (!isFlat(file.desc()) &&
        std::ranges::all_of(all, [](const LocatedDump& each) { return each.dump.reading.has_value(); })) {
        all.push_back({DumpPicture::of(file, std::nullopt)});
    }
    return all;
}

}  // namespace

std::optional<LocatedDump> locateDump(const Picture& source, const Tensor& file, const Dims& expected,
                                      const std::stop_token& stop) {
    std::vector<LocatedDump> all = picturesOf(source, file, expected);
    LocatedDump* best = nullptr;
    // Every reading gets the usual crops before the first few get the long search.
    for (const bool isThorough : {false, true}) {
        for (LocatedDump& each :
             std::span(all).first(std::min<std::size_t>(all.size(), isThorough ? 3 : all.size()))) {
            const Registration found = registerReading(source, each.dump, isThorough, stop);
            each.registration = found.likeness > each.registration.likeness ? found : each.registration;
            best = best == nullptr || each.registration.likeness > best->registration.likeness + 0.02 ? &each
                                                                                                      : best;
            if (best->registration.likeness > Registration::kCertain) {
                return *best;
            }
        }
    }
    return best != nullptr && best->registration.likeness > Registration::kRelated ? std::optional(*best)
                                                                                   : std::nullopt;
}

}  // namespace tl
