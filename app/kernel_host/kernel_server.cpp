#include "app/kernel_host/kernel_server.h"

#include <algorithm>
#include <list>
#include <thread>

#include <poll.h>
#include <unistd.h>

#include "app/kernel_host/built_kernel.h"
#include "app/kernel_host/captured_output.h"
#include "app/kernel_host/device_memory.h"
#include "core/devices/common/stopwatch.h"
#include "core/devices/opencl/discovery.h"
#include "core/devices/opencl/launcher.h"

namespace tl::opencl {
namespace {

using ByteList = std::vector<std::byte>;

struct ReceivedTensor {
    BufferShape shape;
    ByteList bytes;
};

cl::NDRange rangeOf(const std::vector<std::int64_t>& sizes) {
    const std::vector<std::size_t> own(sizes.begin(), sizes.end());
    switch (own.size()) {
    case 0: return cl::NullRange;
    case 1: return {own[0]};
    case 2: return {own[0], own[1]};
    default: return {own[0], own[1], own[2]};
    }
}

cl::Sampler samplerIn(const cl::Context& context, const SamplerState& state) {
    // In the order of SamplerState::Addressing.
    constexpr std::array<cl_addressing_mode, 5> kModes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                       CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                       CL_ADDRESS_MIRRORED_REPEAT};
    return {context, static_cast<cl_bool>(state.isNormalized),
            kModes[static_cast<std::size_t>(state.addressing)],
            static_cast<cl_filter_mode>(state.isLinear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
}

/// An element that is 0 after a run on zeros, and still the pattern after a run on that, was never written.
/// Where others differ too, the kernel adds to its output, and may leave some of it alone.
std::int64_t unwrittenIn(const ByteList& onZeros, const ByteList& onPattern, int size) {
    const ByteList zeros(size);
    const ByteList pattern(size, kPoison);
    std::int64_t count = 0;
    for (auto [first, second] = std::ranges::mismatch(onZeros, onPattern); first != onZeros.end();
         std::tie(first, second) = std::mismatch(first + size, onZeros.end(), second + size)) {
        const auto start = (first - onZeros.begin()) % size;
        first -= start;
        second -= start;
        if (!std::equal(zeros.begin(), zeros.end(), first) ||
            !std::equal(pattern.begin(), pattern.end(), second)) {
            return 0;
        }
        ++count;
    }
    return count;
}

/// One call with its memory on the device.
class KernelLaunch {
public:
    KernelLaunch(const cl::CommandQueue& queue, cl::Kernel kernel, const KernelCall& call,
                 const BufferShape& output, const std::vector<ReceivedTensor>& read)
        : queue_(queue),
          kernel_(std::move(kernel)),
          call_(&call),
          output_(queue, output, std::ranges::find_if(call.arguments, &BoundArgument::writes)->image),
          outputBytes_(output.byteCount()) {
        auto next = read.begin();
        for (cl_uint i = 0; i < call.arguments.size(); ++i) {
            const BoundArgument& argument = call.arguments[i];
            if (argument.reads()) {
                inputs_.emplace_back(
                    argument.writes() ? output_ : DeviceMemory(queue, next->shape, argument.image),
                    &next->bytes);
                ++next;
            }
            if (argument.reads() || argument.writes()) {
                kernel_.setArg(i, (argument.writes() ? output_ : inputs_.back().first).memory());
            } else if (argument.kind == BoundArgument::Kind::Sampler) {
                kernel_.setArg(i, samplers_.emplace_back(
                                      samplerIn(queue.getInfo<CL_QUEUE_CONTEXT>(), argument.sampler)));
            } else {
                kernel_.setArg(i, argument.number,
                               argument.kind == BoundArgument::Kind::Bytes ? argument.bytes.data() : nullptr);
            }
        }
    }

    /// The output starts as that byte throughout. The inputs are written afresh, since a kernel may change
    /// them.
    ByteList run(std::byte start, RunFigures& figures) const {
        output_.write(ByteList(outputBytes_, start));
        for (const auto& [memory, bytes] : inputs_) {
            memory.write(*bytes);
        }
        const Stopwatch stopwatch;
        cl::Event event;
        queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, rangeOf(call_->global), rangeOf(call_->local),
                                    nullptr, &event);
        queue_.finish();
        figures.kernelMs = elapsedMs(event, event);
        figures.compileMs += std::max(0.0, stopwatch.ms() - figures.kernelMs);
        return output_.read();
    }

private:
    cl::CommandQueue queue_;
    cl::Kernel kernel_;
    const KernelCall* call_;
    DeviceMemory output_;
    std::size_t outputBytes_;
    std::vector<std::pair<DeviceMemory, const ByteList*>> inputs_;
    std::vector<cl::Sampler> samplers_;
};

class Server {
public:
    explicit Server(int deviceIndex)
        : device_(allDevices().at(deviceIndex)),
          context_(device_),
          queue_(context_, device_, CL_QUEUE_PROFILING_ENABLE) {}

    void answer(const Channel& channel) {
        const auto request = channel.receive<Request>();
        try {
            guarded(
                [&] { request == Request::Build ? build(channel) : run(channel, request == Request::Run); });
        } catch (const DeviceError& error) {
            channel.sendList(std::string(error.what()));
        }
    }

private:
    void build(const Channel& channel) {
        constexpr std::size_t kMostKept = 16;
        const KernelProgram program = receiveProgram(channel);
        const Stopwatch stopwatch;
        if (const auto known = std::ranges::find(built_, program, &BuiltKernel::program);
            known != built_.end()) {
            built_.splice(built_.begin(), built_, known);
        } else {
            // A compiler's count of its errors would go to the terminal.
            outputDuring([&] { built_.push_front(BuiltKernel::of(context_, device_, program)); });
            built_.resize(std::min(built_.size(), kMostKept));
        }
        channel.sendList(std::string());
        sendSignature(channel, built_.front().signature);
        channel.send(stopwatch.ms());
    }

    /// Runs what was last built. A second run has the time of a warm one, and shows what was never written.
    void run(const Channel& channel, bool runsTwice) {
        const KernelCall call = receiveCall(channel);
        const auto shape = channel.receive<BufferShape>();
        std::vector<ReceivedTensor> read(std::ranges::count_if(call.arguments, &BoundArgument::reads));
        for (ReceivedTensor& tensor : read) {
            tensor.shape = channel.receive<BufferShape>();
            tensor.bytes.resize(tensor.shape.byteCount());
            channel.receiveBytes(tensor.bytes);
        }
        const KernelLaunch launch(queue_, built_.front().kernel, call, shape, read);
        RunFigures figures;
        ByteList output;
        const std::string printed = outputDuring([&] { output = launch.run(std::byte{}, figures); });
        if (runsTwice) {
            outputDuring([&] {
                figures.unwritten = unwrittenIn(output, launch.run(kPoison, figures), sizeOf(shape.dtype));
            });
        }
        channel.sendList(std::string());
        channel.send(figures);
        channel.sendList(printed);
        channel.sendBytes(output);
    }

    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    /// The newest first.
    std::list<BuiltKernel> built_;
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
