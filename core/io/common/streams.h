#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "core/base/errors.h"

// Inside this folder, an error states only its cause. Each public function adds the file with `namingFile`.
namespace tl {

template <class Work>
auto namingFile(const std::string& name, const Work& work) {
    try {
        return work();
    } catch (const UserError& error) {
        throw UserError(name + ": " + error.what(), error.kind());
    } catch (const std::bad_alloc&) {
        throw UserError(name + ": there is not enough memory");
    }
}

/// Bytes of a known count, read in order.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    std::int64_t remaining() const { return remaining_; }
    /// Throws where fewer than `count` bytes remain.
    void require(std::int64_t count) const;
    void read(std::span<std::byte> target);
    std::string readString(std::int64_t count);
    /// Reads a little-endian count of `width` bytes.
    std::int64_t readLength(int width);

protected:
    explicit ByteSource(std::int64_t size) : remaining_(size) {}
    void consume(std::int64_t count);

private:
    virtual void fill(std::span<std::byte> target) = 0;

    std::int64_t remaining_;
};

class InputFile : public ByteSource {
public:
    explicit InputFile(const std::filesystem::path& path);

    void skip(std::int64_t count);

private:
    void fill(std::span<std::byte> target) override;

    std::ifstream stream_;
};

/// Decodes as UTF-8, or as a byte-order mark says.
std::string readAllText(const std::filesystem::path& path, std::int64_t maxBytes);

inline std::span<const std::byte> bytesOf(std::string_view text) {
    return std::as_bytes(std::span(text));
}

void makeParentFolders(const std::filesystem::path& path);
/// The file appears, or replaces the old one, only once all of `parts` are written.
void writeAtomically(const std::filesystem::path& path, const std::vector<std::span<const std::byte>>& parts);

}  // namespace tl
