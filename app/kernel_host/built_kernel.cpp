#include "app/kernel_host/built_kernel.h"

#include <QRegularExpression>
#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/devices/opencl/driver/pocl_cache.h"
#include "core/io/kernel_source.h"

namespace tl::opencl {
namespace {

/// The compiler's errors in the user's files, as "line 3: ... (k.cl:3)", or else all that it said.
std::string errorsIn(const std::string& log, const std::string& source) {
    static const QRegularExpression error(
        R"(^(?:error: )?(.+?):(\d+):\d+(?: <[^\n]*?>)?: (?:(?:fatal )?error: )?(?!warning|note)(.*)$)",
        QRegularExpression::MultilineOption);
    const std::vector<std::string> files = filesInKernelSource(source);
    std::string found;
    for (const QRegularExpressionMatch& match : error.globalMatch(QString::fromStdString(log))) {
        if (const std::string file = match.captured(1).toStdString(); std::ranges::count(files, file) > 0) {
            found += fmt::format("\nline {0}: {1} ({2}:{0})", match.captured(2).toStdString(),
                                 match.captured(3).toStdString(), file);
        }
    }
    return "the kernel does not build:" + (found.empty() ? "\n" + log : found);
}

cl::Program builtProgram(const cl::Context& context, const cl::Device& device, const std::string& source,
                         const KernelProgram& given) {
    mendPoclCache();
    cl::Program program(context, source);
    try {
        program.build(device, ("-cl-kernel-arg-info " + given.driverOptions()).c_str());
    } catch (const cl::Error& error) {
        if (error.err() == CL_INVALID_BUILD_OPTIONS) {
            throw DeviceError("the driver does not take the options " + given.options);
        }
        throw DeviceError(errorsIn(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), source));
    }
    return program;
}

/// A driver gives a typedef's own name, so a second program shows what that stands for. Half of −1 is 0 in a
/// signed type, the largest positive value in an unsigned one, and −0.5 in a float.
NumberType typeBehind(const std::string& name, const cl::Context& context, const cl::Device& device,
                      const KernelProgram& program) try {
    const std::string probe = fmt::format(R"(
__kernel void tensorloupe_probe(__global int* found) {{
    union {{ {0} value; uchar bytes[sizeof({0})]; }} probed;
    probed.value = ({0})(-1) / ({0})(2);
    found[0] = sizeof({0}) / vec_step({0});
    found[1] = vec_step({0});
    found[2] = probed.bytes[found[0] - 1];
}})",
                                          name);
    cl::Kernel kernel(builtProgram(context, device, program.source + probe, program), "tensorloupe_probe");
    std::array<int, 3> found{};
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, sizeof found);
    const cl::CommandQueue queue(context, device);
    kernel.setArg(0, buffer);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof found, found.data());
    const NumberType::Kind integer = found[2] == 0 ? NumberType::Kind::Signed : NumberType::Kind::Unsigned;
    return {found[2] > 0x7F ? NumberType::Kind::Float : integer, found[0], found[1]};
} catch (const DeviceError&) {
    // It is a struct.
    return {};
}

KernelParameter parameterOf(const cl::Kernel& kernel, cl_uint index) {
    KernelParameter parameter{kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index),
                              kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index)};
    const std::string& type = parameter.typeName;
    const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
    KernelParameter::Form& form = parameter.form;
    form.type = NumberType::parse(type);
    if (type.find("image") != std::string::npos && type.ends_with("_t")) {
        const auto access = kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index);
        form.kind =
            type.ends_with("image2d_t") ? KernelParameter::Kind::Image : KernelParameter::Kind::Unsupported;
        form.isReadOnly = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
        form.isWriteOnly = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    } else if (type == "sampler_t") {
        form.kind = KernelParameter::Kind::Sampler;
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        form.kind = KernelParameter::Kind::LocalPointer;
    } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        form.kind = KernelParameter::Kind::Pointer;
        form.isReadOnly =
            space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
            (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0;
    }
    return parameter;
}

KernelSignature::Resources resourcesOf(const cl::Kernel& kernel, const cl::Device& device) {
    KernelSignature::Resources resources{
        .largestGroup = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device)),
        .localBytes = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)),
        .privateBytes =
            static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device)),
        .deviceLocalBytes = static_cast<std::int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>())};
    std::ranges::copy(kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device),
                      resources.requiredGroup.begin());
    std::copy_n(device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().begin(), 3,
                resources.longestGroupSides.begin());
    return resources;
}

std::string entryOf(const KernelProgram& program, const std::vector<std::string>& kernels) {
    if (std::ranges::count(kernels, program.entry) > 0) {
        return program.entry;
    }
    if (kernels.empty()) {
        throw DeviceError("the file has no kernel");
    }
    if (!program.entry.empty() && (!program.takesOnlyKernel || kernels.size() != 1)) {
        throw DeviceError(fmt::format("the file has no kernel named {}; give one of these as entry: {}",
                                      program.entry, fmt::join(kernels, ", ")));
    }
    return kernels.front();
}

}  // namespace

BuiltKernel BuiltKernel::of(const cl::Context& context, const cl::Device& device,
                            const KernelProgram& program) {
    const cl::Program built = builtProgram(context, device, program.source, program);
    KernelSignature signature;
    for (const QString& name :
         QString::fromStdString(built.getInfo<CL_PROGRAM_KERNEL_NAMES>()).split(';', Qt::SkipEmptyParts)) {
        signature.kernels.push_back(name.toStdString());
    }
    signature.entry = entryOf(program, signature.kernels);
    const cl::Kernel kernel(built, signature.entry.c_str());
    signature.resources = resourcesOf(kernel, device);
    std::map<std::string, NumberType> typedefs{{"Tile", {}}};
    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
        KernelParameter& parameter = signature.parameters.emplace_back(parameterOf(kernel, i));
        if (parameter.form.kind == KernelParameter::Kind::ByValue &&
            parameter.form.type.kind == NumberType::Kind::Unknown) {
            if (!typedefs.contains(parameter.typeName)) {
                typedefs[parameter.typeName] = typeBehind(parameter.typeName, context, device, program);
            }
            parameter.form.type = typedefs.at(parameter.typeName);
        }
    }
    return {program, kernel, signature};
}

}  // namespace tl::opencl
