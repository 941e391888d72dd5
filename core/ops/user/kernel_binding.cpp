#include "core/ops/user/kernel_binding.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "core/base/c_text.h"
#include "core/base/errors.h"
#include "core/tensor/half.h"

namespace tl {
namespace {

using Sort = NumberType::Kind;

bool namesTensor(const Item& item) {
    return item.text == kKernelOutput || item.text == kKernelInPlace ||
           std::ranges::count(kKernelInputs, item.text) > 0;
}

/// The little-endian bits of one lane.
std::uint64_t bitsOf(double value, const NumberType& type, const std::string& what) {
    if (type.kind == Sort::Float) {
        const std::array<double, 3> limits{65504, std::numeric_limits<float>::max(), HUGE_VAL};
        if (std::abs(value) > limits[type.bytes / 4]) {
            throw UserError(fmt::format("{} cannot hold {}", what, value));
        }
        const std::array<std::uint64_t, 3> bits{toHalf(value),
                                                std::bit_cast<std::uint32_t>(static_cast<float>(value)),
                                                std::bit_cast<std::uint64_t>(value)};
        return bits[type.bytes / 4];
    }
    const double count = std::ldexp(1.0, 8 * type.bytes);
    const double lowest = type.kind == Sort::Signed ? -count / 2 : 0;
    if (value < lowest || value >= lowest + count) {
        throw UserError(fmt::format("{} cannot hold {}", what, Item::of(value).typed()));
    }
    return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                     : static_cast<std::uint64_t>(value);
}

/// Such as "linear clamp_to_edge", or "CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE".
SamplerState samplerOf(const Item& item, const std::string& what) {
    constexpr std::array<std::string_view, 5> kAddressings{"none", "clamp_to_edge", "clamp", "repeat",
                                                           "mirrored_repeat"};
    std::string text = item.typed();
    std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
    SamplerState sampler;
    for (std::size_t end = 0, at = 0; (at = text.find_first_not_of(" ,|", end)) != std::string::npos;) {
        end = text.find_first_of(" ,|", at);
        std::string_view word = std::string_view(text).substr(at, end - at);
        for (const std::string_view prefix : {"clk_", "address_", "filter_"}) {
            word.remove_prefix(word.starts_with(prefix) ? prefix.size() : 0);
        }
        if (const auto* found = std::ranges::find(kAddressings, word); found != kAddressings.end()) {
            sampler.addressing = static_cast<SamplerState::Addressing>(found - kAddressings.begin());
        } else if (word == "linear" || word == "nearest") {
            sampler.isLinear = word == "linear";
        } else if (word == "normalized" || word == "normalized_coords_true" ||
                   word == "normalized_coords_false") {
            sampler.isNormalized = !word.ends_with("false");
        } else {
            throw UserError(
                fmt::format("{} takes nearest or linear, normalized, and one of none, clamp, clamp_to_edge, "
                            "repeat and mirrored_repeat; not '{}'",
                            what, word));
        }
    }
    return sampler;
}

void checkLocalSize(const std::vector<std::int64_t>& local, const KernelSignature::Resources& resources) {
    std::array<std::int64_t, 3> sides{1, 1, 1};
    std::ranges::copy(local, sides.begin());
    if (resources.requiredGroup[0] > 0 && sides != resources.requiredGroup) {
        throw UserError(
            fmt::format("local is {}, but the kernel requires {}", formatShape(local),
                        formatShape({resources.requiredGroup.begin(), resources.requiredGroup.end()})));
    }
    if (productOf(local) > resources.largestGroup ||
        !std::ranges::equal(sides, resources.longestGroupSides, std::less_equal())) {
        throw UserError(
            fmt::format("local is {}, but a work-group of this kernel has at most {} items on this device",
                        formatShape(local), resources.largestGroup));
    }
}

}  // namespace

char imageAccessOf(std::string_view code, const KernelParameter& image) {
    const std::string_view function = image.form.isWriteOnly ? "write_image" : "read_image";
    char first = 0;
    for (std::size_t at = code.find(function); at != std::string::npos; at = code.find(function, at + 1)) {
        const std::string_view call =
            code.substr(at + function.size(), code.find(',', at) - at - function.size());
        if (hasWord(call, image.name)) {
            return call[0];
        }
        // A helper may have another name for the image.
        first = first == 0 && !call.empty() ? call[0] : first;
    }
    return first;
}

BoundArgument ArgumentBinder::bind(const KernelParameter& parameter, const Item& item) const {
    const std::string what = fmt::format("the argument {} ({})", parameter.name, parameter.typeName);
    if (parameter.takesTensor()) {
        return bindTensor(parameter, item, what);
    }
    if (parameter.form.kind == KernelParameter::Kind::Sampler) {
        return {.kind = BoundArgument::Kind::Sampler, .sampler = samplerOf(item, what)};
    }
    const bool isLocal = parameter.form.kind == KernelParameter::Kind::LocalPointer;
    if (parameter.form.kind == KernelParameter::Kind::Unsupported ||
        (!isLocal && parameter.form.type.kind == Sort::Unknown)) {
        throw UserError(what +
                        " cannot be bound: only pointers, image2d_t, samplers, scalars and vectors can");
    }
    if (namesTensor(item)) {
        throw UserError(fmt::format("{} takes {}, not the tensor {}", what,
                                    isLocal ? "its size in bytes" : "a number", item.text));
    }
    if (isLocal) {
        formulas->wholeOf(item, what);
        return {BoundArgument::Kind::LocalMemory,
                static_cast<std::size_t>(formulas->lengthsOf(item, 1 << 30, "the bytes of " + what)[0])};
    }
    return bindValue(parameter, item, what);
}

BoundArgument ArgumentBinder::bindTensor(const KernelParameter& parameter, const Item& item,
                                         const std::string& what) const {
    if (!namesTensor(item)) {
        throw UserError(
            fmt::format("{} takes one of the inputs a to d, or out, not '{}'", what, item.typed()));
    }
    const bool isInPlace = item.text == kKernelInPlace;
    BoundArgument bound{isInPlace ? BoundArgument::Kind::InputAndOutput : BoundArgument::Kind::Output};
    if (const auto* input = std::ranges::find(kKernelInputs, item.text); input != kKernelInputs.end()) {
        bound = {BoundArgument::Kind::Input, static_cast<std::size_t>(input - kKernelInputs.begin())};
    }
    if (bound.number >= step->inputs().size()) {
        throw UserError(fmt::format("{} is bound to {}, but the step has only {} input(s); name more in from",
                                    what, item.text, step->inputs().size()));
    }
    if (bound.writes() ? parameter.form.isReadOnly : parameter.form.isWriteOnly) {
        throw UserError(fmt::format("{} is {}, so it cannot be {}", what,
                                    bound.writes() ? "read-only" : "write-only", item.text));
    }
    const bool isImage = parameter.form.kind == KernelParameter::Kind::Image;
    if (isInPlace && (isImage || step->input().byteCount() != step->output().byteCount())) {
        throw UserError(what +
                        " is inout, which takes a pointer, and an output of the input's size and type");
    }
    const TensorDesc& tensor = bound.writes() ? step->output() : step->inputs()[bound.number];
    if (isImage) {
        bound.image = imageKindOf(parameter, tensor, what);
    } else {
        checkElements(parameter, tensor,
                      fmt::format("{} is bound to {}, which is {}", what, item.text, nameOf(tensor.dtype)));
    }
    return bound;
}

/// Bytes may stand for anything, and a wider integer for a whole pixel.
void ArgumentBinder::checkElements(const KernelParameter& parameter, const TensorDesc& tensor,
                                   const std::string& what) const {
    const NumberType& type = parameter.form.type;
    const bool hasItsSize = type.bytes == sizeOf(tensor.dtype);
    if (type.kind == Sort::Unknown || type.bytes == 1 || (tensor.dtype == DType::F16 && hasItsSize)) {
        return;
    }
    if (type.kind == Sort::Float ? !isFloat(tensor.dtype) || !hasItsSize : isFloat(tensor.dtype)) {
        throw UserError(what + (&tensor == &step->output() ? "; give the output's type in to"
                                                           : "; put a depth_convert before the step"));
    }
    if (!hasItsSize &&
        (!tensor.hasChannelsInnermost() || type.bytes != tensor.size.c * sizeOf(tensor.dtype))) {
        warnings->push_back(what);
    }
}

BoundArgument::Image ArgumentBinder::imageKindOf(const KernelParameter& parameter, const TensorDesc& tensor,
                                                 const std::string& what) const {
    if (tensor.size.n > 1 || tensor.size.c > 4) {
        throw UserError(
            fmt::format("{} takes one image of up to four channels, not {}", what, tensor.text()));
    }
    const char access = imageAccessOf(code, parameter);
    const bool takesIntegers = access == 'i' || access == 'u';
    if (takesIntegers ? isFloat(tensor.dtype) || isSigned(tensor.dtype) != (access == 'i')
                      : !isFloat(tensor.dtype) && sizeOf(tensor.dtype) == 4) {
        throw UserError(fmt::format("{} is {}, which the kernel's image functions cannot take", what,
                                    nameOf(tensor.dtype)));
    }
    return takesIntegers ? BoundArgument::Image::OfIntegers : BoundArgument::Image::OfFloats;
}

BoundArgument ArgumentBinder::bindValue(const KernelParameter& parameter, const Item& item,
                                        const std::string& what) const {
    const NumberType& type = parameter.form.type;
    const std::vector<Item> lanes = item.asList();
    if (std::ssize(lanes) != type.lanes) {
        throw UserError(type.lanes == 1 ? what + " takes one number, not a list"
                                        : fmt::format("{} takes a list of {} numbers, not {}", what,
                                                      type.lanes, lanes.size()));
    }
    // A vector of three has the size of one of four.
    BoundArgument bound{BoundArgument::Kind::Bytes,
                        static_cast<std::size_t>(type.lanes == 3 ? 4 : type.lanes) * type.bytes};
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const double value = type.kind == Sort::Float ? formulas->valueOf(lanes[lane], Division::Exact, what)
                                                      : formulas->wholeOf(lanes[lane], what);
        const std::uint64_t bits = bitsOf(value, type, what);
        std::memcpy(&bound.bytes.at(lane * type.bytes), &bits, type.bytes);
    }
    return bound;
}

