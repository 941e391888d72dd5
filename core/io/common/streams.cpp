#include "core/io/common/streams.h"

#include <QSaveFile>
#include <QStringDecoder>
#include <algorithm>
#include <limits>

#include <fmt/core.h>

namespace tl {
namespace {

std::int64_t sizeOfFile(const std::filesystem::path& path) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) {
        throw UserError("cannot be read: " + error.message());
    }
    return static_cast<std::int64_t>(size);
}

}  // namespace

void ByteSource::require(std::int64_t count) const {
    if (count > remaining_) {
        throw UserError(
            fmt::format("the file is truncated: it declares {} bytes where {} remain", count, remaining_));
    }
}

void ByteSource::consume(std::int64_t count) {
    require(count);
    remaining_ -= count;
}

void ByteSource::read(std::span<std::byte> target) {
    consume(std::ssize(target));
    fill(target);
}

std::string ByteSource::readString(std::int64_t count) {
    require(count);
    std::string text(count, '\0');
    read(std::as_writable_bytes(std::span(text)));
    return text;
}

std::int64_t ByteSource::readLength(int width) {
    std::uint64_t length = 0;
    read(std::as_writable_bytes(std::span(&length, 1)).first(width));
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(length, std::numeric_limits<std::int64_t>::max()));
}

InputFile::InputFile(const std::filesystem::path& path)
    : ByteSource(sizeOfFile(path)), stream_(path, std::ios::binary) {
    if (!stream_) {
        throw UserError("cannot be read: " + std::generic_category().message(errno));
    }
}

void InputFile::skip(std::int64_t count) {
    consume(count);
    stream_.seekg(count, std::ios::cur);
}

void InputFile::fill(std::span<std::byte> target) {
    if (!stream_.read(reinterpret_cast<char*>(target.data()), std::ssize(target))) {
        throw UserError("the file was cut short or lost while it was being read");
    }
}

std::string readAllText(const std::filesystem::path& path, std::int64_t maxBytes) {
    InputFile file(path);
    if (file.remaining() > maxBytes) {
        throw UserError(fmt::format("the file has {} bytes; the limit is {:g} MiB", file.remaining(),
                                    static_cast<double>(maxBytes) / (1U << 20U)));
    }
    const std::string bytes = file.readString(file.remaining());
    QStringDecoder decoder(QStringDecoder::encodingForData(bytes).value_or(QStringDecoder::Utf8));
    return QString(decoder(bytes)).toStdString();
}

void makeParentFolders(const std::filesystem::path& path) {
    std::error_code error;
    if (path.has_parent_path()) {
        std::filesystem::create_directories(path.parent_path(), error);
    }
    if (error) {
        throw UserError("its folder cannot be made: " + error.message());
    }
}

void writeAtomically(const std::filesystem::path& path,
                     const std::vector<std::span<const std::byte>>& parts) {
    QSaveFile file(QString::fromStdString(path.string()));
    if (file.fileName().toStdString() != path.string()) {
        throw UserError("cannot be written: its name is not valid UTF-8");
    }
    if (std::error_code ignored; std::filesystem::is_other(path, ignored)) {
        throw UserError("cannot be written: it is a pipe or a device, not a file");
    }
    makeParentFolders(path);
    const auto write = [&file](std::span<const std::byte> part) {
        // A write that fills the disk is only short. The next one names the cause.
        while (!part.empty()) {
            const qint64 written = file.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
            if (written <= 0) {
                return false;
            }
            part = part.subspan(written);
        }
        return true;
    };
    // Unbuffered, because Qt 6.4 commits even when its own last flush fails.
    if (!file.open(QIODevice::WriteOnly | QIODevice::Unbuffered) || !std::ranges::all_of(parts, write) ||
        !file.commit()) {
        throw UserError("cannot be written: " + file.errorString().toStdString());
    }
}

}  // namespace tl
