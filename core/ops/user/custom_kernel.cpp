#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/errors.h"
#include "core/base/nearest_name.h"
#include "core/ops/computation.h"
#include "core/ops/computation_kinds.h"
#include "core/ops/device_plan.h"
#include "core/ops/operation_list.h"
#include "core/ops/user/kernel_header.h"
#include "kernels/kernel_files.h"

namespace tl {
namespace {

const Parameter kFile{.key = "file",
                      .label = "File",
                      .help = "An OpenCL C file with a kernel named process.",
                      .kind = ParameterKind::SourceFile,
                      .whenAbsent = "the template, a vignette"};
const Parameter kTimeout{.key = "timeout",
                         .label = "Time-out",
                         .help = "The seconds that one run may take before it is stopped.",
                         .fallback = 10.0,
                         .limits = {0.1, 86400},
                         .isRare = true};
const Parameter kDeclared{
    .key = "NAME", .label = "Parameter", .help = "A number that the kernel's file declares with @param."};

std::string textOf(const Arguments& args) {
    const std::optional<Value> file = args.value(kFile);
    return file ? *std::get<Asset>(*file).text : std::string(kernelFile("user/user_template.cl"));
}

class CustomKernel final : public UsersKernel {
public:
    CustomKernel(const Arguments& args, std::string text, KernelHeader header)
        : UsersKernel(args.input(), header.output, args.number(kTimeout)),
          text_(std::move(text)),
          header_(std::move(header)) {
        std::vector<std::string_view> keys{kFile.key, kTimeout.key};
        for (const DeclaredParameter& declared : header_.parameters) {
            parameters_.push_back({.key = declared.name,
                                   .label = declared.name,
                                   .help = kDeclared.help,
                                   .fallback = declared.fallback,
                                   .slider = declared.slider});
            values_.push_back(static_cast<float>(args.number(parameters_.back())));
            keys.push_back(declared.name);
        }
        for (const auto& [key, value] : args.values()) {
            if (std::ranges::count(keys, key) == 0) {
                warnings_.push_back(unknownName("key", key, keys));
            }
        }
    }

    double reference(const TileReader& /*in*/, const Dims& /*at*/) const override {
        throw DeviceError("a kernel of your own needs an OpenCL device");
    }

    Interval outputRange(const Interval& /*input*/) const override { return {-HUGE_VAL, HUGE_VAL}; }

    std::vector<Schedule> schedules(const DeviceTraits& device) const override {
        return {{"own kernel", {std::min(32, device.maxGroupSize), device.maxGroupSize >= 128 ? 4 : 1}}};
    }

    DevicePlan plan(const Schedule& schedule, const Tile& in, const Tile& out) const override {
        std::vector<KernelArgument> arguments;
        std::ranges::transform(values_, std::back_inserter(arguments), KernelArgument::value<float>);
        Launch launch = rowLaunch(ProgramSource(input(), output()).include("user/user_prelude.cl"), "process",
                                  schedule, in, out, arguments);
        launch.source += "#line 1 \"line\"\n" + text_ + "\n";
        launch.items = {output().size.w, output().size.h, output().size.n};
        return {{std::move(launch)}};
    }

    std::vector<std::string> warnings() const override { return warnings_; }
    std::span<const Parameter> declaredParameters() const override { return parameters_; }

private:
    std::string text_;
    KernelHeader header_;
    std::vector<Parameter> parameters_;
    std::vector<float> values_;
    /// A parameter that an edit of the file has removed must not stop the step.
    std::vector<std::string> warnings_;
};

std::shared_ptr<const Computation> prepare(const Arguments& args) {
    const std::string text = textOf(args);
    return std::make_shared<CustomKernel>(args, text, KernelHeader::parse(text, args.input()));
}

}  // namespace

const Operation& operations::customKernel() {
    static const Operation operation{.name = "custom_kernel",
                                     .title = "Your own kernel",
                                     .help = "Runs an OpenCL kernel from a file, again on each save.",
                                     .keywords = "custom opencl cl code write shader",
                                     .parameters = {&kFile, &kTimeout},
                                     .prepare = prepare,
                                     .declaredParameter = &kDeclared,
                                     .runsUsersCode = true};
    return operation;
}

}  // namespace tl
