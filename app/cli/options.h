#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tl {

struct Pipeline;
struct InputOptions;
struct FileRef;

class Layout;
struct DeviceInfo;
struct LoadedTensor;

/// The command line as it was typed. Each command reads the part that it takes.
struct Options {
    std::vector<std::string> operands;
    bool json = false;
    std::vector<std::string> devices;

    std::string pipelineFile;
    std::vector<std::string> steps;
    std::vector<std::string> settings;
    bool allowsKernels = false;
    bool checksKernels = false;
    std::optional<std::int64_t> deviceMemoryMib;
    std::string view;

    std::string layout;
    std::string raw;
    bool storedOrientation = false;
    bool paletteIndices = false;
    bool hasAlpha = false;

    std::string output;
    std::string exportKind;
    std::vector<std::string> take;
    bool asShown = false;
    std::optional<int> quality;
    bool force = false;
    bool skipExisting = false;
    std::string shard = "1/1";
    std::string record;
    std::vector<std::string> sweeps;

    bool allDevices = false;
    std::string against;
    std::string againstLayout;
    std::string againstRaw;
    std::optional<double> absoluteTolerance;
    std::optional<double> relativeTolerance;
    std::string report;
    std::string remainder;

    int repeat = 20;

    /// The pipeline file, then the steps, with the settings and the input and view flags laid over it. Throws
    /// UserError.
    Pipeline pipeline() const;
    /// The same for the first operand, whose stem stands for "{name}" in the files that steps load.
    Pipeline pipelineForInput() const;
    std::vector<FileRef> inputs() const;
    bool hasChain() const { return !pipelineFile.empty() || !steps.empty(); }
    /// Throws UserError where a pipeline from `file` would run code that the user has not allowed.
    void checkConsent(const Pipeline& stored, const std::string& file) const;
    /// With the cap on its memory.
    DeviceInfo limited(DeviceInfo device) const;
    /// How to read the file that is compared against.
    InputOptions againstOptions() const;
    /// Throws UserError.
    LoadedTensor loadAgainst() const;
    /// What `--against-layout` says of that file where it is flat, and so could not take it when it loaded.
    std::optional<Layout> orderOf(const LoadedTensor& loaded) const;
    /// Throws UserError unless a further output, such as a record, may be written there.
    void checkSideOutput(const std::string& path) const;
    /// Empty for the default.
    std::string device() const { return devices.empty() ? "" : devices.front(); }
};

}  // namespace tl
