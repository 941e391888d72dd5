#pragma once

#include <filesystem>
#include <string_view>

namespace tl {

/// One of the modules and helper programs that are installed beside the program.
std::filesystem::path libraryFile(std::string_view fileName);

/// For a client that is not the program, before it does anything else.
void setLibraryFolder(const std::filesystem::path& folder);

/// Loads one of the program's modules, and finds a function of it. Throws UserError where that fails, whose
/// message starts with `need`.
void* moduleEntry(std::string_view fileName, const char* function, std::string_view need);

}  // namespace tl
