#include "core/devices/kernel_process/kernel_host.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/errors.h"
#include "core/devices/kernel_process/messages.h"
#include "core/io/common/module.h"

namespace tl::opencl {
namespace {

constexpr std::chrono::minutes kBuildPatience{2};

Layout interleaved() {
    return Layout::parse("nhwc");
}

std::string resourcesText(const KernelSignature::Resources& resources, const KernelCall& call) {
    std::int64_t localBytes = resources.localBytes;
    for (const BoundArgument& argument : call.arguments) {
        localBytes += argument.kind == BoundArgument::Kind::LocalMemory
                          ? static_cast<std::int64_t>(argument.number)
                          : 0;
    }
    return fmt::format("local memory {} B, private {} B; work-groups of up to {}", localBytes,
                       resources.privateBytes, resources.largestGroup);
}

}  // namespace

KernelHost::KernelHost(int deviceIndex) : deviceIndex_(deviceIndex) {}

KernelHost::KernelHost(std::vector<std::string> simulator) : simulator_(std::move(simulator)) {}

KernelHost::~KernelHost() {
    end();
}

void KernelHost::start() {
    std::vector<std::string> words = simulator_;
    words.insert(words.end(), {libraryFile("tensorloupe_kernel_host"), std::to_string(deviceIndex_)});
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw DeviceError(fmt::format("the kernel's process cannot be reached: {}", std::strerror(errno)));
    }
    const Channel childsEnd(ends[1]);
    auto ownEnd = std::make_unique<Channel>(ends[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    // What a kernel prints must not end up in --json.
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawn(&child_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw DeviceError(fmt::format("{} cannot be started: {}", words[0], std::strerror(error)));
    }
    channel_ = std::move(ownEnd);
}

int KernelHost::end() {
    int status = 0;
    if (channel_) {
        kill(child_, SIGKILL);
        waitpid(child_, &status, 0);
        channel_.reset();
    }
    return status;
}

void KernelHost::supervise(const std::string& timeOutText, const std::function<void()>& exchange) {
    try {
        exchange();
    } catch (const Channel::Closed&) {
        const int status = end();
        throw DeviceError(
            fmt::format("the kernel crashed ({}); check its indices and pointers",
                        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its process ended"));
    } catch (const Channel::TimedOut&) {
        end();
        throw DeviceError(timeOutText);
    } catch (const Cancelled&) {
        end();
        throw;
    }
}

KernelSignature KernelHost::build(const KernelProgram& program, const std::stop_token& stop) {
    if (!channel_) {
        start();
    }
    KernelSignature signature;
    supervise("the kernel's build did not end, and was stopped", [&] {
        channel_->send(Request::Build);
        sendProgram(*channel_, program);
        channel_->await(kBuildPatience, stop);
        if (const auto error = channel_->receiveList<std::string>(); !error.empty()) {
            throw DeviceError(error);
        }
        signature = receiveSignature(*channel_);
        buildMs_ += channel_->receive<double>();
    });
    return signature;
}

HostedRun KernelHost::launch(const KernelCall& call, const std::vector<Tensor>& inputs,
                             const TensorDesc& output, double seconds, const std::stop_token& stop) {
    channel_->send(simulator_.empty() ? Request::Run : Request::RunOnce);
    sendCall(*channel_, call);
    channel_->send(BufferShape{output.dtype, output.size});
    for (const BoundArgument& argument : call.arguments) {
        if (argument.reads()) {
            const Tensor& input = inputs[argument.number];
            channel_->send(BufferShape{input.desc().dtype, input.desc().size});
            channel_->sendBytes(
                (argument.image == BoundArgument::Image::No ? input : input.withLayout(interleaved()))
                    .bytes());
        }
    }
    channel_->await(std::chrono::duration<double>(seconds), stop);
    if (const auto error = channel_->receiveList<std::string>(); !error.empty()) {
        // After a fault at run time, a GPU's context is of no more use.
        end();
        throw DeviceError(error);
    }
    const auto figures = channel_->receive<RunFigures>();
    std::vector<std::string> warnings = call.warnings;
    if (figures.unwritten > 0) {
        warnings.push_back(
            fmt::format("the kernel never wrote {} of the {} output values, which are shown as 0",
                        figures.unwritten, output.elementCount()));
    }
    const Execution execution{.kernelMs = figures.kernelMs,
                              .compileMs = figures.compileMs + std::exchange(buildMs_, 0),
                              .schedule = call.sizesText(),
                              .warning = fmt::format("{}", fmt::join(warnings, "; ")),
                              .printed = channel_->receiveList<std::string>()};
    Bytes bytes(output.byteCount());
    channel_->receiveBytes(bytes.span());
    if (std::ranges::find_if(call.arguments, &BoundArgument::writes)->image == BoundArgument::Image::No) {
        return {{output, std::move(bytes)}, execution};
    }
    return {Tensor(output.withLayout(interleaved()), std::move(bytes))
                .withLayout(output.layout)
                .reinterpreted(output),
            execution};
}

HostedRun KernelHost::run(const UsersKernel& kernel, const std::vector<Tensor>& inputs,
                          const std::stop_token& stop) {
    const KernelSignature signature = build(kernel.program(), stop);
    const KernelCall call = kernel.bind(signature);
    // It runs twice, and a driver may still be compiling at the first launch. A simulator is far slower.
    constexpr double kLateCompileSeconds = 2;
    constexpr double kSimulatorSlowness = 60;
    const double limit = kernel.timeLimit() * (simulator_.empty() ? 1 : kSimulatorSlowness);
    std::optional<HostedRun> done;
    supervise(
        fmt::format(
            "the kernel did not end within {} s and was stopped; look for an endless loop, or raise timeout",
            limit),
        [&] { done = launch(call, inputs, kernel.output(), 2 * limit + kLateCompileSeconds, stop); });
    done->execution.finding = resourcesText(signature.resources, call);
    return std::move(*done);
}

}  // namespace tl::opencl