void setWorkSizes(KernelCall& call, const KernelSignature& signature, std::vector<std::int64_t> global,
                  std::vector<std::int64_t> local) {
    const KernelSignature::Resources& resources = signature.resources;
    if (local.empty() && resources.requiredGroup[0] > 0) {
        local.assign(resources.requiredGroup.begin(), resources.requiredGroup.end());
    }
    if (!local.empty()) {
        checkLocalSize(local, resources);
        const auto extra = std::span(local).subspan(std::min(local.size(), global.size()));
        if (std::ranges::count(extra, 1) != std::ssize(extra)) {
            throw UserError(fmt::format("local is {}, but global has only {} size(s)", formatShape(local),
                                        global.size()));
        }
        local.resize(global.size(), 1);
        std::ranges::transform(global, local, global.begin(), roundUp);
    }
    std::int64_t bytes = resources.localBytes;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const bool isLocal = call.arguments[i].kind == BoundArgument::Kind::LocalMemory;
        bytes += isLocal ? static_cast<std::int64_t>(call.arguments[i].number) : 0;
        if (isLocal && bytes > resources.deviceLocalBytes) {
            throw UserError(
                fmt::format("the argument {} brings the local memory to {} bytes, but the device has {}",
                            signature.parameters[i].name, bytes, resources.deviceLocalBytes));
        }
    }
    call.global = std::move(global);
    call.local = std::move(local);
}

}  // namespace tl
