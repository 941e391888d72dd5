#include "core/io/images/tiff/tiff_metadata.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/number_text.h"
#include "core/io/images/tiff/tiff_storage.h"

namespace tl {
namespace {

constexpr ttag_t kMetaMorphPlanesTag = 33629;

struct Field {
    std::uint32_t count = 0;
    const char* data = nullptr;
};

/// libtiff gives a count before the values of the tags that it does not know, and of few that it does.
Field countedField(TIFF* tiff, ttag_t tag) {
    Field field;
    const TIFFField* kind = TIFFFindField(tiff, tag, TIFF_ANY);
    if (kind && TIFFFieldSetGetCountSize(kind) == sizeof(field.count)) {
        TIFFGetField(tiff, tag, &field.count, &field.data);
    }
    return field;
}

std::string_view textField(TIFF* tiff, ttag_t tag) {
    const TIFFField* kind = TIFFFindField(tiff, tag, TIFF_ASCII);
    if (kind && TIFFFieldPassCount(kind) != 0) {
        const Field field = countedField(tiff, tag);
        const std::string_view text(field.data, field.count);
        return text.substr(0, text.find('\0'));
    }
    const char* text = "";
    if (kind) {
        TIFFGetField(tiff, tag, &text);
    }
    return text;
}

/// The text after `opening`, up to one of `closers`. Empty where `opening` is missing.
std::string_view between(std::string_view text, std::string_view opening, std::string_view closers) {
    const std::size_t at = text.find(opening);
    text = at == std::string_view::npos ? "" : text.substr(at + opening.size());
    return text.substr(0, text.find_first_of(closers));
}

std::int64_t countIn(std::string_view text) {
    return numberFrom<std::uint32_t>(text).value_or(1);
}

struct StackAxis {
    std::string_view plural;
    std::int64_t length;
};

/// `axes` has the slowest first. A stack along time or depth alone needs no note.
void noteAxes(std::vector<StackAxis> axes, std::vector<std::string>& notes) {
    std::erase_if(axes, [](const StackAxis& axis) { return axis.length < 2; });
    if (axes.empty() || (axes.size() == 1 && axes.front().plural != "channels")) {
        return;
    }
    std::vector<std::string> lengths;
    std::ranges::transform(axes, std::back_inserter(lengths), [](const StackAxis& axis) {
        return fmt::format("{} {}", axis.length, axis.plural);
    });
    notes.push_back(
        fmt::format("it is a hyperstack of {}; these axes are folded into n, the last one fastest",
                    fmt::join(lengths, " × ")));
}

void readImageJ(std::string_view description, bool hasSamples, TiffMetadata& metadata) {
    const auto valueOf = [description](std::string_view key) {
        return between(description, fmt::format("\n{}=", key), "\r\n");
    };
    const std::int64_t channels = countIn(valueOf("channels"));
    const std::int64_t slices = countIn(valueOf("slices"));
    const std::int64_t times = countIn(valueOf("frames"));
    metadata.stackPlanes = countIn(valueOf("images"));
    const bool channelsArePages = !hasSamples || metadata.stackPlanes == channels * slices * times;
    noteAxes({{"time points", times}, {"slices", slices}, {"channels", channelsArePages ? channels : 1}},
             metadata.notes);
    if (!valueOf("cf").empty()) {
        metadata.notes.push_back(fmt::format("its ImageJ calibration, with c0={} and c1={}, is not applied",
                                             valueOf("c0"), valueOf("c1")));
    }
}

void readOme(std::string_view description, std::int64_t samples, TiffMetadata& metadata) {
    const auto valueOf = [description](std::string_view key) {
        return between(description, fmt::format(" {}=\"", key), "\"");
    };
    std::vector<StackAxis> axes;
    for (const char letter : valueOf("DimensionOrder")) {
        const std::int64_t length = countIn(valueOf(fmt::format("Size{}", letter)));
        if (letter == 'C') {
            axes.push_back({"channels", length / samples});
        } else if (letter == 'Z' || letter == 'T') {
            axes.push_back({letter == 'Z' ? "slices" : "time points", length});
        }
    }
    std::ranges::reverse(axes);
    noteAxes(axes, metadata.notes);
}

/// tifffile describes an array as in {"shape": [2, 3, 480, 640]}.
void readShaped(std::string_view description, const TiffStorage& storage, TiffMetadata& metadata) {
    const std::string_view lengths = between(description, "\"shape\": [", "]");
    Shape shape;
    for (std::size_t at = 0; at < lengths.size(); at = std::min(lengths.find(", ", at), lengths.size()) + 2) {
        shape.push_back(countIn(between(lengths.substr(at), "", ",")));
    }
    std::erase(shape, 1);
    if (between(description, "\"truncated\": ", ",}") == "true") {
        metadata.stackPlanes = checkedByteCount(shape, static_cast<int>(storage.sampleBytes())) /
                               std::max<std::int64_t>(1, storage.byteCount());
    }
    const Shape page{storage.height, storage.width, storage.channels};
    if (std::ssize(shape) > std::ssize(page) - std::ranges::count(page, 1) + 1) {
        metadata.notes.push_back(
            fmt::format("it is a stack of shape {}, whose first axes are folded into n", formatShape(shape)));
    }
}

}  // namespace

TiffMetadata::TiffMetadata(TIFF* tiff) {
    const TiffStorage storage(tiff);
    const std::string_view description = textField(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (description.starts_with("ImageJ=") || description.starts_with("SCIFIO=")) {
        readImageJ(description, storage.channels > 1, *this);
    } else if (description.starts_with("{\"")) {
        readShaped(description, storage, *this);
    } else if (description.find("<OME") != std::string_view::npos) {
        readOme(description, storage.channels, *this);
    }
    stackPlanes = std::max<std::int64_t>(stackPlanes, countedField(tiff, kMetaMorphPlanesTag).count);

    if (const std::string_view text = textField(tiff, TIFFTAG_GDAL_NODATA); !text.empty()) {
        nodata = numberFrom<double>(text).value_or(0);
        notes.push_back(
            fmt::format("its nodata value, {}, marks missing pixels and is kept as stored", text));
    }
    const std::string_view gdal = textField(tiff, TIFFTAG_GDAL_METADATA);
    const std::string_view scale = between(gdal, "role=\"scale\">", "<");
    const std::string_view offset = between(gdal, "role=\"offset\">", "<");
    if (numberFrom<double>(scale).value_or(1) != 1 || numberFrom<double>(offset).value_or(0) != 0) {
        notes.push_back(fmt::format("its scale of {} and offset of {} are not applied",
                                    scale.empty() ? "1" : scale, offset.empty() ? "0" : offset));
    }
}

}  // namespace tl
