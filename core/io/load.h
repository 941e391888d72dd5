#pragma once

#include "core/io/common/file_ref.h"
#include "core/io/common/input_options.h"
#include "core/io/common/loaded_tensor.h"
#include "core/tensor/number_array.h"

// Any thread may call these. They throw UserError with the file's name and the cause.
namespace tl {

LoadedTensor loadTensor(const FileRef& file, const InputOptions& options = {},
                        LoadPurpose purpose = LoadPurpose::Computing);
/// Reads a table, a kernel or weights from a text or tensor file, in its stored shape and full precision.
/// A .cube file comes as Cube::toArray gives it.
NumberArray loadArray(const FileRef& file);
/// Empty for a file that holds one unnamed array or picture.
std::vector<FileEntry> listEntries(const std::filesystem::path& path);

/// Lower-case and without the dot.
std::vector<std::string> readableExtensions();
/// The folder's visible files of known formats, tables excepted, sorted bytewise.
std::vector<std::filesystem::path> listFolder(const std::filesystem::path& folder);
/// The folder's visible files that `listFolder` leaves out, sorted bytewise.
std::vector<std::filesystem::path> listPassedOver(const std::filesystem::path& folder);
/// Whether the extension says that the file has no header, so that loading needs RawOptions.
bool isRawFile(const std::filesystem::path& path);

}  // namespace tl
