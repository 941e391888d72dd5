#include "core/io/load.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/io/arrays/array_formats.h"
#include "core/io/format_list.h"
#include "core/io/tables/csv.h"
#include "core/io/tables/cube_file.h"

namespace tl {
namespace {

/// Where one of several arrays must be picked, the error gives each one's shape and type.
StoredArray readOrList(const Format& format, const FileRef& file, const InputOptions& options) try {
    return format.read(file, options);
} catch (const UserError& error) {
    if (error.kind() != ErrorKind::NeedsEntry || !format.list) {
        throw;
    }
    constexpr std::size_t kMostListed = 40;
    const std::vector<FileEntry> entries = format.list(file.path);
    std::string message = error.what();
    for (const FileEntry& entry : std::span(entries).first(std::min(entries.size(), kMostListed))) {
        message += fmt::format("\n  {}  {} {}", entry.name, formatShape(entry.shape), entry.typeName);
    }
    throw UserError(message, error.kind());
}

StoredArray readStored(const FileRef& file, const InputOptions& options) {
    const Format format = options.raw ? rawFormat() : formatOfFile(file.path);
    if (!file.entry.empty() && !format.list && format.kind != FormatKind::Refused) {
        throw UserError("it holds one unnamed array; leave out #" + file.entry);
    }
    StoredArray array = readOrList(format, file, options);
    if (const Format* named = formatNamedBy(file.path); named && named->name != format.name && !options.raw) {
        array.notes.push_back(fmt::format("it is named as {} but holds {} data, and is loaded as that",
                                          named->name, format.name));
    }
    return array;
}

bool isImageOrTensor(const std::filesystem::path& path) {
    const Format* format = formatNamedBy(path);
    return format != nullptr && format->kind != FormatKind::Table && format->kind != FormatKind::Refused;
}

std::vector<std::filesystem::path> visibleFiles(const std::filesystem::path& folder) {
    const auto isVisibleFile = [](const std::filesystem::directory_entry& entry) {
        std::error_code ignored;
        return !entry.path().filename().string().starts_with('.') && entry.is_regular_file(ignored);
    };
    std::vector<std::filesystem::path> files;
    try {
        std::ranges::copy_if(std::filesystem::directory_iterator(folder), std::back_inserter(files),
                             isVisibleFile);
    } catch (const std::filesystem::filesystem_error& error) {
        throw UserError(folder.string() + ": cannot be listed: " + error.code().message());
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace

LoadedTensor loadTensor(const FileRef& file, const InputOptions& options, LoadPurpose purpose) {
    return namingFile(file.text(),
                      [&] { return toTensor(readStored(file, options), options.layout, purpose); });
}

NumberArray loadArray(const FileRef& file) {
    return namingFile(file.text(), [&] {
        if (extensionOf(file.path) == "cube") {
            constexpr std::int64_t kMostCubeBytes = std::int64_t{1} << 30;
            return parseCube(readAllText(file.path, kMostCubeBytes)).toArray();
        }
        // A table that is read as a tensor is rounded to f32.
        const bool isTable = formatOfFile(file.path).kind == FormatKind::Table && file.entry.empty();
        return isTable ? readTable(file.path).numbers : toNumbers(readStored(file, {}));
    });
}

std::vector<FileEntry> listEntries(const std::filesystem::path& path) {
    return namingFile(path, [&] {
        const Format& format = formatOfFile(path);
        return format.list ? format.list(path) : std::vector<FileEntry>();
    });
}

std::vector<std::string> readableExtensions() {
    std::vector<std::string> extensions;
    for (const Format& format : allFormats()) {
        if (format.kind != FormatKind::Refused) {
            extensions.insert(extensions.end(), format.extensions.begin(), format.extensions.end());
        }
    }
    return extensions;
}

std::vector<std::filesystem::path> listFolder(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files = visibleFiles(folder);
    std::erase_if(files, std::not_fn(isImageOrTensor));
    return files;
}

std::vector<std::filesystem::path> listPassedOver(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files = visibleFiles(folder);
    std::erase_if(files, isImageOrTensor);
    return files;
}

bool isRawFile(const std::filesystem::path& path) {
    const Format* format = formatNamedBy(path);
    return format != nullptr && format->kind == FormatKind::Raw;
}

}  // namespace tl
