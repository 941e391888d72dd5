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

    // Call these three with the GIL. They throw UserError and DeviceError.
    static const DeviceList& devices();
    static DeviceThread& named(std::string_view name);
    /// Waits without the GIL. A signal handler's exception stops the work, and is thrown once that has ended.
    void run(const Work& work);

    // Only such work may call these two.
    Engine& engine();
    /// The last few pipelines keep their files and their prepared steps.
    const Chain& chainFor(const Pipeline& pipeline, const TensorDesc& input);

private:
    struct Prepared {
        Pipeline pipeline;
        AssetStore assets;
        Chain chain;
    };

    explicit DeviceThread(DeviceInfo device);
    [[noreturn]] void serve();

    DeviceInfo device_;
    std::optional<Engine> engine_;
    /// The latest first.
    std::list<Prepared> prepared_;
    std::mutex mutex_;
    std::condition_variable hasWork_;
    std::deque<std::function<void()>> queue_;
};

}  // namespace tl::python
