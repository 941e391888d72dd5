#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/digest.h"
#include "core/ops/tile.h"
#include "core/tensor/tensor_desc.h"

// What an operation asks of an OpenCL device, as plain data.
namespace tl {

/// Half of what an int holds, which leaves kernels room to step past the end before they check.
inline constexpr std::int64_t kLargestNarrowIndex = std::int64_t{1} << 30;

/// Throws UserError where an int cannot count along an axis.
void requireNarrowAxes(const TensorDesc& desc);

struct DeviceTraits {
    bool isCpu = false;
    int computeUnits = 1;
    int maxGroupSize = 1;
    std::int64_t localBytes = 0;
    /// The local memory that a kernel for NVIDIA's tensor cores can have; 0 where there are none.
    std::int64_t tensorCoreLocalBytes = 0;
    /// The smallest of Intel's sub-groups that holds eight work-items or more; 0 where there is none.
    int subGroupSize = 0;
    bool hasHalf = false;
    /// Whether Hopper's warpgroup matrix product builds.
    bool hasWgmma = false;
    /// Whether a CPU has AVX-512's 32 registers of 16 floats.
    bool hasWideVectors = false;
};

/// A kernel variant with its sizes.
struct Schedule {
    std::string_view variant;
    /// Work-items in a group: across, down.
    std::array<int, 2> group{1, 1};
    /// What one work-item computes, in the variant's own units.
    std::array<int, 2> item{1, 1};
    /// The tiles or rows in flight, for kernels that stream them.
    int inFlight = 0;
    /// 0 for a kernel that uses no sub-groups.
    int subGroupSize = 0;
    bool usesHalf = false;
    /// The most groups to launch, for kernels whose groups take one tile after another.
    int persistentGroups = 0;

    /// The kernels also count the values that do not get through whole. The engine sets it for one run.
    bool countsFaults = false;

    /// "tables 64×4, 4×8 each".
    std::string name() const;
    bool operator==(const Schedule&) const = default;
};

struct KernelArgument;

/// OpenCL C text, put together from the files in kernels/ and the macros that configure them.
class ProgramSource {
public:
    /// Starts with common.cl. Indices are 64 bits wide only where `largestCount` elements need it.
    explicit ProgramSource(std::int64_t largestCount);
    /// Also defines IN and OUT as the two element types.
    ProgramSource(const TensorDesc& in, const TensorDesc& out);

    ProgramSource& define(std::string_view name, std::string_view value);
    ProgramSource& define(std::string_view name, std::int64_t value);
    /// The type's token, u8 to f32, which the macros of common.cl paste onto names.
    ProgramSource& define(std::string_view name, DType type);
    ProgramSource& undefine(std::string_view name);
    ProgramSource& include(std::string_view file);
    /// Adds tally.cl, which counts the faults of that many fused steps. With 0, it compiles to nothing.
    ProgramSource& includeTally(std::int64_t steps);

    const std::string& text() const { return text_; }
    /// A read-only buffer of this program's index_t.
    KernelArgument indices(const std::vector<std::int64_t>& values) const;

private:
    std::string text_;
    bool hasWideIndices_;
};

template <class T>
    requires std::is_trivially_copyable_v<T>
void appendBytes(std::vector<std::byte>& bytes, std::span<const T> values) {
    const std::span<const std::byte> added = std::as_bytes(values);
    bytes.resize(bytes.size() + added.size());
    std::ranges::copy(added, std::span(bytes).last(added.size()).begin());
}

struct KernelArgument {
    enum class Kind { Input, Output, Scratch, Constants, LocalMemory, Immediate };

    Kind kind = Kind::Immediate;
    /// The contents of constants or of a value.
    std::vector<std::byte> bytes;
    /// Which input or scratch buffer, or how many bytes of local memory.
    std::size_t number = 0;
    /// Where set, it makes the contents of constants, and `key` stands for them.
    std::function<std::vector<std::byte>()> pack;
    Digest key;

