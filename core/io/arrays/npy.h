#pragma once

#include "core/io/common/stored_array.h"

// The npy stream, which is a file of its own or a member of an npz.
namespace tl {

StoredArray readNpy(ByteSource& source);
/// Reads only the header.
FileEntry describeNpy(ByteSource& source, const std::string& name);
/// What precedes the tensor's bytes.
std::string npyHeader(StoredType type, const Shape& shape);

}  // namespace tl
