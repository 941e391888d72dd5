#include "app/python/native/device_thread.h"

#include <future>
#include <thread>

#include <nanobind/nanobind.h>
#include <unistd.h>

#include "core/devices/common/stopwatch.h"
#include "core/devices/opencl/driver/pocl_cache.h"

namespace tl::python {
namespace {

struct Discovery {
    DeviceList list;
    /// The process that loaded the drivers.
    pid_t owner = getpid();
};

const Discovery& discovery() {
    static const Discovery found = [] {
        opencl::makeRoomForPoclCache();
        return Discovery{DeviceList::discover()};
    }();
    return found;
}

}  // namespace

const DeviceList& DeviceThread::devices() {
    return discovery().list;
}

DeviceThread& DeviceThread::named(std::string_view name) {
    const DeviceInfo& device = devices().choose(name);
    // A forked child has none of its parent's threads, and neither have the drivers.
    if (discovery().owner != getpid() && device.type != DeviceType::Reference) {
        throw DeviceError(
            "this process was forked after its parent had loaded the OpenCL drivers, which do not survive a "
            "fork; "
            "start workers with multiprocessing's \"spawn\" or \"forkserver\", or fork before the first use");
    }
    static auto& threads = *new std::map<std::pair<pid_t, int>, DeviceThread*>;
    DeviceThread*& thread = threads[{getpid(), device.index}];
    if (thread == nullptr) {
        thread = new DeviceThread(device);
    }
    return *thread;
}

DeviceThread::DeviceThread(DeviceInfo device) : device_(std::move(device)) {
    std::thread(&DeviceThread::serve, this).detach();
}

void DeviceThread::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        hasWork_.wait(lock, [this] { return !queue_.empty(); });
        const std::function<void()> next = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        const std::scoped_lock turn(inUse_);
        next();
    }
}

void DeviceThread::run(const Work& work) {
    const std::stop_source stop;
    // Whichever side sets it first decides whether the work happens at all.
    const auto isClaimed = std::make_shared<std::atomic_flag>();
    const auto task =
        std::make_shared<std::packaged_task<void()>>([&work, token = stop.get_token()] { work(token); });
    std::future<void> done = task->get_future();
    {
        const std::scoped_lock lock(mutex_);
        queue_.emplace_back([task, isClaimed] {
            if (!isClaimed->test_and_set()) {
                (*task)();
            }
        });
    }
    hasWork_.notify_one();
    const auto endsSoon = [&] {
        const nanobind::gil_scoped_release released;
        return done.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
    };
    while (!endsSoon()) {
        if (PyErr_CheckSignals() != 0) {
            stop.request_stop();
            if (isClaimed->test_and_set()) {
                const nanobind::gil_scoped_release released;
                done.wait();
            }
            throw nanobind::python_error();
        }
    }
    done.get();
}

void DeviceThread::runChain(const Pipeline& pipeline, const TensorDesc& input, const ChainWork& work) {
    constexpr double kQuickMs = 10;
    const auto timed = [&](const std::stop_token& stop) {
        const Stopwatch stopwatch;
        Prepared& own = prepare(pipeline, input);
        work(own.chain, stop);
        // The process for users' kernels belongs to the thread that started it.
        own.wasQuick =
            stopwatch.ms() < kQuickMs && std::ranges::none_of(pipeline.steps, &Step::runsUsersCode);
    };
    {
        const nanobind::gil_scoped_release released;
        const std::unique_lock turn(inUse_, std::try_to_lock);
        if (turn && std::ranges::any_of(prepared_, [&](const Prepared& each) {
                return each.wasQuick && each.chain.input == input && each.pipeline == pipeline;
            })) {
            timed({});
            return;
        }
    }
    run(timed);
}

Engine& DeviceThread::engine() {
    return engine_ ? *engine_ : engine_.emplace(openDevice(device_));
}

DeviceThread::Prepared& DeviceThread::prepare(const Pipeline& pipeline, const TensorDesc& input) {
    constexpr std::size_t kMostKept = 8;
    auto own = std::ranges::find(prepared_, pipeline, &Prepared::pipeline);
    if (own == prepared_.end()) {
        // A pipeline with one value changed shares most of its files and steps with the last one.
        own = prepared_.insert(prepared_.end(), prepared_.empty() ? Prepared() : prepared_.front());
        own->pipeline = pipeline;
        own->assets.keepOnly(pipeline);
    }
    prepared_.splice(prepared_.begin(), prepared_, own);
    prepared_.resize(std::min(prepared_.size(), kMostKept));
    own->wasQuick = false;
    own->chain = Chain::prepare(pipeline, input, own->assets, &own->chain);
    return *own;
}

}  // namespace tl::python
