#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "core/devices/device_list.h"
#include "core/engine/engine.h"
#include "core/pipeline/asset_store.h"

namespace tl::python {

/// A device's engine on a thread of its own, so that Python's threads take turns on it and the caller stays
/// free to notice a signal. It lasts as long as the process.
class DeviceThread {
public:
    using Work = std::function<void(const std::stop_token& stop)>;

    using ChainWork = std::function<void(const Chain& chain, const std::stop_token& stop)>;

    // Call these four with the GIL. They throw UserError and DeviceError.
    static const DeviceList& devices();
    static DeviceThread& named(std::string_view name);
    /// Waits without the GIL. A signal handler's exception stops the work, and is thrown once that has ended.
    void run(const Work& work);
    /// The same for a run of a pipeline. One that was quick the last time stays on the caller's thread, since
    /// waking another would take longer.
    void runChain(const Pipeline& pipeline, const TensorDesc& input, const ChainWork& work);

    /// Only such work may call it.
    Engine& engine();

private:
    struct Prepared {
        Pipeline pipeline;
        AssetStore assets;
        Chain chain;
        bool wasQuick = false;
    };

    explicit DeviceThread(DeviceInfo device);
    [[noreturn]] void serve();
    /// The last few pipelines keep their files and their prepared steps.
    Prepared& prepare(const Pipeline& pipeline, const TensorDesc& input);

    DeviceInfo device_;
    /// Guards the engine and what is prepared.
    std::mutex inUse_;
    std::optional<Engine> engine_;
    /// The latest first.
    std::list<Prepared> prepared_;
    /// Guards the queue.
    std::mutex mutex_;
    std::condition_variable hasWork_;
    std::deque<std::function<void()>> queue_;
};

}  // namespace tl::python
