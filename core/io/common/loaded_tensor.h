#pragma once

#include <optional>

#include "core/base/note.h"
#include "core/tensor/stored_form.h"
#include "core/tensor/tensor.h"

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

}  // namespace tl
