#include "core/devices/opencl/driver/program_cache.h"

#include <fstream>
#include <iterator>

#include "core/devices/opencl/driver/pocl_cache.h"
#include "core/io/files.h"

namespace tl::opencl {
namespace {

// Drivers print warnings about their own headers on the terminal unless told not to.
constexpr const char* kOptions = "-cl-std=CL1.2 -w";

// warpgroups.cl puts this before each instruction that only sm_90a has.
constexpr std::string_view kSm90aPrefix = "//sm_90a ";

/// Drivers may crash on a damaged binary, so each file starts with the checksum of the rest.
std::string checksumOf(std::string_view binary) {
    return Digest().then(binary).hex();
}

std::string binaryOf(const cl::Program& program) {
    const std::vector<unsigned char> bytes = program.getInfo<CL_PROGRAM_BINARIES>().front();
    return {bytes.begin(), bytes.end()};
}

/// NVIDIA's binaries are PTX, for a target that lacks wgmma. This changes the target to sm_90a, and
/// uncomments the instructions that were kept for it.
std::string retargetedToSm90a(std::string ptx) {
    constexpr std::string_view kTarget = "\n.target sm_90";
    const std::size_t target = ptx.find(kTarget);
    if (target == std::string::npos) {
        throw DeviceError("this program needs a GPU of compute capability 9.0");
    }
    if (const std::size_t end = target + kTarget.size(); ptx[end] != 'a') {
        ptx.insert(end, "a");
    }
    for (std::size_t at = ptx.find(kSm90aPrefix); at != std::string::npos; at = ptx.find(kSm90aPrefix, at)) {
        ptx.replace(at, kSm90aPrefix.size(), kSm90aPrefix.size(), ' ');
    }
    return ptx;
}

void store(const std::string& binary, const std::filesystem::path& file) {
    try {
        writeFile(file, checksumOf(binary) + binary);
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch)
                                  // Without a cache, the next run only builds again.
    }
}

}  // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder)
    : context_(std::move(context)),
      device_(std::move(device)),
      folder_(std::move(folder)),
      deviceKey_(Digest()
                     .then(device_.getInfo<CL_DEVICE_NAME>())
                     .then(device_.getInfo<CL_DEVICE_VERSION>())
                     .then(device_.getInfo<CL_DRIVER_VERSION>())
                     .then(kOptions)),
      canDivideExactly_(
          (device_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {}

ProgramCache::Entry& ProgramCache::get(const std::string& source, const std::string& kernelName,
                                       bool dividesExactly) {
    const std::string options = optionsFor(dividesExactly);
    const Digest key = deviceKey_.then(options).then(prelude_).then(source).then(kernelName);
    auto found = entries_.find(key);
    if (found == entries_.end()) {
        found = entries_.emplace(key, build(prelude_ + source, {kernelName, options}, key)).first;
    }
    return found->second;
}

std::string ProgramCache::optionsFor(bool dividesExactly) const {
    return kOptions +
           std::string(dividesExactly && canDivideExactly_ ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

DriverProgram ProgramCache::programOf(const Launch& launch) const {
    const std::string source = prelude_ + launch.source;
    const Target target{launch.kernel, optionsFor(launch.dividesExactly)};
    if (source.find(kSm90aPrefix) == std::string::npos) {
        return {source, target.options};
    }
    return {retargetedToSm90a(binaryOf(built(cl::Program(context_, source), target))), target.options, true};
}

bool ProgramCache::probe(const std::string& source) {
    const Digest question = Digest().then(source);
    if (const std::optional<bool> known = recall(question)) {
        return *known;
    }
    try {
        get(source, "probe");
        remember(question, true);
    } catch (const DeviceError&) {
        remember(question, false);
    }
    return answers_.at(question);
}

std::optional<bool> ProgramCache::recall(const Digest& question) const {
    if (answers_.contains(question)) {
        return answers_.at(question);
    }
    for (const bool answer : {false, true}) {
        if (std::error_code ignored;
            !folder_.empty() && std::filesystem::exists(fileForAnswer(question, answer), ignored)) {
            return answer;
        }
    }
    return std::nullopt;
}

void ProgramCache::remember(const Digest& question, bool answer) {
    answers_[question] = answer;
    if (!folder_.empty()) {
        store({}, fileForAnswer(question, answer));
    }
}

std::filesystem::path ProgramCache::fileForAnswer(const Digest& question, bool answer) const {
    return folder_ / (deviceKey_.then(question).hex() + (answer ? ".passed" : ".failed"));
}

ProgramCache::Entry ProgramCache::build(const std::string& source, const Target& target, const Digest& key) {
    const std::filesystem::path file = folder_ / (key.hex() + ".bin");
    if (const std::optional<Entry> cached = folder_.empty() ? std::nullopt : load(file, target)) {
        return *cached;
    }
    mendPoclCache();
    cl::Program program = built(cl::Program(context_, source), target);
    std::string retargeted;
    if (source.find(kSm90aPrefix) != std::string::npos) {
        retargeted = retargetedToSm90a(binaryOf(program));
        program = builtFromBinary(retargeted, target);
    }
    if (!folder_.empty() && postponesSaving_ && retargeted.empty()) {
        unsaved_.push_back({program, file});
    } else if (!folder_.empty()) {
        store(retargeted.empty() ? binaryOf(program) : retargeted, file);
    }
    return {program, cl::Kernel(program, target.kernelName.c_str())};
}

bool ProgramCache::saveNextProgram() {
    if (unsaved_.empty()) {
        return false;
    }
    const Unsaved next = std::move(unsaved_.front());
    unsaved_.pop_front();
    try {
        store(binaryOf(next.program), next.file);
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch)
                                  // The program itself works, and the next run builds it again.
    }
    return true;
}

cl::Program ProgramCache::built(cl::Program program, const Target& target) const {
    try {
        program.build(device_, target.options.c_str());
    } catch (const cl::Error& error) {
        throw DeviceError("building " + target.kernelName + " failed with " + errorName(error.err()) + ":\n" +
                          program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    }
    return program;
}

cl::Program ProgramCache::builtFromBinary(std::string_view binary, const Target& target) const {
    mendPoclCacheFor(binary);
    try {
        return built(cl::Program(context_, {device_}, {{binary.begin(), binary.end()}}), target);
    } catch (const cl::Error& error) {
        throw DeviceError("loading " + target.kernelName + " failed with " + errorName(error.err()));
    }
}

std::optional<ProgramCache::Entry> ProgramCache::load(const std::filesystem::path& file,
                                                      const Target& target) const {
    std::ifstream stream(file, std::ios::binary);
    const std::string contents(std::istreambuf_iterator<char>(stream), {});
    const std::string_view binary =
        std::string_view(contents).substr(std::min(contents.size(), checksumOf("").size()));
    if (!contents.starts_with(checksumOf(binary))) {
        return {};
    }
    try {
        const cl::Program program = builtFromBinary(binary, target);
        return Entry{program, cl::Kernel(program, target.kernelName.c_str())};
    } catch (const DeviceError&) {
        return {};
    } catch (const cl::Error&) {
        return {};
    }
}

}  // namespace tl::opencl
