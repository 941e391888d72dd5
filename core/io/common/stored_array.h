#pragma once

#include "core/io/common/loaded_tensor.h"
#include "core/io/common/stored_type.h"
#include "core/io/common/streams.h"
#include "core/tensor/number_array.h"

namespace tl {

/// What every reader yields: values in their stored type and shape, dense, little-endian, last axis fastest.
struct StoredArray {
    StoredType type = StoredType::U8;
    Shape shape;
    Bytes bytes;
    /// Where the file states one.
    std::optional<Layout> layout;
    Alpha alpha = Alpha::Unstated;
    std::vector<std::string> notes;
    ColorProfile profile;
};

/// Checks the shape against the limits and the size of `source` before it allocates.
StoredArray readDense(ByteSource& source, StoredType type, const Shape& shape);
void reverseByteOrder(StoredArray& array);
/// Makes a dense array of `shape` from items that lie `strides` items apart. A stride may be negative.
void gather(const std::byte* first, const Shape& shape, const Shape& strides, std::int64_t itemBytes,
            std::byte* target);

LoadedTensor toTensor(StoredArray array, const std::optional<Layout>& chosenLayout, LoadPurpose purpose);
NumberArray toNumbers(const StoredArray& array);

/// The index of `wanted`, or of the only name where it is empty. Otherwise the error lists the names.
std::size_t pickEntry(const std::vector<std::string>& names, const std::string& wanted,
                      std::string_view plural);

}  // namespace tl
