#pragma once

#include <optional>
#include <stop_token>

#include "core/io/common/file_ref.h"
#include "core/pipeline/pipeline.h"

namespace tl {

/// What the command line asks the window to open.
struct LaunchRequest {
    /// Images, tensors, folders or pipeline files.
    std::vector<FileRef> files;
    /// From --pipeline and --step.
    std::optional<Pipeline> pipeline;
    InputOptions input;
    /// As DeviceList::choose takes it.
    std::string device;
    std::optional<std::int64_t> memoryCap;
    /// A device or a file to compare with, and how to read the file.
    std::string against;
    InputOptions againstInput;
    /// Ends the window without a question. The next one offers its unsaved chain.
    std::stop_token stop;
};

/// Runs the window until it is closed, and returns the exit code.
int launchWindow(const LaunchRequest& request, char* programName);

}  // namespace tl
