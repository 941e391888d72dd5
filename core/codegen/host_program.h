// The text of an exported chain's pipeline.c, which is written against kernels/host/host.h.
#pragma once

#include <map>

#include "core/base/digest.h"
#include "core/ops/users_kernel.h"
#include "core/pipeline/plan.h"

namespace tl {

class Device;

/// File names and their contents.
using FileSet = std::map<std::string, std::string>;

class HostProgram {
public:
    explicit HostProgram(const Device& device) : device_(&device) {}

    // Each of these makes a node of the chain, from those before it.
    void addLoad(const ChainStep& step);
    void addView(const Stage& stage);
    void addPlan(const Stage& stage, const DevicePlan& plan, const std::string& schedule);
    void addUsersKernel(const Stage& stage, const KernelSignature& signature);
    void release(int node);

    /// Everything that `make` needs.
    FileSet finish(const TensorDesc& input, int lastNode, const TensorDesc& output) &&;

private:
    void begin(const Stage& stage, const std::string& schedule);
    void addHostStep(const HostStep& step, const std::string& prefix);
    /// `local` may be empty.
    void addLaunch(const DriverProgram& program, const std::string& kernel, const Shape& global,
                   const Shape& local, const std::vector<std::string>& arguments);
    /// Declares a variable for the memory that the expression makes, until `releaseTemporaries`.
    std::string temporary(const std::string& expression);
    std::string argumentOf(const KernelArgument& argument, const Stage& stage);
    /// Returns an expression for a buffer with those bytes.
    std::string placedConstants(std::span<const std::byte> bytes);
    void releaseTemporaries();

    const Device* device_;
    FileSet files_;
    std::string body_;
    std::map<Digest, std::string> programFiles_;
    std::map<Digest, std::size_t> constantOffsets_;
    int temporaries_ = 0;
    int releasedTemporaries_ = 0;
    bool hasHostSteps_ = false;
};

}  // namespace tl
