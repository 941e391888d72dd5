#include "core/io/save.h"

#include <fmt/format.h>

#include "core/io/format_list.h"
#include "core/io/images/image_formats.h"

namespace tl {
namespace {

constexpr std::string_view kNumberMark = "{n}";

bool isNumbered(const std::filesystem::path& path) {
    return path.string().find(kNumberMark) != std::string::npos;
}

std::string withNumber(std::string name, std::int64_t number) {
    for (std::size_t at = name.find(kNumberMark); at != std::string::npos; at = name.find(kNumberMark, at)) {
        name.replace(at, kNumberMark.size(), std::to_string(number));
    }
    return name;
}

Region imageRegion(const TensorDesc& desc, std::int64_t index) {
    return {{.n = index}, {1, desc.size.c, desc.size.h, desc.size.w}};
}

const Format& outputFormat(const std::filesystem::path& path) {
    const Format* named = formatNamedBy(path);
    if (named != nullptr && named->write) {
        return *named;
    }
    std::vector<std::string> choices;
    for (const Format& format : allFormats()) {
        if (format.write) {
            choices.push_back('.' + format.extensions.front());
        }
    }
    throw UserError(fmt::format("{}; end the name in one of {}",
                                path.has_extension() ? path.extension().string() + " files cannot be written"
                                                     : "the extension picks the format",
                                fmt::join(choices, ", ")));
}

void requireFit(const Format& format, const TensorDesc& desc) {
    if (format.dependsOnLayout()) {
        desc.requireKnownLayout(fmt::format("a {} file", format.name));
    }
    const std::string obstacle = format.obstacle(desc);
    if (obstacle.empty()) {
        return;
    }
    std::vector<std::string> choices;
    for (const WritableFormat& other : formatsFor(desc)) {
        choices.push_back(fmt::format("{} (.{})", other.name, other.extensions.front()));
    }
    std::string remedy;
    if (format.obstacle(desc.cropped(imageRegion(desc, 0))).empty()) {
        remedy = "; or put {n} in the name for a file per image";
    }
    throw UserError(
        fmt::format("{} cannot hold {}. {} fits in {}{}; or export its 8-bit rendering with --as-shown",
                    format.name, obstacle, desc.text(), fmt::join(choices, ", "), remedy));
}

void requireFreeName(const std::filesystem::path& path, const SaveOptions& options) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
        throw UserError("cannot be written: it is a folder");
    }
    // A file is written beside its place and renamed, which would take a pipe or a device away.
    if (std::filesystem::is_other(path, ignored)) {
        throw UserError("cannot be written: it is a pipe or a device, not a file");
    }
    if (!options.replaceExisting && std::filesystem::exists(path, ignored)) {
        throw UserError("the file exists; --force replaces it");
    }
}

}  // namespace

SavedFiles saveTensor(const Tensor& tensor, const std::filesystem::path& path, const SaveOptions& options) {
    const TensorDesc& whole = tensor.desc();
    const auto regionOf = [&](std::int64_t index) {
        return isNumbered(path) ? imageRegion(whole, index) : whole.whole();
    };
    const TensorDesc desc = whole.cropped(regionOf(0));
    const Format& format = *namingFile(path, [&] {
        const Format& named = outputFormat(path);
        requireFit(named, desc);
        if (named.fidelity != Fidelity::Lossless && options.quality &&
            (options.quality < 1 || options.quality > 100)) {
            throw UserError(fmt::format("the quality is {}; it must be from 1 to 100", *options.quality));
        }
        return &named;
    });

    const std::vector<std::filesystem::path> targets = outputPaths(whole, path);
    std::vector<std::int64_t> wanted;
    for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
        if (std::error_code ignored;
            !options.keepsExisting || !std::filesystem::exists(targets[i], ignored)) {
            namingFile(targets[i], [&] { requireFreeName(targets[i], options); });
            wanted.push_back(i);
        }
    }
    SavedFiles saved;
    for (const std::int64_t i : wanted) {
        namingFile(targets[i], [&] { format.write(tensor.cropped(regionOf(i)), targets[i], options); });
        saved.paths.push_back(targets[i]);
    }
    for (std::string& note : format.writeNotes(desc)) {
        saved.notes.push_back({NoteKind::Output, std::move(note)});
    }
    return saved;
}

SavedFiles saveTensors(const std::vector<NamedTensor>& tensors, const std::filesystem::path& path,
                       const SaveOptions& options) {
    checkHoldsSeveral(path);
    const Format& format = outputFormat(path);
    namingFile(path, [&] {
        requireFreeName(path, options);
        format.writeNamed(tensors, path);
    });
    SavedFiles saved{{path}};
    for (const auto& [name, tensor] : tensors) {
        for (const std::string& note : format.writeNotes(tensor.desc())) {
            saved.notes.push_back({NoteKind::Output, fmt::format("for {}, {}", name, note)});
        }
    }
    return saved;
}

void checkHoldsSeveral(const std::filesystem::path& path) {
    namingFile(path, [&] {
        if (!outputFormat(path).writeNamed || isNumbered(path)) {
            throw UserError("results are kept under their names only in one npz or safetensors file");
        }
    });
}

std::string encodeAsPng(const Tensor& picture) {
    requireFit(outputFormat("picture.png"), picture.desc());
    const std::vector<unsigned char> file = encodePngFile(picture);
    return {file.begin(), file.end()};
}

void checkOutputFormat(const std::filesystem::path& path) {
    namingFile(path, [&] { outputFormat(path); });
}

std::vector<std::filesystem::path> outputPaths(const TensorDesc& desc, const std::filesystem::path& path) {
    std::vector<std::filesystem::path> paths(isNumbered(path) ? desc.size.n : 1);
    for (std::int64_t i = 0; i < std::ssize(paths); ++i) {
        paths[i] = withNumber(path, i);
    }
    return paths;
}

std::vector<WritableFormat> formatsFor(const TensorDesc& desc) {
    std::vector<WritableFormat> formats;
    for (const Format& format : allFormats()) {
        if (format.write && format.obstacle(desc).empty() &&
            !(desc.isLayoutAmbiguous && format.dependsOnLayout())) {
            formats.push_back({format.name, format.extensions, format.fidelity});
        }
    }
    return formats;
}

}  // namespace tl
