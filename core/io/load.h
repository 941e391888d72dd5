#pragma once

#include "core/io/file_ref.h"
#include "core/io/input_options.h"
#include "core/tensor/note.h"
#include "core/tensor/number_array.h"
#include "core/tensor/stored_form.h"
#include "core/tensor/tensor.h"

// Any thread may call these. They throw UserError with the file's name and the cause.
namespace tl {

struct LoadedTensor {
    Tensor tensor;
    /// Whatever loading changed or assumed, in the user's words.
    std::vector<Note> notes;
    /// Neither the file nor the user states it.
    bool layoutIsGuessed = false;
    /// Set where the file holds another type than the tensor.
    std::optional<StoredForm> storedForm;
};

enum class LoadPurpose : std::uint8_t {
    /// Values that the tensor's type cannot hold are refused.
    Computing,
    /// 64-bit values are kept beside the tensor, which only stands in for them and may saturate.
    Comparing,
};

/// An array or page inside a file.
struct FileEntry {
    std::string name;
    Shape shape;
    /// As stored, which may be a type that loads as another, such as bf16.
    std::string typeName;
};

LoadedTensor loadTensor(const FileRef& file, const InputOptions& options = {},
                        LoadPurpose purpose = LoadPurpose::Computing);
/// Reads a table, a kernel or weights from a text or tensor file, in its stored shape and full precision.
/// A .cube file comes as Cube::toArray gives it, and a .cl file as its bytes.
NumberArray loadArray(const FileRef& file);
/// Empty for a file that holds one unnamed array or picture.
std::vector<FileEntry> listEntries(const std::filesystem::path& path);

/// Lower-case and without the dot.
std::vector<std::string> readableExtensions();
/// The folder's visible files of known formats, tables excepted, sorted bytewise.
std::vector<std::filesystem::path> listFolder(const std::filesystem::path& folder);
/// Whether the extension says that the file has no header, so that loading needs RawOptions.
bool isRawFile(const std::filesystem::path& path);

}  // namespace tl
