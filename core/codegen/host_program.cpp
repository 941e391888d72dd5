#include "core/codegen/host_program.h"

#include <cctype>

#include <fmt/format.h>

#include "core/codegen/plan_text.h"
#include "core/devices/common/device.h"
#include "core/tensor/element.h"
#include "kernels/kernel_files.h"

namespace tl {
namespace {

/// A C string. In a comment, it cannot end that or run on into the next line.
std::string literalInC(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        const bool isSafe =
            std::isprint(letter) != 0 && letter < 128 && letter != '"' && letter != '\\' && letter != '?';
        literal += isSafe ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
    }
    return literal + '"';
}

std::string variableOf(int node) {
    return node == 0 ? "input" : fmt::format("step{}", node);
}

std::string valueInC(std::span<const std::byte> bytes) {
    std::vector<std::int32_t> words((bytes.size() + 3) / 4);
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
    std::vector<std::string> texts(words.size());
    // Such large words are mostly floats.
    std::ranges::transform(words, texts.begin(), [](std::int32_t word) {
        return word >= 0 && word < 1 << 26 ? std::to_string(word)
                                           : fmt::format("{:#x}", static_cast<std::uint32_t>(word));
    });
    return fmt::format("VALUE({}, {})", bytes.size(), fmt::join(texts, ", "));
}

std::string pixelsInC(const TensorDesc& desc, BoundArgument::Image image) {
    // In the order of DType.
    constexpr std::array kOfFloats{"UNORM_INT8", "SNORM_INT8", "UNORM_INT16", "SNORM_INT16",
                                   "",           "",           "HALF_FLOAT",  "FLOAT"};
    constexpr std::array kOfIntegers{"UNSIGNED_INT8",
                                     "SIGNED_INT8",
                                     "UNSIGNED_INT16",
                                     "SIGNED_INT16",
                                     "UNSIGNED_INT32",
                                     "SIGNED_INT32",
                                     "",
                                     ""};
    const bool isOfFloats = image == BoundArgument::Image::OfFloats;
    return fmt::format(
        "(struct Pixels){{{}, {}, {}, {}, CL_{}, {:#x}}}", desc.size.w, desc.size.h, desc.size.c,
        sizeOf(desc.dtype), (isOfFloats ? kOfFloats : kOfIntegers).at(static_cast<std::size_t>(desc.dtype)),
        encodeElement(desc.dtype, isOfFloats || desc.size.c == 3 ? nominalRange(desc.dtype).high : 1));
}

std::string samplerInC(const SamplerState& state) {
    // In the order of SamplerState::Addressing.
    constexpr std::array kModes{"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
    return fmt::format(
        "SAMPLER(new_sampler(CL_{}, CL_ADDRESS_{}, CL_FILTER_{}))", state.isNormalized ? "TRUE" : "FALSE",
        kModes.at(static_cast<std::size_t>(state.addressing)), state.isLinear ? "LINEAR" : "NEAREST");
}

/// As many to a line as fit.
std::string wrappedList(const std::vector<std::string>& items, std::string_view indent) {
    constexpr std::size_t kLineLength = 110;
    std::string text;
    std::size_t column = kLineLength;
    for (const std::string& item : items) {
        const bool fits = column + item.size() + 2 <= kLineLength;
        text += fmt::format("{}{}{}", text.empty() ? "" : ",", fits ? " " : "\n" + std::string(indent), item);
        column = (fits ? column + 2 : indent.size()) + item.size();
    }
    return text;
}

}  // namespace

std::string HostProgram::temporary(const std::string& expression) {
    std::string name = fmt::format("memory{}", ++temporaries_);
    body_ += fmt::format("    cl_mem {} = {};\n", name, expression);
    return name;
}

void HostProgram::releaseTemporaries() {
    while (releasedTemporaries_ < temporaries_) {
        body_ += fmt::format("    clReleaseMemObject(memory{});\n", ++releasedTemporaries_);
    }
}

std::string HostProgram::placedConstants(std::span<const std::byte> bytes) {
    std::string& all = files_["constants.bin"];
    const auto [entry, isNew] = constantOffsets_.emplace(Digest().then(bytes), all.size());
    if (isNew) {
        all.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    return bytes.empty() ? "new_buffer(4)" : fmt::format("constants({}, {})", entry->second, bytes.size());
}

void HostProgram::begin(const Stage& stage, const std::string& schedule) {
    body_ += "\n";
    for (const ChainStep* step : stage.steps) {
        body_ += fmt::format("    // Step {}: {}{}\n", step->owner, step->operation->name,
                             step->layer.empty() ? "" : ", for the layer " + literalInC(step->layer));
    }
    body_ += fmt::format("    // It makes {}{}.\n", stage.computation->output().text(),
                         schedule.empty() ? "" : ", with the schedule " + schedule);
}

void HostProgram::addLoad(const ChainStep& step) {
    begin(Stage::of(step), "");
    body_ += fmt::format("    cl_mem {} = {};\n", variableOf(step.number),
                         placedConstants(step.loadedTensor()->bytes()));
}

void HostProgram::addView(const Stage& stage) {
    begin(stage, "");
    body_ += fmt::format("    cl_mem {0} = {1};\n    clRetainMemObject({0});\n", variableOf(stage.output()),
                         variableOf(stage.inputs.front()));
}

void HostProgram::release(int node) {
    body_ += fmt::format("    clReleaseMemObject({});\n", variableOf(node));
}

void HostProgram::addLaunch(const DriverProgram& program, const std::string& kernel, const Shape& global,
                            const Shape& local, const std::vector<std::string>& arguments) {
    std::string& file = programFiles_[Digest().then(program.text)];
    if (file.empty()) {
        file = fmt::format("kernels/{:02}_{}.{}", programFiles_.size(), kernel, program.isPtx ? "ptx" : "cl");
        files_[file] = program.text;
    }
    body_ += fmt::format(
        "    launch((struct Launch){{\n        {}, {}, {},\n        {}, {{{}}}, {{{}}}, ARGUMENTS({})}});\n",
        literalInC(file), literalInC(program.options), literalInC(kernel), global.size(),
        fmt::join(global, ", "), fmt::join(local.empty() ? Shape{0} : local, ", "),
        wrappedList(arguments, "            "));
}

std::string HostProgram::argumentOf(const KernelArgument& argument, const Stage& stage) {
    switch (argument.kind) {
    case KernelArgument::Kind::Input:
        return fmt::format("BUFFER({})", variableOf(stage.inputs.at(argument.number)));
    case KernelArgument::Kind::Output: return fmt::format("BUFFER({})", variableOf(stage.output()));
    case KernelArgument::Kind::Scratch:
        return fmt::format("BUFFER({}_scratch{})", variableOf(stage.output()), argument.number);
    case KernelArgument::Kind::Constants:
        return fmt::format("BUFFER({})",
                           temporary(placedConstants(argument.pack ? argument.pack() : argument.bytes)));
    case KernelArgument::Kind::LocalMemory: return fmt::format("LOCAL({})", argument.number);
    case KernelArgument::Kind::Immediate: break;
    }
    return valueInC(argument.bytes);
}

void HostProgram::addHostStep(const HostStep& step, const std::string& prefix) {
    hasHostSteps_ = true;
    std::vector<std::string> maps;
    std::string unmaps;
    for (const std::size_t scratch : step.from) {
        unmaps += fmt::format("        unmap({}{}, from[{}]);\n", prefix, scratch, maps.size());
        maps.push_back(fmt::format("map({}{})", prefix, scratch));
    }
    body_ += fmt::format(
        "    {{\n        void* from[] = {{{0}}};\n        void* to = map({1}{2});\n        {3};\n{4}        "
        "unmap({1}{2}, to);\n    }}\n",
        fmt::join(maps, ", "), prefix, step.to, step.statement, unmaps);
}

void HostProgram::addPlan(const Stage& stage, const DevicePlan& plan, const std::string& schedule) {
    begin(stage, schedule);
    const std::string output = variableOf(stage.output());
    const std::string scratch = output + "_scratch";
    body_ +=
        fmt::format("    cl_mem {} = new_buffer({});\n", output, stage.computation->output().byteCount());
    for (std::size_t i = 0; i < plan.scratchBytes.size(); ++i) {
        body_ += fmt::format("    cl_mem {}{} = new_buffer({});\n", scratch, i,
                             std::max<std::int64_t>(plan.scratchBytes[i], 1));
    }
    for (const Launch& launch : plan.launches) {
        body_ += launch.cleared ? fmt::format("    cleared({}{});\n", scratch, *launch.cleared) : "";
        std::vector<std::string> arguments;
        std::ranges::transform(launch.arguments, std::back_inserter(arguments),
                               [&](const KernelArgument& each) { return argumentOf(each, stage); });
        const std::array<std::int64_t, 3> global = globalSizeOf(launch);
        addLaunch(device_->programOf(launch), launch.kernel, {global.begin(), global.end()},
                  {launch.group[0], launch.group[1], 1}, arguments);
        if (launch.then) {
            addHostStep(*launch.then, scratch);
        }
    }
    releaseTemporaries();
    for (std::size_t i = 0; i < plan.scratchBytes.size(); ++i) {
        body_ += fmt::format("    clReleaseMemObject({}{});\n", scratch, i);
    }
}

void HostProgram::addUsersKernel(const Stage& stage, const KernelSignature& signature) {
    begin(stage, "");
    const UsersKernel& kernel = *as<UsersKernel>(*stage.computation);
    const KernelCall call = kernel.bind(signature);
    const std::string output = variableOf(stage.output());
    const BoundArgument& written = *std::ranges::find_if(call.arguments, &BoundArgument::writes);
    body_ +=
        fmt::format("    cl_mem {} = {};\n", output,
                    written.reads() ? fmt::format("copy_of({})", variableOf(stage.inputs.at(written.number)))
                                    : fmt::format("cleared(new_buffer({}))", kernel.output().byteCount()));
    const auto imageOf = [this](const std::string& buffer, const TensorDesc& desc,
                                BoundArgument::Image image) {
        return temporary(fmt::format("image_of({}, {})", buffer, pixelsInC(desc, image)));
    };
    const bool writesImage = written.image != BoundArgument::Image::No;
    const std::string target = writesImage ? imageOf(output, kernel.output(), written.image) : output;
    std::vector<std::string> arguments;
    for (const BoundArgument& argument : call.arguments) {
        if (argument.writes()) {
            arguments.push_back(fmt::format("BUFFER({})", target));
        } else if (argument.reads()) {
            // A kernel may change its input, which later steps still need.
            const std::string input = variableOf(stage.inputs.at(argument.number));
            arguments.push_back(fmt::format(
                "BUFFER({})", argument.image == BoundArgument::Image::No
                                  ? temporary("copy_of(" + input + ")")
                                  : imageOf(input, kernel.inputs()[argument.number], argument.image)));
        } else if (argument.kind == BoundArgument::Kind::Bytes) {
            arguments.push_back(valueInC(std::span(argument.bytes).first(argument.number)));
        } else {
            arguments.push_back(argument.kind == BoundArgument::Kind::Sampler
                                    ? samplerInC(argument.sampler)
                                    : fmt::format("LOCAL({})", argument.number));
        }
    }
    const KernelProgram& program = kernel.program();
    addLaunch({program.source, program.driverOptions()}, signature.entry, call.global, call.local, arguments);
    if (writesImage) {
        body_ += fmt::format("    copy_image({}, {}, {});\n", target, output,
                             pixelsInC(kernel.output(), written.image));
    }
    releaseTemporaries();
}

FileSet HostProgram::finish(const TensorDesc& input, int lastNode, const TensorDesc& output) && {
    constexpr std::string_view kProgram =
        R"(// A chain that Tensorloupe exported. `make` builds it, and `./pipeline IN.raw OUT.raw` runs it.
// IN.raw is {0}, and OUT.raw is {1}. Both are dense and little-endian.
#include <stdio.h>

{2}#include "host.h"

/// It releases its input.
static cl_mem run(cl_mem input) {{{3}
    return {4};
}}

int main(int argc, char** argv) {{
    if (argc != 3) {{
        fputs("usage: pipeline IN.raw OUT.raw\n", stderr);
        return 2;
    }}
    open_device({5}, argv[0]);
    write_buffer(run(read_buffer(argv[1], {6})), {7}, argv[2]);
    return 0;
}}
)";
    files_["pipeline.c"] =
        fmt::format(kProgram, input.text(), output.text(), hasHostSteps_ ? "#include \"histograms.h\"\n" : "",
                    body_.empty() ? "" : body_.substr(0, body_.size() - 1), variableOf(lastNode),
                    literalInC(device_->info().name), input.byteCount(), output.byteCount());
    std::vector<std::string> copied{"Makefile", "host.h", "host.c"};
    if (hasHostSteps_) {
        copied.insert(copied.end(), {"histograms.h", "histograms.c", "thresholds.c"});
    }
    for (const std::string& name : copied) {
        files_[name] = kernelFile("host/" + name);
    }
    return std::move(files_);
}

}  // namespace tl
