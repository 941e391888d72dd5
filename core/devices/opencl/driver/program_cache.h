#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>

#include "core/base/digest.h"
#include "core/devices/opencl/driver/api.h"
#include "core/ops/device_plan.h"

namespace tl::opencl {

/// Builds each program once, and keeps its binary on disk for later runs.
class ProgramCache {
public:
    struct Entry {
        /// Intel's CPU runtime forgets a program that only its kernels hold.
        cl::Program program;
        cl::Kernel kernel;
        /// Some drivers finish compiling only at the first launch.
        bool hasRun = false;
    };

    /// With an empty `folder`, nothing is kept on disk.
    ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder);

    /// Defines the macro for every program built from now on.
    void define(const std::string& macro) { prelude_ += "#define " + macro + "\n"; }
    /// Whether the kernel `probe` of this source builds. A failure is remembered too.
    bool probe(const std::string& source);

    /// The answer that was kept about this device and driver, in this run or an earlier one.
    std::optional<bool> recall(const Digest& question) const;
    void remember(const Digest& question, bool answer);
    /// `dividesExactly` is as in Launch. Throws DeviceError with the build log.
    Entry& get(const std::string& source, const std::string& kernelName, bool dividesExactly = false);
    DriverProgram programOf(const Launch& launch) const;

    /// As Device's functions of these names.
    void postponeSaving() { postponesSaving_ = true; }
    bool saveNextProgram();

private:
    /// The kernel that a program is built for, and the options.
    struct Target {
        std::string kernelName;
        std::string options;
    };

    struct Unsaved {
        cl::Program program;
        std::filesystem::path file;
    };

    std::string optionsFor(bool dividesExactly) const;
    Entry build(const std::string& source, const Target& target, const Digest& key);
    /// These two throw DeviceError.
    cl::Program built(cl::Program program, const Target& target) const;
    cl::Program builtFromBinary(std::string_view binary, const Target& target) const;
    /// Nothing where the file is missing or damaged.
    std::optional<Entry> load(const std::filesystem::path& file, const Target& target) const;

    std::filesystem::path fileForAnswer(const Digest& question, bool answer) const;

    cl::Context context_;
    cl::Device device_;
    std::filesystem::path folder_;
    Digest deviceKey_;
    bool canDivideExactly_;
    std::string prelude_;
    std::map<Digest, Entry> entries_;
    std::map<Digest, bool> answers_;
    bool postponesSaving_ = false;
    std::deque<Unsaved> unsaved_;
};

}  // namespace tl::opencl
