// Between Python's arrays and tensors.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "core/io/common/loaded_tensor.h"

namespace tl::python {

namespace nb = nanobind;

using ForeignArray = nb::ndarray<nb::ro, nb::device::cpu>;

struct ArrayReading {
    std::optional<Layout> layout;
    std::optional<Alpha> alpha;
    /// An array for a comparison is always copied, since the comparison outlives the call.
    LoadPurpose purpose = LoadPurpose::Computing;
};

/// It borrows the array's memory where it can, so the array must outlive it. Throws UserError.
LoadedTensor tensorFrom(const ForeignArray& array, const ArrayReading& reading);

/// The tensor, or a copy where a device, a file's cache or `input` shares its memory, since Python may write
/// to it.
Tensor ownedAlone(Tensor tensor, const Tensor& input);

/// NumPy's __array_interface__.
nb::dict arrayInterfaceOf(const Tensor& tensor);

}  // namespace tl::python
