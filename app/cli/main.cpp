#include <span>

#include <CLI/CLI.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/base/errors.h"
#include "core/devices/opencl/driver/pocl_cache.h"

namespace tl {
namespace {

void addInputFlags(CLI::App& command, Options& options) {
    command.add_option("--layout", options.layout, "The input's axes, such as nchw, in place of the guess");
    command.add_option(
        "--raw", options.raw,
        "Read a headerless file: 'dtype=f16 shape=1,3,224,224' (also offset, row_stride, byte_order)");
    command.add_flag("--stored-orientation", options.storedOrientation, "Ignore the EXIF orientation");
    command.add_flag("--palette-indices", options.paletteIndices,
                     "Load a palette image's indices, not their colours");
}

CLI::Option* addChainFlags(CLI::App& command, Options& options) {
    addInputFlags(command, options);
    command.add_option("--pipeline", options.pipelineFile,
                       "A pipeline file, a Hugging Face preprocessor_config.json or a timm config.json");
    command.add_flag("--allow-kernels", options.allowsKernels,
                     "Let a pipeline file or a record run its custom_kernel steps");
    command
        .add_option("--device-memory", options.deviceMemoryMib,
                    "The most that a run may hold on the device, in MiB")
        ->check(CLI::Range(1, 1 << 30));
    command
        .add_option("--step", options.steps,
                    "'op key=value ...', after the pipeline's steps; may be repeated")
        ->allow_extra_args(false);
    command
        .add_option("--set", options.settings,
                    "STEP.KEY=VALUE: change one value of the step with that name or number; may be repeated")
        ->allow_extra_args(false);
    return command.add_option("--device", options.devices, "An index, gpu, cpu, reference or part of a name")
        ->allow_extra_args(false);
}

void addViewFlag(CLI::App& command, Options& options) {
    command.add_option("--view", options.view,
                       "How to show it: 'channels=grid range=per_channel colormap=viridis'");
}

void addShardFlag(CLI::App& command, Options& options) {
    command.add_option("--shard", options.shard, "K/N: take every N-th input from the K-th");
}

void addOutputFlags(CLI::App& command, Options& options) {
    command.add_option("-o,--output", options.output,
                       "Its extension picks the format; {name} is the input's stem");
    command
        .add_option("--take", options.take,
                    "Write this step's result under its name, to an npz or safetensors file; may be repeated")
        ->allow_extra_args(false);
    command
        .add_option(
            "--sweep", options.sweeps,
            "STEP.KEY=3,5: run once for each value, which {value} in the output stands for; may be repeated")
        ->allow_extra_args(false);
    command.add_flag("--as-shown", options.asShown, "Write the viewer's 8-bit picture, not the values");
    addViewFlag(command, options);
    command.add_option("--quality", options.quality, "For JPEG and WebP (95)")->check(CLI::Range(1, 100));
    command.add_flag("--force", options.force, "Replace existing files");
    command.add_flag("--skip-existing", options.skipExisting, "Leave inputs whose output exists");
    addShardFlag(command, options);
    command.add_option("--record", options.record, "Also save every step's output and time in this npz");
}

CLI::Option* addAgainstFlags(CLI::App& command, Options& options, const std::string& help) {
    CLI::Option* against = command.add_option("--against", options.against, help);
    command.add_option("--against-layout", options.againstLayout, "As --layout, for that file")
        ->needs(against);
    command.add_option("--against-raw", options.againstRaw, "As --raw, for that file")->needs(against);
    return against;
}

void addToleranceFlags(CLI::App& command, Options& options) {
    command.add_option("--atol", options.absoluteTolerance, "The absolute tolerance")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--rtol", options.relativeTolerance, "The relative tolerance")
        ->check(CLI::NonNegativeNumber);
}

void addCompareFlags(CLI::App& command, Options& options) {
    CLI::Option* against = addAgainstFlags(
        command, options, "A device or a record, step by step; or a file, against the result");
    command
        .add_flag("--all-devices", options.allDevices,
                  "Compare every device with the reference, step by step")
        ->excludes(against);
    addToleranceFlags(command, options);
    addShardFlag(command, options);
    command.add_option("--report", options.report, "Write a self-contained HTML page");
    addViewFlag(command, options);
    command.add_flag("--force", options.force, "Replace an existing report");
}

using Command = ExitCode (*)(const Options&);

/// Sets `chosen` while parsing.
void addCommands(CLI::App& app, Options& options, Command& chosen) {
    const auto add = [&](const char* name, const char* help, Command command) -> CLI::App& {
        CLI::App* added = app.add_subcommand(name, help);
        added->add_flag("--json", options.json, "Print one JSON value and nothing else");
        added->callback([&chosen, command] { chosen = command; });
        return *added;
    };
    app.require_subcommand(0, 1);
    app.add_option("files", options.operands, "Images, tensors or pipelines to open in the window");
    addChainFlags(app, options)->expected(1);
    addViewFlag(app, options);
    addAgainstFlags(app, options, "A device, record or file to compare with");

    add("devices", "List the devices", devicesCommand);
    add("ops", "List the operations, or one's parameters and presets", opsCommand)
        .add_option("name", options.operands, "An operation")
        ->expected(0, 1);

    CLI::App& info =
        add("info", "Describe a file: shape, type, layout, statistics, the arrays inside", infoCommand);
    info.add_option("file", options.operands, "FILE, or FILE#name")->required()->expected(1);
    addInputFlags(info, options);

    CLI::App& run = add("run", "Process and export; with no chain, convert", runCommand);
    run.add_option("inputs", options.operands, "Files or folders; @sample is the built-in picture")
        ->required();
    addChainFlags(run, options)->expected(1);
    addOutputFlags(run, options);
    run.add_flag("--check-kernels", options.checksKernels,
                 "First run your own kernels under Oclgrind, and stop at what it finds");

    CLI::App& compare = add("compare", "Compare with another device, a record or a file", compareCommand);
    compare
        .add_option("inputs", options.operands,
                    "A file or @sample; or files and folders, with {name} in --against")
        ->required();
    addChainFlags(compare, options)->expected(1);
    addCompareFlags(compare, options);

    CLI::App& explain =
        add("explain", "Find the changes to the chain that best reproduce a file", explainCommand);
    explain.add_option("input", options.operands, "A file, or @sample")->required()->expected(1);
    addChainFlags(explain, options)->expected(1);
    addAgainstFlags(explain, options, "The file to reproduce")->required();
    addToleranceFlags(explain, options);
    explain.add_option("-o,--output", options.output, "Write the first candidate as a pipeline file");
    explain.add_option("--remainder", options.remainder, "Write what still differs then as a picture");
    explain.add_flag("--force", options.force, "Replace existing files");

    CLI::App& exporter =
        add("export", "Write the chain itself, as an ONNX model or an OpenCL program", exportCommand);
    exporter.add_option("input", options.operands, "A file, or @sample, of the type and shape to take")
        ->required()
        ->expected(1);
    addChainFlags(exporter, options)->expected(1);
    exporter.add_option("--as", options.exportKind, "onnx or opencl")->required();
    exporter.add_option("-o,--output", options.output, "The model's file, or the program's folder")
        ->required();
    exporter.add_flag("--force", options.force, "Replace existing files");

    CLI::App& stats =
        add("stats", "Measure each channel's mean, deviation and range over a data set", statsCommand);
    stats.add_option("inputs", options.operands, "Files or folders")->required();
    addChainFlags(stats, options)->expected(1);

    CLI::App& bench = add("bench", "Time a chain; --device may be repeated", benchCommand);
    bench.add_option("input", options.operands, "A file, or @sample")->required()->expected(1);
    addChainFlags(bench, options);
    bench.add_option("--repeat", options.repeat, "Timed runs (20)")->check(CLI::Range(1, 100000));

    CLI::App& tune = add("tune", "Search for this device's fastest schedules, and keep them", tuneCommand);
    tune.add_option("input", options.operands, "A file, or @sample; without one, common steps on a 4K image")
        ->expected(0, 1);
    addChainFlags(tune, options)->expected(1);
    tune.add_option("-o,--output", options.output,
                    "Write the chain, with the winners of each kernel's search");
    tune.add_flag("--force", options.force, "Replace an existing file");

    add("selftest", "Check every operation and schedule of a device against the reference", selftestCommand)
        .add_option("--device", options.devices, "An index, gpu, cpu or part of a name")
        ->expected(1);

    // An empty group hides it from the help.
    CLI::App& ahead = *add("build-ahead", "", buildAheadCommand).group("");
    addChainFlags(ahead, options)->expected(1);
    ahead.add_flag("--alpha", options.hasAlpha);
}

ExitCode execute(std::span<char*> words) {
    Options options;
    // Known before parsing, so that a usage error is JSON too.
    const bool wantsJson = std::ranges::count(words, std::string_view("--json")) > 0;
    try {
        CLI::App app(
            "A workbench for images and tensors on OpenCL devices. With no command, it opens the window.",
            "tensorloupe");
        app.set_version_flag("--version", "Tensorloupe " TL_VERSION);
        Command command = windowCommand;
        addCommands(app, options, command);
        try {
            app.parse(static_cast<int>(words.size()), words.data());
        } catch (const CLI::Success& request) {
            app.exit(request);
            finishOutput();
            return ExitCode::Done;
        }
        const ExitCode code = command(options);
        // What `run` and the window make is not on the standard output.
        if (options.json || (command != runCommand && command != windowCommand)) {
            finishOutput();
        }
        return code;
    } catch (const Cancelled&) {
        sayError("interrupted", wantsJson);
        return ExitCode::Interrupted;
    } catch (const DeviceError& error) {
        sayError(error.what(), wantsJson);
        return ExitCode::DeviceFault;
    } catch (const std::exception& error) {
        sayError(error.what(), wantsJson);
        return ExitCode::UserFault;
    }
}

}  // namespace
}  // namespace tl

// The JSON library's constructor holds a throw that is never reached.
// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
    tl::occupyStandardStreams();
    tl::opencl::makeRoomForPoclCache();
    return static_cast<int>(tl::execute({argv, static_cast<std::size_t>(argc)}));
}
