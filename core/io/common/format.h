#pragma once

#include <functional>

#include "core/io/common/file_ref.h"
#include "core/io/common/input_options.h"
#include "core/io/common/save_options.h"
#include "core/io/common/stored_array.h"

namespace tl {

enum class FormatKind : std::uint8_t { Image, Tensor, Raw, Table, Refused };

/// Camera raw files start with these too.
inline constexpr std::array<std::string_view, 4> kTiffSignatures{
    {{"II*\0", 4}, {"MM\0*", 4}, {"II+\0", 4}, {"MM\0+", 4}}};

/// All that loading and saving know about one file format. What it cannot do is left empty.
struct Format {
    std::string name;
    FormatKind kind = FormatKind::Tensor;
    /// Lower-case and without the dot; the usual one first.
    std::vector<std::string> extensions;
    /// Its files start with one of these, in which '?' is any byte.
    std::vector<std::string_view> signatures;
    bool mayLackSignature = false;
    Fidelity fidelity = Fidelity::Lossless;

    std::function<StoredArray(const FileRef&, const InputOptions&)> read;
    std::function<std::vector<FileEntry>(const std::filesystem::path&)> list;

    /// What keeps such a tensor out of one file, as in "f32 values". Empty where it fits.
    std::function<std::string(const TensorDesc&)> obstacle = [](const TensorDesc&) { return ""; };
    std::function<void(const Tensor&, const std::filesystem::path&, const SaveOptions&)> write;
    /// Set where one file can hold several tensors under their names.
    std::function<void(const std::vector<NamedTensor>&, const std::filesystem::path&)> writeNamed;
    /// What writing such a tensor converts, and what the user must know to read it back.
    std::function<std::vector<std::string>(const TensorDesc&)> writeNotes = [](const TensorDesc&) {
        return std::vector<std::string>();
    };

    /// Pictures and tables are written by rows and columns. The others hold a tensor's bytes in any layout.
    bool dependsOnLayout() const { return kind == FormatKind::Image || kind == FormatKind::Table; }
};

/// Lower-case and without the dot.
std::string extensionOf(const std::filesystem::path& path);

/// The `writeNotes` of formats that store a shape but no layout.
std::vector<std::string> layoutNotes(const TensorDesc& desc);

}  // namespace tl