    static KernelArgument input(std::size_t index = 0) { return {Kind::Input, {}, index}; }
    static KernelArgument output() { return {Kind::Output}; }
    static KernelArgument scratch(std::size_t index) { return {Kind::Scratch, {}, index}; }
    static KernelArgument localMemory(std::size_t size) { return {Kind::LocalMemory, {}, size}; }
    /// An int that counts rows, or the elements of one. Throws UserError where there are too many.
    static KernelArgument count(std::int64_t number);
    /// A read-only global buffer.
    template <class T>
    static KernelArgument constants(const std::vector<T>& values) {
        KernelArgument argument{Kind::Constants};
        appendBytes(argument.bytes, std::span(values));
        return argument;
    }
    /// Constants that are costly to make, such as packed weights. A device that already has those of this
    /// `key` does not call `pack`, so the key must cover everything that `pack` reads.
    static KernelArgument packedOnce(const Digest& key, std::function<std::vector<std::byte>()> pack) {
        return {.kind = Kind::Constants, .pack = std::move(pack), .key = key};
    }
    /// A scalar, or a struct with the same members as the kernel's.
    template <class T>
    static KernelArgument value(const T& data) {
        KernelArgument argument{Kind::Immediate};
        appendBytes(argument.bytes, std::span(&data, 1));
        return argument;
    }
    /// The Tile of common.cl.
    static KernelArgument tile(const Tile& tile);
};

/// Work of the host's between two launches, such as choosing a threshold from a histogram.
struct HostStep {
    /// The scratch buffers that it reads, and the one that it writes.
    std::vector<std::size_t> from;
    std::size_t to = 0;
    /// Returns what it found, in words for the step's card, or nothing.
    std::function<std::string(const std::vector<std::vector<std::byte>>& from, std::span<std::byte> to)> work;
    /// The same work as a statement in C, on the pointers `from[0]`, `from[1]` and `to`.
    std::string statement;
};

struct Launch {
    std::string source;
    std::string kernel;
    std::vector<KernelArgument> arguments;
    /// The device rounds these up to whole groups, so kernels check their bounds.
    std::array<std::int64_t, 3> items{1, 1, 1};
    std::array<int, 2> group{1, 1};
    /// Asks for division and square roots that round as IEEE 754 says, which OpenCL does not by default.
    bool dividesExactly = false;
    /// The kernel reads how many work-items the first dimension has, so a launch cannot be cut along it.
    bool stridesAcross = false;
    /// It only converts elements for the plan's other launches, which do the arithmetic.
    bool onlyConverts = false;
    /// A scratch buffer that is filled with zeros first.
    std::optional<std::size_t> cleared;
    std::optional<HostStep> then;
};

/// A launch's program as one device's driver gets it.
struct DriverProgram {
    std::string text;
    std::string options;
    /// It is NVIDIA's assembly, and not OpenCL C.
    bool isPtx = false;
};

/// As in tally.cl: work-groups spread their counts over this many copies of a step's counters.
inline constexpr int kCounterCopies = 64;

/// A kernel that counts faults has one more parameter than its launch has arguments, which gets the counters.
struct DevicePlan {
    std::vector<Launch> launches;
    std::vector<std::int64_t> scratchBytes;
    /// The least arithmetic in a round of its innermost loop, for a driver that limits the rounds.
    int flopsPerRound = 1;
};

/// Runs the plans one after the other. Each but the last writes to a scratch buffer of the size in
/// `bytesBetween`, which is the first input of the next. None may clear a buffer or have a host step.
DevicePlan inSequence(std::vector<DevicePlan> plans, const std::vector<std::int64_t>& bytesBetween);
/// The same for two launches.
DevicePlan twoPasses(Launch first, Launch second, std::int64_t scratchBytes);

/// `base` with each of `groups` that the device allows, and each of `depths` as its item's second size.
std::vector<Schedule> variationsOf(const Schedule& base, const DeviceTraits& device,
                                   const std::vector<std::array<int, 2>>& groups,
                                   const std::vector<int>& depths);

/// A program that ends with channels4.cl. It also defines IS_FLOAT, of the input.
ProgramSource fourChannelSource(const TensorDesc& in, const TensorDesc& out);

/// For kernels that only move elements.
DType unsignedOfSize(DType type);

/// For kernels that use FOR_EACH_COLUMN: a CPU's work-item takes a whole row, a GPU's `columns` of it.
Schedule rowSchedule(std::string_view variant, const DeviceTraits& device, int columns = 1);
/// Launches such a kernel over `out`, with the input, the output and their tiles as its first arguments.
Launch rowLaunch(const ProgramSource& source, std::string kernel, const Schedule& schedule, const Tile& in,
                 const Tile& out, std::vector<KernelArgument> arguments);

constexpr std::int64_t divideUp(std::int64_t count, std::int64_t size) {
    return (count + size - 1) / size;
}

constexpr std::int64_t roundUp(std::int64_t count, std::int64_t size) {
    return divideUp(count, size) * size;
}

}  // namespace tl
