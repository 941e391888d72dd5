// A kernel of the user's, as a device sees it. The device builds it and says what it takes; the step then
// binds that.
#pragma once

#include <array>
#include <cstddef>

#include "core/ops/computation_kinds.h"
#include "core/ops/parameter.h"

namespace tl {

struct KernelProgram {
    std::string source;
    std::string options;
    /// Empty for the first kernel.
    std::string entry;
    /// Without that entry, a program's only kernel will do.
    bool takesOnlyKernel = false;

    /// `options` with those that every kernel gets.
    std::string driverOptions() const;

    bool operator==(const KernelProgram&) const = default;
};

/// One of OpenCL's scalar or vector types.
struct NumberType {
    enum class Kind : std::uint8_t { Unknown, Signed, Unsigned, Float };

    Kind kind = Kind::Unknown;
    /// Of one lane.
    int bytes = 0;
    int lanes = 1;

    /// From such as "uchar4*". Its kind is Unknown for any other type.
    static NumberType parse(std::string_view name);
};

struct KernelParameter {
    enum class Kind : std::uint8_t { Pointer, LocalPointer, Image, Sampler, ByValue, Unsupported };
    struct Form {
        Kind kind = Kind::ByValue;
        /// Of the value, or of what a pointer points to.
        NumberType type;
        bool isReadOnly = false;
        bool isWriteOnly = false;
    };

    std::string name;
    std::string typeName;
    Form form;

    bool takesTensor() const { return form.kind == Kind::Pointer || form.kind == Kind::Image; }
};

/// What the driver says of a built kernel.
struct KernelSignature {
    struct Resources {
        /// Zeros where the kernel requires none.
        std::array<std::int64_t, 3> requiredGroup{};
        std::int64_t largestGroup = 0;
        std::array<std::int64_t, 3> longestGroupSides{};
        std::int64_t localBytes = 0;
        std::int64_t privateBytes = 0;
        std::int64_t deviceLocalBytes = 0;
    };

    std::string entry;
    /// All of the program's.
    std::vector<std::string> kernels;
    std::vector<KernelParameter> parameters;
    Resources resources;
};

struct SamplerState {
    enum class Addressing : std::uint8_t { None, ClampToEdge, Clamp, Repeat, MirroredRepeat };

    Addressing addressing = Addressing::ClampToEdge;
    bool isLinear = false;
    bool isNormalized = false;
};

/// It has no pointers, so that it can go to the kernel's process as its bytes.
struct BoundArgument {
    enum class Kind : std::uint8_t { Input, Output, InputAndOutput, LocalMemory, Sampler, Bytes };
    enum class Image : std::uint8_t { No, OfIntegers, OfFloats };

    Kind kind = Kind::Bytes;
    /// Which input, or how many bytes.
    std::size_t number = 0;
    Image image = Image::No;
    SamplerState sampler;
    /// As many as the largest vector has.
    std::array<std::byte, 128> bytes{};

    bool reads() const { return kind == Kind::Input || kind == Kind::InputAndOutput; }
    bool writes() const { return kind == Kind::Output || kind == Kind::InputAndOutput; }
};

struct KernelCall {
    std::vector<BoundArgument> arguments;
    /// Each is a multiple of its local size.
    std::vector<std::int64_t> global;
    /// Empty for the driver's choice.
    std::vector<std::int64_t> local;
    std::vector<std::string> warnings;

    /// "global 640×480, local 16×16".
    std::string sizesText() const;
};

/// It runs in a process of its own, whole, and has no reference.
class UsersKernel : public KernelFreeComputation {
public:
    using KernelFreeComputation::KernelFreeComputation;

    virtual const KernelProgram& program() const = 0;
    /// The seconds that one run may take.
    virtual double timeLimit() const = 0;
    virtual double workItems() const = 0;
    /// Throws UserError that names the argument or the size that is wrong.
    virtual KernelCall bind(const KernelSignature& signature) const = 0;
    /// The parameters that take their values from TENSORS and the file's @param lines.
    virtual std::size_t parametersBoundByFile() const = 0;
    /// The step's values with a first guess at whatever is not yet bound.
    virtual Values guess(const KernelSignature& signature) const = 0;
};

}  // namespace tl
