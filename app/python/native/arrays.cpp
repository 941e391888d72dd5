#include "app/python/native/arrays.h"

#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "core/base/errors.h"
#include "core/io/common/stored_array.h"

namespace tl::python {
namespace {

StoredType storedTypeOf(const nb::dlpack::dtype& type) {
    // By DLPack's codes.
    constexpr std::array kPrefixes{"s", "u", "f", "", "bf"};
    const std::string name =
        type.code < kPrefixes.size() ? fmt::format("{}{}", kPrefixes.at(type.code), type.bits) : "";
    const StoredTraits* traits =
        findStoredType(&StoredTraits::name, type == nb::dtype<bool>() ? "bool" : name);
    if (traits == nullptr || type.lanes != 1) {
        throw UserError("the array must hold real numbers: integers, floats, bfloat16 or booleans");
    }
    return traits->type;
}

}  // namespace

LoadedTensor tensorFrom(const ForeignArray& array, const ArrayReading& reading) {
    const StoredType type = storedTypeOf(array.dtype());
    const Shape shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
    const Shape strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
    const std::span bytes(static_cast<const std::byte*>(array.data()),
                          checkedByteCount(shape, traitsOf(type).size));
    bool isDense = true;
    std::int64_t pitch = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; pitch *= shape[axis]) {
        isDense = isDense && (shape[axis] == 1 || strides[axis] == pitch);
    }
    const bool borrows = isDense && reading.purpose == LoadPurpose::Computing;
    // A kernel reads at most 16 aligned bytes at once, or eight elements.
    const int alignment = std::max(16, 8 * traitsOf(type).size);
    StoredArray stored{type, shape, borrows ? Bytes::borrowing(bytes, alignment) : Bytes(bytes.size())};
    if (!borrows && !bytes.empty()) {
        gather(bytes.data(), shape, strides, traitsOf(type).size, stored.bytes.data());
    }
    LoadedTensor loaded = toTensor(std::move(stored), reading.layout, reading.purpose);
    if (reading.alpha) {
        TensorDesc desc = loaded.tensor.desc();
        desc.alpha = desc.size.c > 1 ? *reading.alpha : Alpha::Unstated;
        loaded.tensor = loaded.tensor.reinterpreted(desc);
    }
    return loaded;
}

Tensor ownedAlone(Tensor tensor, const Tensor& input) {
    const bool isShared = tensor.storage().use_count() > 1 || tensor.bytes().data() == input.bytes().data();
    return isShared ? Tensor(tensor.desc(), Bytes::copyOf(tensor.bytes())) : std::move(tensor);
}

nb::dict arrayInterfaceOf(const Tensor& tensor) {
    nb::dict interface;
    interface["version"] = 3;
    interface["shape"] = nb::tuple(nb::cast(tensor.desc().shape()));
    interface["typestr"] = fmt::format("<{}", traitsOf(tl::storedTypeOf(tensor.desc().dtype)).npyCode);
    interface["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.bytes().data()), false);
    return interface;
}

}  // namespace tl::python
