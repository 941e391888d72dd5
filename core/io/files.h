#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// These throw UserError with the file's name and the cause.
namespace tl {

/// A text file as UTF-8, without its byte-order mark. Refuses a file larger than `maxBytes`.
std::string readText(const std::filesystem::path& path, std::int64_t maxBytes);
/// Makes missing folders and writes the file whole or not at all.
void writeFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace tl
