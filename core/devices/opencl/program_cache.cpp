#include "core/devices/opencl/program_cache.h"

#include <fstream>
#include <iterator>

#include "core/io/files.h"

namespace tl::opencl {
namespace {

// Drivers print warnings about their own headers on the terminal unless told not to.
constexpr const char* kOptions = "-cl-std=CL1.2 -w";

/// Drivers may crash on a damaged binary, so each file starts with the checksum of the rest.
std::string checksumOf(std::string_view binary) {
    return Digest().then(binary).hex();
}

void store(const cl::Program& program, const std::filesystem::path& file) {
    const std::vector<unsigned char> bytes = program.getInfo<CL_PROGRAM_BINARIES>().front();
    const std::string binary(bytes.begin(), bytes.end());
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
                     .then(kOptions)) {}

ProgramCache::Entry& ProgramCache::get(const std::string& source, const std::string& kernelName) {
    const Digest key = deviceKey_.then(prelude_).then(source).then(kernelName);
    auto found = entries_.find(key);
    if (found == entries_.end()) {
        found = entries_.emplace(key, Entry{build(prelude_ + source, kernelName, key)}).first;
    }
    return found->second;
}

cl::Kernel ProgramCache::build(const std::string& source, const std::string& kernelName,
                               const Digest& key) const {
    const std::filesystem::path file = folder_ / (key.hex() + ".bin");
    if (cl::Kernel cached = folder_.empty() ? cl::Kernel() : load(file, kernelName); cached()) {
        return cached;
    }
    const cl::Program program(context_, source);
    try {
        program.build(device_, kOptions);
    } catch (const cl::Error& error) {
        throw DeviceError("building " + kernelName + " failed with " + errorName(error.err()) + ":\n" +
                          program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    }
    if (!folder_.empty()) {
        store(program, file);
    }
    return {program, kernelName.c_str()};
}

cl::Kernel ProgramCache::load(const std::filesystem::path& file, const std::string& kernelName) const {
    std::ifstream stream(file, std::ios::binary);
    const std::string contents(std::istreambuf_iterator<char>(stream), {});
    const std::string_view binary =
        std::string_view(contents).substr(std::min(contents.size(), checksumOf("").size()));
    if (!contents.starts_with(checksumOf(binary))) {
        return {};
    }
    try {
        const cl::Program program(context_, {device_}, {{binary.begin(), binary.end()}});
        program.build(device_, kOptions);
        return {program, kernelName.c_str()};
    } catch (const cl::Error&) {
        return {};
    }
}

}  // namespace tl::opencl
