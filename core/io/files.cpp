#include "core/io/files.h"

#include "core/io/common/streams.h"

namespace tl {

std::string readText(const std::filesystem::path& path, std::int64_t maxBytes) {
    return namingFile(path, [&] { return readAllText(path, maxBytes); });
}

void writeFile(const std::filesystem::path& path, std::string_view contents) {
    namingFile(path, [&] { writeAtomically(path, {bytesOf(contents)}); });
}

}  // namespace tl
