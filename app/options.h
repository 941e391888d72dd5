#pragma once

#include <string>
#include <vector>

namespace tl {

struct Pipeline;

/// The command line as it was typed. Each command reads the part that it takes.
struct Options {
    std::vector<std::string> operands;
    bool json = false;
    std::vector<std::string> devices;

    std::string pipelineFile;
    std::vector<std::string> steps;
    std::string view;

    std::string layout;
    std::string raw;
    bool storedOrientation = false;

    std::string output;
    bool asShown = false;
    int quality = 95;
    bool force = false;
    bool skipExisting = false;
    std::string shard = "1/1";

    int repeat = 20;

    /// The pipeline file, then the steps, with the input and view flags laid over it. Throws UserError.
    Pipeline pipeline() const;
    /// Empty for the default.
    std::string device() const { return devices.empty() ? "" : devices.front(); }
};

}  // namespace tl
