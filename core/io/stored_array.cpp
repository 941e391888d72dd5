#include "core/io/stored_array.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/tensor/element.h"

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
    default: return loadElement(static_cast<DType>(array.type), data, index);
    }
}

DType narrowIntegerType(const StoredArray& array) {
    Interval range{valueAt(array, 0), valueAt(array, 0)};
    for (std::int64_t i = 1, count = elementCount(array); i < count; ++i) {
        const double value = valueAt(array, i);
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
    for (const DType type : {array.type == StoredType::S64 ? DType::S32 : DType::U32, DType::U32}) {
        if (range.low >= limitsOf(type).low && range.high <= limitsOf(type).high) {
            return type;
        }
    }
    throw UserError(fmt::format("its {} values run from {} to {}, which does not fit in 32 bits",
                                traitsOf(array.type).name, range.low, range.high));
}

template <class Target>
void convertValues(StoredArray& array) {
    const std::int64_t count = elementCount(array);
    Bytes converted(count * sizeof(Target));
    auto* target = reinterpret_cast<Target*>(converted.data());
    std::int64_t overflows = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        const double value = valueAt(array, i);
        target[i] = static_cast<Target>(value);
        overflows += std::isinf(target[i]) && !std::isinf(value) ? 1 : 0;
    }
    if (overflows > 0) {
        array.notes.push_back(fmt::format("values beyond the range of f32 became infinite: {}", overflows));
    }
    array.bytes = std::move(converted);
}

DType convertToTensorType(StoredArray& array) {
    if (isTensorType(array.type)) {
        return static_cast<DType>(array.type);
    }
    DType type = DType::F32;
    if (array.type == StoredType::Bool) {
        type = DType::U8;
    } else if (array.type == StoredType::U64 || array.type == StoredType::S64) {
        type = narrowIntegerType(array);
    }
    array.notes.push_back(fmt::format("{} values are {} {}", traitsOf(array.type).name,
                                      array.type == StoredType::F64 ? "rounded to" : "loaded exactly as",
                                      nameOf(type)));
    switch (type) {
    case DType::U8: convertValues<std::uint8_t>(array); break;
    case DType::U32: convertValues<std::uint32_t>(array); break;
    case DType::S32: convertValues<std::int32_t>(array); break;
    default: convertValues<float>(array); break;
    }
    return type;
}

void requireValues(const StoredArray& array) {
    if (array.bytes.size() == 0) {
        throw UserError(fmt::format("the array is empty: its shape is {}", formatShape(array.shape)));
    }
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
    const std::int64_t width = shape.back();
    const std::int64_t step = strides.back() * itemBytes;
    const std::int64_t rows = std::reduce(shape.begin(), shape.end() - 1, std::int64_t{1}, std::multiplies());
    for (std::int64_t row = 0; row < rows; ++row) {
        const std::byte* source = first;
        std::int64_t rest = row;
        for (std::size_t axis = shape.size() - 1; axis-- > 0; rest /= shape[axis]) {
            source += rest % shape[axis] * strides[axis] * itemBytes;
        }
        for (std::int64_t x = 0; x < width; ++x) {
            std::memcpy(target + (row * width + x) * itemBytes, source + x * step, itemBytes);
        }
    }
}

Shape tensorShape(const Shape& stored) {
    Shape shape = stored;
    while (shape.size() < 2) {
        shape.insert(shape.begin(), 1);
    }
    while (shape.size() > kAllAxes.size()) {
        shape[1] *= shape[0];
        shape.erase(shape.begin());
    }
    return shape;
}

Layout guessLayout(const Shape& shape) {
    if (shape.size() == 2) {
        return {};
    }
    const Layout image = Layout::parse(shape.back() <= 4 ? "hwc" : "chw");
    return shape.size() == 3 ? image : image.with(Axis::N);
}

LoadedTensor toTensor(StoredArray array, const std::optional<Layout>& chosenLayout) {
    requireValues(array);
    const Shape shape = tensorShape(array.shape);
    if (shape != array.shape) {
        array.notes.push_back(fmt::format("the stored shape, {}, is loaded as {}", formatShape(array.shape),
                                          formatShape(shape)));
    }
    const Layout layout = chosenLayout.value_or(array.layout.value_or(guessLayout(shape)));
    const bool isGuessed = !chosenLayout && !array.layout;
    if (isGuessed && shape.size() > 2) {
        array.notes.push_back(fmt::format("the layout {} is a guess from the shape", layout.name()));
    }
    TensorDesc desc = TensorDesc::fromShape(convertToTensorType(array), layout, shape);
    desc.hasAlpha = array.hasAlpha && layout == array.layout && desc.size.c > 1;
    return {Tensor(desc, std::move(array.bytes)), std::move(array.notes), isGuessed,
            std::move(array.iccProfile)};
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
                                    names.size(), plural, listOfNames(names), names.front()));
    }
    const auto found = wanted.empty() ? names.begin() : std::ranges::find(names, wanted);
    if (found == names.end()) {
        throw UserError(fmt::format("'{}' is not among its {}: {}", wanted, plural, listOfNames(names)));
    }
    return found - names.begin();
}

}  // namespace tl
