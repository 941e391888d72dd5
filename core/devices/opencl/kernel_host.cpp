#include "core/devices/opencl/kernel_host.h"

#include <QRegularExpression>
#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/devices/opencl/channel.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/launcher.h"
#include "core/devices/stopwatch.h"

namespace tl::opencl {
namespace {

// The child answers twice: once the kernel is built, and once it has run. Each answer starts with an error
// text.

constexpr std::chrono::minutes kBuildPatience{2};

struct Geometry {
    std::array<std::int64_t, 3> items;
    std::array<int, 2> group;
    TensorDesc output;
};

struct Figures {
    double kernelMs = 0;
    double compileMs = 0;
    std::int64_t unwritten = 0;
};

/// The compiler's errors in the user's file, as "line 3: ...", or else all that it said.
std::string errorsIn(const std::string& log) {
    static const QRegularExpression error(
        R"(^(?:error: )?line:(\d+):\d+(?: <[^\n]*?>)?: (?:(?:fatal )?error: )?(?!warning|note)(.*)$)",
        QRegularExpression::MultilineOption);
    std::string found;
    for (const QRegularExpressionMatch& match : error.globalMatch(QString::fromStdString(log))) {
        found +=
            fmt::format("\nline {}: {}", match.captured(1).toStdString(), match.captured(2).toStdString());
    }
    return found.empty() ? log : "the kernel does not build:" + found;
}

class Server {
public:
    explicit Server(int deviceIndex) : device_(allDevices().at(deviceIndex)), launcher_(device_, false, {}) {}

    void answer(const Channel& channel) {
        const auto geometry = channel.receive<Geometry>();
        Launch launch{channel.receiveList<std::string>(),
                      channel.receiveList<std::string>(),
                      {},
                      geometry.items,
                      geometry.group};
        for (auto count = channel.receive<std::size_t>(); count > 0; --count) {
            launch.arguments.push_back(
                {channel.receive<KernelArgument::Kind>(), channel.receiveList<std::vector<std::byte>>()});
        }
        const auto input = channel.receiveList<std::vector<std::byte>>();
        try {
            guarded([&] { run(channel, launch, input, geometry.output); });
        } catch (const DeviceError& error) {
            channel.sendList(errorsIn(error.what()));
        }
    }

private:
    void build(const Launch& launch) {
        try {
            const std::size_t taken =
                launcher_.programs().get(launch.source, launch.kernel).kernel.getInfo<CL_KERNEL_NUM_ARGS>();
            if (taken != launch.arguments.size()) {
                throw DeviceError(
                    fmt::format("process must take TENSORS and then {} float(s), one for each @param line",
                                launch.arguments.size() - 4));
            }
        } catch (const cl::Error& error) {
            if (error.err() == CL_INVALID_KERNEL_NAME) {
                throw DeviceError("the file has no kernel named process");
            }
            throw;
        }
    }

    /// Runs over two different patterns: an element that shows both was never written.
    void run(const Channel& channel, const Launch& launch, const std::vector<std::byte>& input,
             const TensorDesc& desc) {
        constexpr std::array kPatterns{std::byte{0xA5}, std::byte{0x5A}};
        const Stopwatch building;
        build(launch);
        Figures figures{.compileMs = building.ms()};
        channel.sendList(std::string());

        const BufferPool::Lease uploaded = launcher_.buffers().acquire(input.size());
        std::array<std::vector<std::byte>, 2> outputs;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            launcher_.queue().enqueueWriteBuffer(uploaded->buffer, CL_TRUE, 0, input.size(), input.data());
            outputs[i].resize(desc.byteCount());
            const Launched launched =
                launcher_.execute({{launch}}, uploaded->buffer, outputs[i].size(), 1, kPatterns[i]);
            launcher_.queue().enqueueReadBuffer(launched.output->buffer, CL_TRUE, 0, outputs[i].size(),
                                                outputs[i].data());
            figures.kernelMs = launched.kernelMs;
            figures.compileMs += launched.compileMs;
        }
        const int size = sizeOf(desc.dtype);
        for (std::int64_t at = 0; at < desc.byteCount(); at += size) {
            const auto shows = [&](std::size_t i) {
                return std::ranges::count(std::span(outputs[i]).subspan(at, size), kPatterns[i]) == size;
            };
            if (shows(0) && shows(1)) {
                ++figures.unwritten;
                std::fill_n(outputs[0].begin() + at, size, std::byte{});
            }
        }
        channel.sendList(std::string());
        channel.send(figures);
        channel.sendBytes(outputs[0]);
    }

    cl::Device device_;
    Launcher launcher_;
};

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

    // It runs twice, and a driver may still be compiling at the first launch.
    constexpr double kLateCompileSeconds = 2;
    for (const std::chrono::duration<double> patience :
         {std::chrono::duration<double>(kBuildPatience),
          std::chrono::duration<double>(2 * timeLimit + kLateCompileSeconds)}) {
        channel_->await(patience, stop);
        if (const auto error = channel_->receiveList<std::string>(); !error.empty()) {
            // After a fault at run time, a GPU's context is of no more use.
            if (patience != kBuildPatience) {
                end();
            }
            throw DeviceError(error);
        }
    }
    const auto figures = channel_->receive<Figures>();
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

void serveKernels(int deviceIndex) {
    // A kernel that never ends must not outlive a parent that was killed.
    std::thread([] {
        for (pollfd hangUp{STDIN_FILENO, POLLRDHUP}; poll(&hangUp, 1, -1) <= 0;) {
        }
        std::_Exit(0);
    }).detach();
    const Channel channel(STDIN_FILENO);
    Server server(deviceIndex);
    for (;;) {
        server.answer(channel);
    }
}

}  // namespace tl::opencl
