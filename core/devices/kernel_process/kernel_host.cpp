#include "core/devices/kernel_process/kernel_host.h"

#include <csignal>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/errors.h"
#include "core/devices/kernel_process/channel.h"
#include "core/devices/kernel_process/messages.h"

namespace tl::opencl {
namespace {

constexpr std::chrono::minutes kBuildPatience{2};

}  // namespace

KernelHost::KernelHost(int deviceIndex) : deviceIndex_(deviceIndex) {}

KernelHost::~KernelHost() {
    end();
}

void KernelHost::start() {
    std::string program =
        (std::filesystem::read_symlink("/proc/self/exe").parent_path() / TL_KERNEL_HOST).lexically_normal();
    std::string index = std::to_string(deviceIndex_);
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
    const std::array<char*, 3> arguments{program.data(), index.data(), nullptr};
    const int error = posix_spawn(&child_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw DeviceError(fmt::format("{} cannot be started: {}", program, std::strerror(error)));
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

HostedRun KernelHost::exchange(const Launch& launch, const Tensor& input, const TensorDesc& output,
                               double timeLimit, const std::stop_token& stop) {
    channel_->send(Geometry{launch.items, launch.group, output});
    channel_->sendList(launch.source);
    channel_->sendList(launch.kernel);
    channel_->send(launch.arguments.size());
    for (const KernelArgument& argument : launch.arguments) {
        channel_->send(argument.kind);
        channel_->sendList(argument.bytes);
    }
    channel_->sendList(input.bytes());

    channel_->await(kBuildPatience, stop);
    if (const auto error = channel_->receiveList<std::string>(); !error.empty()) {
        throw DeviceError(error);
    }
    // It runs twice, and a driver may still be compiling at the first launch.
    constexpr double kLateCompileSeconds = 2;
    channel_->await(std::chrono::duration<double>(2 * timeLimit + kLateCompileSeconds), stop);
    if (const auto error = channel_->receiveList<std::string>(); !error.empty()) {
        // After a fault at run time, a GPU's context is of no more use.
        end();
        throw DeviceError(error);
    }
    const auto figures = channel_->receive<KernelTimes>();
    Bytes bytes(output.byteCount());
    channel_->receiveBytes(bytes.span());
    return {{output, std::move(bytes)}, figures.kernelMs, figures.compileMs, figures.unwritten};
}

HostedRun KernelHost::run(const Launch& launch, const Tensor& input, const TensorDesc& output,
                          double timeLimit, const std::stop_token& stop) {
    if (!channel_) {
        start();
    }
    try {
        return exchange(launch, input, output, timeLimit, stop);
    } catch (const Channel::Closed&) {
        const int status = end();
        throw DeviceError(
            fmt::format("the kernel crashed ({}); check its indices and pointers",
                        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its process ended"));
    } catch (const Channel::TimedOut&) {
        end();
        throw DeviceError(fmt::format(
            "the kernel did not end within {} s and was stopped; look for an endless loop, or raise timeout",
            timeLimit));
    } catch (const Cancelled&) {
        end();
        throw;
    }
}

}  // namespace tl::opencl
