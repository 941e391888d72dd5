#include "core/io/common/stored_array.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/io/common/float8.h"
#include "core/tensor/element.h"
#include "core/tensor/layout_guess.h"

namespace tl {
namespace {

bool isTensorType(StoredType type) {
    return type <= StoredType::F32;
}

std::int64_t elementCount(const StoredArray& array) {
    return std::ssize(array.bytes.span()) / traitsOf(array.type).size;
}

float loadBrainFloat(const std::byte* data, std::int64_t index) {
    return std::bit_cast<float>(std::uint32_t{loadAs<std::uint16_t>(data, index)} << 16U);
}

double valueAt(const StoredArray& array, std::int64_t index) {
    const std::byte* data = array.bytes.data();
    switch (array.type) {
    case StoredType::Bool: return data[index] == std::byte{0} ? 0 : 1;
    case StoredType::U64: return static_cast<double>(loadAs<std::uint64_t>(data, index));
    case StoredType::S64: return static_cast<double>(loadAs<std::int64_t>(data, index));
    case StoredType::BF16: return loadBrainFloat(data, index);
    case StoredType::F64: return loadAs<double>(data, index);
    default:
        return isTensorType(array.type) ? loadElement(static_cast<DType>(array.type), data, index)
                                        : decodeFloat8(array.type, loadAs<std::uint8_t>(data, index));
    }
}

/// Of the finite values.
Interval rangeOf(const StoredArray& array) {
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (std::int64_t i = 0, count = elementCount(array); i < count; ++i) {
        if (const double value = valueAt(array, i); std::isfinite(value)) {
            range = {std::min(range.low, value), std::max(range.high, value)};
        }
    }
    return range;
}

/// Nothing for integers that do not fit in 32 bits.
std::optional<DType> tensorTypeFor(const StoredArray& array) {
    if (traitsOf(array.type).significantBits > 0) {
        return DType::F32;
    }
    if (array.type == StoredType::Bool) {
        return DType::U8;
    }
    const Interval range = rangeOf(array);
    for (const DType type : {array.type == StoredType::S64 ? DType::S32 : DType::U32, DType::U32}) {
        if (range.low >= limitsOf(type).low && range.high <= limitsOf(type).high) {
            return type;
        }
    }
    return std::nullopt;
}

struct Converted {
    Bytes bytes;
    /// Finite values that became infinite, and others than 0 that became 0.
    std::int64_t overflows = 0;
    std::int64_t underflows = 0;
};

template <class Target>
Converted convertValues(const StoredArray& array) {
    const std::int64_t count = elementCount(array);
    Converted converted{Bytes(count * sizeof(Target))};
    auto* target = reinterpret_cast<Target*>(converted.bytes.data());
    for (std::int64_t i = 0; i < count; ++i) {
        const double value = valueAt(array, i);
        target[i] = static_cast<Target>(value);
        converted.overflows += std::isinf(target[i]) && !std::isinf(value) ? 1 : 0;
        converted.underflows += target[i] == 0 && value != 0 ? 1 : 0;
    }
    return converted;
}

Converted convertValues(const StoredArray& array, DType type) {
    switch (type) {
    case DType::U8: return convertValues<std::uint8_t>(array);
    case DType::U32: return convertValues<std::uint32_t>(array);
    case DType::S32: return convertValues<std::int32_t>(array);
    default: return convertValues<float>(array);
    }
}

/// Gives an array of another type than a tensor's the nearest such type, and returns the form that it had.
StoredForm convertToTensorType(StoredArray& array, LoadPurpose purpose) {
    const StoredTraits& stored = traitsOf(array.type);
    const std::optional<DType> fitting = tensorTypeFor(array);
    const DType type = fitting.value_or(DType::F32);
    Converted converted = convertValues(array, type);
    StoredForm form{stored.name, stored.significantBits, array.type != StoredType::U64};
    if (purpose == LoadPurpose::Comparing && stored.size == 8) {
        form.wideValues = std::make_shared<const Bytes>(std::move(array.bytes));
    } else if (!fitting || converted.overflows > 0) {
        const Interval range = rangeOf(array);
        throw UserError(
            fmt::format("its {} values run from {} to {}, which does not fit in {}; scale them down first",
                        stored.name, range.low, range.high, fitting ? "f32" : "32 bits"));
    } else {
        array.notes.push_back(fmt::format("{} values are {} {}", stored.name,
                                          array.type == StoredType::F64 ? "rounded to" : "loaded exactly as",
                                          nameOf(type)));
        if (converted.underflows > 0) {
            array.notes.push_back(fmt::format("values too small for f32 became 0: {}", converted.underflows));
        }
    }
    array.type = storedTypeOf(type);
    array.bytes = std::move(converted.bytes);
    return form;
}

void requireValues(const StoredArray& array) {
    if (array.bytes.size() == 0) {
        throw UserError(fmt::format("the array is empty: its shape is {}", formatShape(array.shape)));
    }
}

/// Returns the end of what it wrote.
std::byte* gatherPieces(const std::byte* first, std::span<const std::int64_t> shape,
                        std::span<const std::int64_t> strides, std::int64_t itemBytes,
                        std::int64_t pieceBytes, std::byte* target) {
    if (shape.empty()) {
        return std::copy_n(first, pieceBytes, target);
    }
    for (std::int64_t i = 0; i < shape[0]; ++i) {
        const std::byte* source = first + i * strides[0] * itemBytes;
        if (shape.size() > 1) {
            target =
                gatherPieces(source, shape.subspan(1), strides.subspan(1), itemBytes, pieceBytes, target);
        } else if (pieceBytes == 1) {
            *target++ = *source;
        } else {
            target = std::copy_n(source, pieceBytes, target);
        }
    }
    return target;
}

std::string listOfNames(const std::vector<std::string>& names) {
    constexpr std::size_t kMaxListed = 12;
    const auto listed = std::span(names).first(std::min(names.size(), kMaxListed));
    return fmt::format("{}{}", fmt::join(listed, ", "), names.size() > kMaxListed ? ", …" : "");
}

}  // namespace

StoredArray readDense(ByteSource& source, StoredType type, const Shape& shape) {
    const std::int64_t size = checkedByteCount(shape, traitsOf(type).size);
    source.require(size);
    StoredArray array{type, shape, Bytes(size)};
    source.read(array.bytes.span());
    return array;
}

void reverseByteOrder(StoredArray& array) {
    const std::size_t size = traitsOf(array.type).size;
    for (std::size_t at = 0; at < array.bytes.size(); at += size) {
        std::ranges::reverse(array.bytes.span().subspan(at, size));
    }
}

void gather(const std::byte* first, const Shape& shape, const Shape& strides, std::int64_t itemBytes,
            std::byte* target) {
    // The innermost axes that are dense already are copied as one piece.
    std::size_t rank = shape.size();
    std::int64_t run = 1;
    while (rank > 0 && (strides[rank - 1] == run || shape[rank - 1] == 1)) {
        run *= shape[--rank];
    }
    gatherPieces(first, std::span(shape).first(rank), strides, itemBytes, run * itemBytes, target);
}

LoadedTensor toTensor(StoredArray array, const std::optional<Layout>& chosenLayout, LoadPurpose purpose) {
    requireValues(array);
    std::optional<StoredForm> form;
    if (!isTensorType(array.type)) {
        form = convertToTensorType(array, purpose);
    }
    const bool isGuessed = !chosenLayout && !array.layout;
    TensorDesc desc = describeArray(static_cast<DType>(array.type), array.shape,
                                    chosenLayout ? chosenLayout : array.layout);
    if (desc.shape() != array.shape) {
        array.notes.push_back(fmt::format("the stored shape, {}, is loaded as {}", formatShape(array.shape),
                                          formatShape(desc.shape())));
    }
    if (desc.layout == array.layout) {
        desc.alpha = desc.size.c > 1 ? array.alpha : Alpha::Unstated;
        desc.profile = array.profile;
    }
    LoadedTensor loaded{Tensor(desc, std::move(array.bytes)), {}, isGuessed, form};
    for (std::string& text : array.notes) {
        loaded.notes.push_back({NoteKind::Input, std::move(text)});
    }
    if (desc.isLayoutAmbiguous) {
        loaded.notes.push_back(
            {NoteKind::Layout,
             fmt::format("the shape does not settle the layout, which may be {} or {}",
                         desc.readings()[0].layout.name(), desc.readings()[1].layout.name())});
    } else if (isGuessed && array.shape.size() > 2) {
        loaded.notes.push_back(
            {NoteKind::Layout, fmt::format("the layout {} is a guess from the shape", desc.layout.name())});
    }
    return loaded;
}

NumberArray toNumbers(const StoredArray& array) {
    requireValues(array);
    NumberArray numbers{array.shape};
    numbers.values.resize(checkedByteCount(array.shape, sizeof(double)) / sizeof(double));
    for (std::int64_t i = 0; i < std::ssize(numbers.values); ++i) {
        numbers.values[i] = valueAt(array, i);
    }
    return numbers;
}

std::size_t pickEntry(const std::vector<std::string>& names, const std::string& wanted,
                      std::string_view plural) {
    if (names.empty()) {
        throw UserError(fmt::format("it holds no {}", plural));
    }
    if (wanted.empty() && names.size() > 1) {
        throw UserError(fmt::format("it holds {} {}: {}; pick one by adding #{} to the file's name",
                                    names.size(), plural, listOfNames(names), names.front()),
                        ErrorKind::NeedsEntry);
    }
    const auto found = wanted.empty() ? names.begin() : std::ranges::find(names, wanted);
    if (found == names.end()) {
        throw UserError(fmt::format("'{}' is not among its {}: {}", wanted, plural, listOfNames(names)));
    }
    return found - names.begin();
}

}  // namespace tl
