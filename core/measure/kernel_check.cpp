#include "core/measure/kernel_check.h"

#include <QRegularExpression>
#include <QStandardPaths>
#include <algorithm>

#include <fmt/core.h>

#include "core/devices/kernel_process/kernel_host.h"

namespace tl {
namespace {

/// The simulator takes about a minute for this many work-items of a small kernel.
constexpr double kMostSimulatedItems = 1 << 19;

std::vector<std::string> oclgrindCommand(bool isQuick) {
    const QString program = QStandardPaths::findExecutable("oclgrind");
    if (program.isEmpty()) {
        throw UserError(
            "checking a kernel needs Oclgrind; install it with 'sudo apt install oclgrind', or your system's "
            "like");
    }
    // Without optimising, each access keeps its line. The sizes let any kernel that a real device takes run.
    std::vector<std::string> words{
        program.toStdString(), "--data-races", "--build-options",     "-cl-opt-disable",
        "--max-errors",        "300",          "--max-wgsize",        "4096",
        "--local-mem-size",    "4194304",      "--constant-mem-size", "16777216",
        "--global-mem-size",   "4000000000"};
    if (isQuick) {
        words.emplace_back("--quick");
    }
    return words;
}

/// "Invalid read of size 4 at global memory address 0x30" says the same of every address.
std::string withoutAddress(QString heading) {
    heading.replace(QRegularExpression(" at (\\w+) memory address 0x\\w+"), " in \\1 memory");
    heading.replace(QRegularExpression("^Invalid (read|write)"), "out-of-bounds \\1");
    heading.replace("Work-group divergence detected (barrier)",
                    "divergent barrier: not every work-item of a group reaches it");
    return (heading.left(1).toLower() + heading.mid(1)).toStdString();
}

/// A report is a heading and then indented lines, with a place for each access that it is about.
std::vector<KernelFault> faultsIn(const std::string& log, int step) {
    static const QRegularExpression report(R"(^(\S[^\n]*)\n\tKernel:((?:[^\n]*)(?:\n\t[^\n]*)*))",
                                           QRegularExpression::MultilineOption);
    static const QRegularExpression place(R"(At line (\d+)(?: \(column \d+\))? of ([^\n]*):)");
    std::vector<KernelFault> faults;
    for (const QRegularExpressionMatch& each : report.globalMatch(QString::fromStdString(log))) {
        const std::string what = withoutAddress(each.captured(1));
        std::vector<KernelFault> found;
        for (const QRegularExpressionMatch& at : place.globalMatch(each.captured(2))) {
            found.push_back({step, at.captured(2).toStdString(), at.captured(1).toInt(), what});
        }
        found.resize(std::max<std::size_t>(1, found.size()), {step, "", 0, what});
        std::ranges::copy_if(found, std::back_inserter(faults), [&](const KernelFault& fault) {
            return std::ranges::count(faults, fault) == 0;
        });
    }
    std::ranges::stable_sort(faults, {},
                             [](const KernelFault& fault) { return std::pair(fault.file, fault.line); });
    return faults;
}

}  // namespace

std::string KernelFault::text() const {
    return file.empty() ? what : fmt::format("{}:{}: {}", file, line, what);
}

std::vector<Tensor> inputsOfStep(Engine& engine, const Tensor& input, const Chain& chain,
                                 const ChainStep& step, const std::stop_token& stop) {
    std::vector<Tensor> inputs;
    inputs.reserve(step.inputs.size());
    for (const int node : step.inputs) {
        inputs.push_back(node == 0 ? input : engine.run(input, chain, {.take = {{node}}}, stop).output);
    }
    return inputs;
}

KernelCheck checkKernels(Engine& engine, const Tensor& input, const Chain& chain,
                         const std::stop_token& stop) {
    chain.output();
    KernelCheck check;
    for (const ChainStep& step : chain.steps) {
        const auto* kernel = step.state == StepState::Ready ? as<UsersKernel>(*step.computation) : nullptr;
        if (kernel == nullptr) {
            continue;
        }
        if (!check.faults.empty()) {
            check.notes.push_back(
                step.note(NoteKind::Settings, "it is not checked until the kernel before it is mended"));
            continue;
        }
        const bool isQuick = kernel->workItems() > kMostSimulatedItems;
        opencl::KernelHost simulator(oclgrindCommand(isQuick));
        const std::vector<Tensor> inputs = inputsOfStep(engine, input, chain, step, stop);
        try {
            check.faults = faultsIn(simulator.run(*kernel, inputs, stop).execution.printed, step.number);
        } catch (const DeviceError& error) {
            throw DeviceError(fmt::format("{} under Oclgrind: {}", step.label(), error.what()));
        } catch (const UserError& error) {
            throw UserError(fmt::format("{}: {}", step.label(), error.what()));
        }
        ++check.checked;
        if (isQuick) {
            check.notes.push_back(
                step.note(NoteKind::Settings, fmt::format("only its first and last work-groups were checked; "
                                                          "all are where there are up to {} work-items",
                                                          kMostSimulatedItems)));
        }
    }
    return check;
}

}  // namespace tl
