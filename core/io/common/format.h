#pragma once

#include <functional>

#include "core/io/common/file_ref.h"
#include "core/io/common/input_options.h"
#include "core/io/common/save_options.h"
#include "core/io/common/stored_array.h"

namespace tl {

enum class FormatKind : std::uint8_t { Image, Tensor, Raw, Table };

/// All that loading and saving know about one file format. What it cannot do is left empty.
struct Format {
    std::string name;
    FormatKind kind = FormatKind::Tensor;
    /// Lower-case and without the dot; the usual one first.
    std::vector<std::string> extensions;
    /// Its files start with one of these, in which '?' is any byte.
    std::vector<std::string_view> signatures;
    Fidelity fidelity = Fidelity::Lossless;

    std::function<StoredArray(const FileRef&, const InputOptions&)> read;
    std::function<std::vector<FileEntry>(const std::filesystem::path&)> list;

    /// What keeps such a tensor out of one file, as in "f32 values". Empty where it fits.
    std::function<std::string(const TensorDesc&)> obstacle = [](const TensorDesc&) { return ""; };
    std::function<void(const Tensor&, const std::filesystem::path&, const SaveOptions&)> write;
    /// What the user must know to read such a tensor back. Empty where it simply loads.
    std::function<std::string(const TensorDesc&)> reloadNote = [](const TensorDesc&) { return ""; };
};

/// Lower-case and without the dot.
std::string extensionOf(const std::filesystem::path& path);

/// A `reloadNote` for formats that store a shape but no layout.
std::string layoutNote(const TensorDesc& desc);

}  // namespace tl
