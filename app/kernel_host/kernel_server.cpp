#include "app/kernel_host/kernel_server.h"

#include <QRegularExpression>
#include <algorithm>
#include <thread>

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "core/devices/common/stopwatch.h"
#include "core/devices/kernel_process/channel.h"
#include "core/devices/kernel_process/messages.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/launcher.h"

namespace tl::opencl {
namespace {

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
        KernelTimes figures{.compileMs = building.ms()};
        channel.sendList(std::string());

        const BufferPool::Lease uploaded = launcher_.buffers().acquire(input.size());
        std::array<std::vector<std::byte>, 2> outputs;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            launcher_.queue().enqueueWriteBuffer(uploaded->buffer, CL_TRUE, 0, input.size(), input.data());
            outputs[i].resize(desc.byteCount());
            const Launched launched =
                launcher_.execute({{launch}}, uploaded->buffer, outputs[i].size(), {.poison = kPatterns[i]});
            launcher_.queue().enqueueReadBuffer(launched.output->buffer, CL_TRUE, 0, outputs[i].size(),
                                                outputs[i].data());
            figures.kernelMs = launched.report.kernelMs;
            figures.compileMs += launched.report.compileMs;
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
