#include "core/explain/memory/dump_picture.h"

#include <algorithm>

#include "core/explain/memory/blank_lines.h"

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

/// Bytes with the wrong sign have their two halves in each other's place. Nothing unless putting them back
/// leaves less than that share of the jumps.
std::optional<Plane> unwrapped(const Plane& plane, double share) {
    const Interval range = rangeOfKnown(plane.values);
    Plane moved = plane;
    for (float& value : moved.values) {
        value += value < range.low + range.width() / 2 ? static_cast<float>(range.width() * 256 / 255) : 0;
    }
    return jumpsIn(moved) < share * jumpsIn(plane) ? std::optional(moved) : std::nullopt;
}

std::vector<float> paddingOf(const Picture& values, const Picture& shown) {
    const int height = values[0].height;
    const int width = values[0].width;
    for (const auto& [y, x] :
         {std::pair(0, width / 2), {height / 2, 0}, {height / 2, width - 1}, {height - 1, width / 2}}) {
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

/// Whether an outermost line was hidden although it varies, and is the same as the next.
bool hasRepeatedEdge(const Plane& values, const Plane& shown) {
    return std::ranges::any_of(
        std::array{std::pair(0, 1), std::pair(values.height - 1, values.height - 2)}, [&](auto rows) {
            const std::span edge = values.row(rows.first);
            return values.height > 1 && std::ranges::none_of(shown.row(rows.first), isKnown) &&
                   rangeOfKnown(edge).width() > 0 && std::ranges::equal(edge, values.row(rows.second));
        });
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
    dump.repeatsEdge = hasRepeatedEdge(dump.values[0], dump.shown[0]) ||
                       hasRepeatedEdge(dump.values[0].transposed(), dump.shown[0].transposed());
    dump.padding = paddingOf(dump.values, dump.shown);
    dump.isWrapped =
        std::ranges::any_of(dump.shown, [](const Plane& plane) { return unwrapped(plane, 0.5).has_value(); });
    for (const Plane& plane : dump.shown) {
        // Where one channel shows it clearly, another may have only a few bytes past 127.
        dump.smooth.push_back(dump.isWrapped ? unwrapped(plane, 1).value_or(plane) : plane);
    }
    return dump;
}

}  // namespace tl
